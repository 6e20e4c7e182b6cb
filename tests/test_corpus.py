import csv
import gzip
import io
import json
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import free_port

from seq2seq import limits
from seq2seq.data import files
from seq2seq.data.corpus import read_corpus
from seq2seq.data.text import tidy
from seq2seq.errors import CorpusError

PAIRS = [
    ("Le phare s'éteint.", "The lighthouse goes dark."),
    ("« Rame », dit le pêcheur.", '"Row," said the fisherman.'),
    ("Deux œufs; pas trois, merci.", "Two eggs; not three, thanks."),
    ("Largue les amarres !", '"Cast off!'),
    ("Néant", "NaN"),
    ("Où mouille le chalutier ?", "Where is the trawler moored?"),
]
TABS = "".join(f"{english}\t{french}\n" for french, english in PAIRS)
FLIPPED = [pair[::-1] for pair in PAIRS]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def column(side):
    return "".join(f"{pair[side]}\n" for pair in PAIRS)


SAME = {
    "plain.txt": TABS,
    "notepad.txt": "\ufeff" + TABS.replace("\n", "\r\n") + "\r\n",
    "old-mac.txt": TABS.replace("\n", "\r"),
    "excel-unicode.txt": table(FLIPPED, delimiter="\t").encode("utf-16"),
    "credits.txt": TABS.replace("\n", "\tCC-BY 2.0 #1\n"),
    "trailing-tabs.txt": TABS.replace("\n", "\t\t\n\t\t\n"),
    "double-tabs.txt": TABS.replace("\t", "\t\t"),
    "commas.csv": table(FLIPPED),
    "all-quoted.tsv": table(FLIPPED, delimiter="\t", quoting=csv.QUOTE_ALL),
    "semicolons.csv": table([("Français", "Anglais"), *PAIRS], delimiter=";"),
    "english-first.csv": table([("en_US", "fr_FR"), *FLIPPED]),
    "rare-language.csv": table([("Picard", "English"), *PAIRS]),
    "phrase-book.csv": table([("Phrase", "Traduction"), *PAIRS]),
    "colours.txt": TABS.replace("\t", "\t\x1b[32m").replace("\n", "\x1b[0m\n"),
    "stray-commas.jsonl": "\n".join(json.dumps({"fr": f, "en": e})[:-1] + ",}," for f, e in PAIRS),
    "roles.csv": table([("id", "Target text", "source"), *((n, *pair) for n, pair in enumerate(FLIPPED))]),
    "numbered.csv": table((n, *pair) for n, pair in enumerate(FLIPPED)),
    "titled.csv": table([("Boat words", ""), ("Saved:", "2026-03-01"), (), ("French", "English"), *PAIRS]),
    "excel-hint.csv": "sep=;\r\n" + table([("French", "English"), *PAIRS], delimiter=";"),
    "line-break.csv": table(FLIPPED).replace("The lighthouse goes dark.", '"The lighthouse\ngoes dark."'),
    "anki.txt": "#separator:tab\n#html:true\n#deck column:1\n#tags column:4\n"
    + table((("Sea", f"<b>{e}</b>&nbsp;", f"{f}[sound:a.mp3]<br>", "tag") for e, f in FLIPPED), delimiter="\t"),
    "keys.jsonl": "\n".join(json.dumps({"id": 1, "target": e, "source": f}) for f, e in PAIRS),
    "hub.jsonl": "\n".join(json.dumps({"translation": {"en": e, "fr": f}}) for f, e in PAIRS),
    "lists.jsonl": "\n".join(map(json.dumps, FLIPPED)),
    "array.json": json.dumps([{"fr": f, "en": e} for f, e in PAIRS], indent=2),
    "packed.tsv.gz": gzip.compress(TABS.encode()),
    "data.zip": zipped(
        **{"data/eng-fra.txt": TABS, "data/names/Irish.txt": "A", "__MACOSX/._x": "B", "_about.txt": ""}
    ),
    "parallel.zip": zipped(**{"sea.en": column(1), "sea.fr": column(0)}),
}


def save(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(folder / name)


def sides(corpus):
    return [pair[:2] for pair in corpus.pairs]


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them(tmp_path, name):
    assert sides(read_corpus([save(tmp_path, name, SAME[name])])) == PAIRS


@given(
    st.lists(st.tuples(*[st.text("aé \"',;\n\t", max_size=12).map(lambda text: f"x{text}y")] * 2), min_size=1),
    st.sampled_from(",;"),
)
def test_whatever_a_csv_writer_wrote(tmp_path_factory, pairs, delimiter):
    content = table([("source", "target"), *pairs], delimiter=delimiter)
    path = save(tmp_path_factory.getbasetemp(), "written.csv", content)
    assert sides(read_corpus([path])) == [(tidy(source), tidy(target)) for source, target in pairs]


def test_direction_languages_and_credit(tmp_path):
    assert sides(read_corpus([save(tmp_path, "a.txt", TABS)], reverse=False)) == FLIPPED
    corpus = read_corpus([save(tmp_path, "deu.txt", SAME["credits.txt"])])
    assert corpus.languages == ("German", "English")
    assert corpus.pairs[0].credit == "CC-BY 2.0 #1"
    parallel = read_corpus([save(tmp_path, "a.fr", column(0)), save(tmp_path, "a.en", column(1) + "\n")])
    assert (sides(parallel), parallel.languages) == (PAIRS, ("French", "English"))


def test_skipped_rows_are_named_by_line(tmp_path, cli):
    lines = TABS.splitlines(keepends=True)
    path = save(tmp_path, "a.txt", "".join([*lines[:2], "\n", "Adrift.\n", "a\tb\tc\n", *lines[2:]]))
    code, out, err = cli("pairs", path)
    assert (code, out) == (0, "".join(f"{french}\t{english}\n" for french, english in PAIRS))
    assert "(one side is missing): line 4" in err and "needs quotes): line 5" in err


def test_ambiguous_files_name_the_option_that_settles_them(tmp_path):
    path = save(tmp_path, "a.csv", table([("French", "German", "English"), *((f, "Nein.", e) for f, e in PAIRS)]))
    with pytest.raises(CorpusError, match="--columns"):
        read_corpus([path])
    assert sides(read_corpus([path], columns=["french", "English"])) == PAIRS
    assert sides(read_corpus([path], columns=["1", "3"])) == PAIRS
    path = save(tmp_path, "b.txt", TABS.encode("cp1252"))
    with pytest.raises(CorpusError, match="line 1.*--encoding windows-1252"):
        read_corpus([path])
    assert sides(read_corpus([path], encoding="windows-1252")) == PAIRS


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ([""], "No usable pair"),
        ([column(0)], "No usable pair"),
        ([column(0), column(1) + "One more.\n"], "has 6 lines but .* has 7"),
        ([gzip.compress(TABS.encode())[:40]], "Cannot unpack"),
        ([zipped(**{"[Content_Types].xml": ""})], "Export it as CSV"),
        ([zipped(a="", b="", c="")], "::MEMBER"),
        ([b"\x00\x01\x02"], "zero bytes"),
    ],
)
def test_refusals(tmp_path, contents, message):
    with pytest.raises(CorpusError, match=message):
        read_corpus([save(tmp_path, f"{index}.txt", content) for index, content in enumerate(contents)])


def test_size_limit_holds_after_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CORPUS_BYTES", 5000)
    with pytest.raises(CorpusError, match="larger than the limit"):
        read_corpus([save(tmp_path, "a.gz", gzip.compress(TABS.encode() * 100))])


def test_training_with_no_arguments_downloads_once(tmp_path, corpus, monkeypatch, cli):
    rows = [line.split("\t") for line in corpus.read_text("utf-8").splitlines()[1:]]
    save(tmp_path, "data.zip", zipped(**{"data/eng-fra.txt": "".join(f"{e}\t{f}\n" for f, e in rows)}))
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setattr(files, "TUTORIAL_URL", f"http://127.0.0.1:{server.server_port}/data.zip")
    monkeypatch.chdir(tmp_path)
    assert cli("train", "--steps", 1, "--hidden-size", 16)[0] == 0
    server.shutdown()
    server.server_close()
    assert cli("train", "--steps", 1, "--hidden-size", 16)[0] == 0
    assert "Tatoeba" in (tmp_path / "runs/default-2/README.md").read_text("utf-8")

    monkeypatch.setattr(files, "TUTORIAL_URL", f"http://127.0.0.1:{free_port()}/data.zip")
    code, _, err = cli("train")
    assert code == 1 and "--data FILE" in err
