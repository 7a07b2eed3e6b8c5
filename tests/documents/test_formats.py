import gzip
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tolka.cli.documents import is_document, translate_file
from tolka.documents.formats import SUFFIXES, translate_document
from tolka.documents.limits import MAX_DEPTH, MAX_MARKUP, TooLargeError
from tolka.errors import InputError
from tolka.translation.results import Doubt, Translation


def test_text_keeps_its_lines_and_layout(run, shout):
    text = "\ufeff  eins\r\n\r\nzwei\tdrei \r\nvier"
    assert run(text, "A.TXT", shout) == text.upper()


@pytest.mark.parametrize("codec", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("name", ["a.txt", "a.srt", "a.html", "a.po"])
def test_another_encoding_is_refused(shout, name, codec):
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        translate_document("Tür auf".encode(codec), name, shout, "de", "hsb")


def test_an_unknown_kind_is_refused_with_the_known_ones(run, shout):
    with pytest.raises(InputError, match=r"\.docx"):
        run("", "a.pdf", shout)


def test_size_and_depth_are_limited(run, shout):
    with pytest.raises(TooLargeError, match="64 MiB"):
        translate_document(bytes(MAX_MARKUP + 1), "a.txt", shout, "de", "hsb")
    with pytest.raises(TooLargeError, match="lines and tags"):
        run("<b>\n" * 1_000_001, "a.html", shout)
    with pytest.raises(TooLargeError, match="nests more than"):
        run("<g>" * (MAX_DEPTH + 1) + "</g>" * (MAX_DEPTH + 1), "a.xlf", shout)


PARTS = ["msgid ", "msgstr ", 'msgid ""\n', 'msgstr ""\n', '"ab"', "\n", "#~ ", "#, fuzzy", "\\"]
PARTS += ["1\n0:0:1,0 --> 0:0:2,0\n", "<i>", "</i>", "ab ", "{\\an8}", "\r", "<xliff/>", "<br>"]


@pytest.mark.parametrize("suffix", [".txt", ".srt", ".po", ".xlf"])
@given(parts=st.lists(st.sampled_from(PARTS), max_size=12))
def test_any_input_is_translated_or_refused(run, shout, suffix, parts):
    text = "".join(parts)
    try:
        found = run(text, f"a{suffix}", shout)
    except InputError:
        return
    assert found.lower().count("ab") >= text.count("ab")


def test_the_command_writes_the_file_and_names_doubtful_places(tmp_path, caplog):
    source, output = tmp_path / "a.html.gz", tmp_path / "b.html"
    source.write_bytes(gzip.compress(b"<p>12\n<p>Geheim"))
    doubtful = Translation("x", frozenset({Doubt.LOOP}))
    translate_file(source, output, lambda texts: [doubtful for _ in texts], "de", "hsb")
    assert output.read_text() == "<p>12\n<p>x"
    assert "Check line 2 of" in caplog.text
    assert "Geheim" not in caplog.text
    assert [suffix for suffix in SUFFIXES if not is_document(tmp_path / f"a{suffix}")] == [".txt"]


def test_documents_need_no_heavy_library():
    code = "import sys, tolka.documents.formats\n"
    code += "print({'polars', 'torch', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
