"""The errors that users see. Each message names the cause and the remedy."""


class Seq2SeqError(Exception):
    """Shown as a plain message, with no traceback, on the command line and the page."""


class InputError(Seq2SeqError, ValueError):
    """A sentence or a request that cannot be served."""


class CorpusError(Seq2SeqError):
    """A file of pairs or word vectors that cannot be used."""


class SettingsError(Seq2SeqError, ValueError):
    """A setting that is unknown, out of range, or at odds with another."""


class CheckpointError(Seq2SeqError):
    """A checkpoint that cannot be read or written."""


class TrainingError(Seq2SeqError):
    """A run that had to stop."""


class DeviceError(Seq2SeqError):
    """A GPU that is missing or full."""


class HubError(Seq2SeqError):
    """A push, pull or deployment that failed."""
