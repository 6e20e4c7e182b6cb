"""Limits of size. They hold in Python, on the command line, on the page and in the API."""

from numbers import Integral

from seq2seq.errors import InputError

TEXT_CHARACTERS = 5_000
SENTENCE_WORDS = 200
SENTENCE_TOKENS = 600
BEAM, DEFAULT_BEAM = 16, 5
CORPUS_BYTES = 2 * 1024**3

# Only a shared server needs these.
BATCH_LINES = 2_000
BATCH_CHARACTERS = 200_000
UPLOAD_BYTES = 1024**2
REQUEST_BYTES = 2 * 1024**2
WAITING_REQUESTS, WAITING_LARGE_REQUESTS = 200, 20


def check_beam(beam: object) -> None:
    if not isinstance(beam, Integral) or not 1 <= int(beam) <= BEAM:
        raise InputError(f"The beam must be a whole number from 1 to the limit of {BEAM}, not {beam!r:.40}.")
