"""From a path or a URL to text: downloading, unpacking and decoding."""

import codecs
import gzip
import hashlib
import http.client
import io
import os
import re
import shutil
import urllib.parse
import urllib.request
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import webencodings
from tqdm import tqdm

from seq2seq import limits
from seq2seq.errors import CorpusError

TUTORIAL_URL = "https://download.pytorch.org/tutorial/data.zip"
TIMEOUT = 20
_NOT_PAIRS = re.compile(r"(^|/)([._]|readme|licen[cs]e|names/)|\.(md|html?|pdf|png|jpe?g|xml|ids)$|/$", re.IGNORECASE)


class TextFile(NamedTuple):
    name: str
    text: str  # lines end in "\n"


def read_files(place: str, encoding: str = "utf-8") -> list[TextFile]:
    """The text at a path or URL. A zip gives each member that may hold pairs; `ZIP::MEMBER` picks one."""
    place, _, member = place.partition("::") if "::" in place and "[::" not in place else (place, "", "")
    is_url = place.lower().startswith(("http://", "https://"))
    name = PurePosixPath(urllib.parse.urlsplit(place).path).name if is_url else place
    try:
        with (download(place) if is_url else Path(place).expanduser()).open("rb") as file:
            packed = _read(file, name)
        return [TextFile(each, decode(data, each, encoding)) for each, data in _unpack(name, packed, member)]
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise CorpusError(f"Cannot unpack {place}: {error}. Download or pack it again.") from None
    except OSError as error:
        raise CorpusError(f"Cannot read {place}: {error.strerror}. Give the path or URL of a file.") from None


def decode(data: bytes, name: str, encoding: str = "utf-8") -> str:
    """A byte-order mark decides the encoding where there is one."""
    try:
        text: str = webencodings.decode(data, _codec(encoding), errors="strict")[0]
    except UnicodeDecodeError as error:
        line = len((error.object[: error.start] + b".").splitlines())
        raise CorpusError(
            f"{name}, line {line}: this is not {encoding.upper()} text. Save it as UTF-8, or name its encoding: "
            "a plain CSV from Excel in Western Europe or the Americas takes --encoding windows-1252."
        ) from None
    if "\0" in text[:4096]:
        raise CorpusError(f"{name} is not {encoding.upper()} text: it holds zero bytes. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def stream_decoder(encoding: str) -> codecs.IncrementalDecoder:
    return webencodings.IncrementalDecoder(_codec(encoding))


def _codec(encoding: str) -> webencodings.Encoding:
    try:
        b" ".decode(encoding, "ignore")  # refuses codecs that are not text, such as zip
        return webencodings.Encoding(encoding, codecs.lookup(encoding))
    except LookupError:
        raise CorpusError(f"Unknown encoding {encoding!r}. Try utf-8, windows-1252 or mac-roman.") from None


def _read(file: IO[bytes] | gzip.GzipFile, name: str) -> bytes:
    content = io.BytesIO()
    while block := file.read(2**24):
        content.write(block)
        if content.tell() > limits.CORPUS_BYTES:
            raise CorpusError(f"{name} is larger than the limit of {limits.CORPUS_BYTES >> 30} GB. Use a part of it.")
    return content.getvalue()


def _unpack(name: str, data: bytes, member: str) -> list[tuple[str, bytes]]:
    if data.startswith(b"\x1f\x8b"):
        return [(name.removesuffix(".gz"), _read(gzip.GzipFile(fileobj=io.BytesIO(data)), name))]
    if not data.startswith(b"PK\x03\x04"):
        return [(name, data)]
    archive = zipfile.ZipFile(io.BytesIO(data))
    if {"[Content_Types].xml", "content.xml", "collection.anki2"} & set(archive.namelist()):
        raise CorpusError(f"{name} is a workbook, document or deck. Export it as CSV UTF-8 or tab-separated text.")
    candidates = [each for each in archive.namelist() if not _NOT_PAIRS.search(each)]
    chosen = [each for each in archive.namelist() if each == member] if member else candidates
    if len(chosen) not in (1, 2):
        listed = ", ".join(candidates[:10]) or "no text file"
        raise CorpusError(f"Cannot tell which file of {name} to read. It holds {listed}. Write {name}::MEMBER.")
    return [(f"{name}::{each}", _read(archive.open(each), each)) for each in chosen]


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "seq2seq-attention"


def download(url: str) -> Path:
    """Fetch once. Only a whole file gets the name that later runs look for."""
    cached = cache_folder() / hashlib.sha256(url.encode()).hexdigest()[:24]
    if cached.exists():
        return cached
    cached.parent.mkdir(parents=True, exist_ok=True)
    partial = cached.with_suffix(f".{os.getpid()}.part")
    try:
        address = urllib.parse.quote(url, safe="%/:=&?~#+!$,;'@()*[]")
        request = urllib.request.Request(address, headers={"User-Agent": "seq2seq-attention"})
        with urllib.request.urlopen(request, timeout=TIMEOUT) as response, partial.open("wb") as file:
            if response.headers.get_content_type() == "text/html":
                raise OSError("it is a web page, not a file of pairs")
            size = response.length
            with tqdm.wrapattr(file, "write", total=size, desc="Downloading", disable=None) as counted:
                shutil.copyfileobj(response, counted)
            if size and file.tell() != size:
                raise OSError("the transfer was cut short")
        partial.replace(cached)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise CorpusError(
            f"Cannot download {url}: {getattr(error, 'reason', error)}. "
            "Try again, or fetch the pairs another way and pass --data FILE."
        ) from None
    finally:
        partial.unlink(missing_ok=True)
    return cached
