"""Recognising languages in column headers and file names."""

import re
from pathlib import PurePath

from seq2seq.data.text import strip_accents

_TABLE = """
Afrikaans af afr|Arabic ar ara arabe|Basque eu eus|Bengali bn ben|Breton br bre|Bulgarian bg bul|Catalan ca cat catala
Chinese zh zho cmn chinois mandarin 中文|Croatian hr hrv|Czech cs ces cestina|Danish da dan dansk
Dutch nl nld nederlands neerlandais|English en eng anglais englisch ingles inglese|Esperanto eo epo|Estonian et est
Finnish fi fin suomi|French fr fra fre francais franzosisch frances francese|German de deu ger deutsch allemand aleman
Greek el ell grec|Hebrew he heb|Hindi hi hin|Hungarian hu hun magyar|Icelandic is isl|Indonesian ind|Irish ga gle
Italian it ita italiano italien|Japanese ja jpn japonais 日本語|Korean ko kor|Latin la lat|Latvian lv lvs
Lithuanian lt lit|Marathi mr mar|Norwegian nb nob norsk|Persian fa pes|Polish pl pol polski
Portuguese pt por portugues portugais|Romanian ro ron|Russian ru rus russe русскии|Serbian sr srp|Slovak sk slk
Slovenian sl slv|Spanish es spa espanol espagnol spanisch|Swahili sw swh|Swedish sv swe svenska|Tagalog tl tgl
Tamil ta tam|Thai th tha|Turkish tr tur turkce|Ukrainian uk ukr|Urdu ur urd|Vietnamese vi vie|Welsh cy cym
"""
_LANGUAGES = {alias.lower(): row.split()[0] for row in re.split(r"[|\n]", _TABLE) for alias in row.split()}
FILLER = {"text", "texte", "sentence", "sentences", "phrase", "phrases", "word", "words", "translation", "lang"}


def header_words(cell: str) -> list[str]:
    """The telling words of a header such as "French sentence" or "en_US"."""
    cell = re.sub(r"^([a-z]{2})[-_][A-Z]{2}$", r"\1", cell.strip())
    words = re.findall(r"[^\W_]+", strip_accents(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower()))
    return [word for word in words if word not in FILLER] or words


def language_named(cell: str) -> str:
    """The language that a header names, or ""."""
    found = {_LANGUAGES.get(word, "") for word in header_words(cell) if word not in ("source", "target")}
    return found.pop() if len(found) == 1 and not cell.rstrip().endswith((".", "!", "?")) else ""


def language_of_file(name: str) -> str:
    """As in train.fr, corpus.de-en.de or french.txt."""
    parts = re.split(r"[^a-z]+", PurePath(name).name.lower())
    return next((_LANGUAGES[part] for part in reversed(parts) if part in _LANGUAGES), "")


def tatoeba_language(name: str) -> str:
    """The Tatoeba downloads have English first, and are named for their other language: fra.txt, eng-fra.txt."""
    found = re.search(r"(?:^|::|/eng-)(?:eng-)?([a-z]{3})\.txt$", name) or re.fullmatch(
        r"(?:eng-)?([a-z]{3})\.txt", PurePath(name).name
    )
    return _LANGUAGES.get(found[1], "") if found else ""
