"""Train recurrent translation models, and watch their attention work."""

from typing import TYPE_CHECKING, Any

from seq2seq.errors import Seq2SeqError

if TYPE_CHECKING:
    from seq2seq.result import Translation
    from seq2seq.translator import Translator

__all__ = ["Seq2SeqError", "Translation", "Translator"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which `--help` and `pairs` should not wait for.
    if name in __all__:
        from seq2seq import translator

        return getattr(translator, name)
    raise AttributeError(f"module 'seq2seq' has no attribute {name!r}")
