import gzip
import io
import json
import os
import subprocess
import sys

import pytest

from tolka.cli.translate import command
from tolka.errors import InputError
from tolka.translation import files
from tolka.translation.translator import Translator

PROGRAM = """
import atexit, sys
atexit.register(lambda: print(*{"torch", "numba", "polars"} & {*sys.modules}, end=""))
from tolka.cli import main
main()
"""


def test_a_pipe_is_answered_line_by_line_without_the_heavy_libraries(model):
    arguments = [sys.executable, "-c", PROGRAM, "translate", model]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for text in "Das Haus", "", "Die Straße":
            process.stdin.write(f"{text}\n".encode())
            process.stdin.flush()
            assert (
                process.stdout.readline().decode() == Translator(model).translate([text])[0] + "\n"
            )
        assert process.communicate()[0] == b""
    assert process.returncode == 0


def test_a_windows_file_and_a_packed_one_translate_like_a_plain_one(model, tmp_path):
    (tmp_path / "plain").write_bytes(b"Das Haus\n\nda\n")
    (tmp_path / "in.gz").write_bytes(gzip.compress(b"\xef\xbb\xbfDas Haus\r\n\r\nda"))
    command([model], input_file=tmp_path / "plain", output_file=tmp_path / "out")
    command([model], input_file=tmp_path / "in.gz", output_file=tmp_path / "out.gz")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == (tmp_path / "out").read_bytes()
    assert (tmp_path / "out").read_bytes().count(b"\n") == 3


def test_chunks_are_bounded_and_cut_only_between_lines(monkeypatch):
    lines = ["", "ä" * 40, *["žž\x85"] * 30, "end"]
    monkeypatch.setattr(files, "CHUNK_BYTES", 15)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(lines).encode())))
    chunks = list(files.read_chunks(None))
    assert [line for chunk in chunks for line in chunk] == lines
    assert max(map(len, chunks)) <= 3


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_the_input_is_never_the_output(model, tmp_path, link):
    (tmp_path / "in").write_text("Haus\n")
    link(tmp_path / "in", tmp_path / "alias")
    with pytest.raises(InputError, match="both the input and the output"):
        command([model], input_file=tmp_path / "in", output_file=tmp_path / "alias")
    assert (tmp_path / "in").read_text() == "Haus\n"


def test_a_failure_midway_leaves_the_old_output_and_nothing_else(model, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 5)
    (tmp_path / "in").write_bytes(b"Haus\nHaus\nH\xe4user\n")
    (tmp_path / "out").write_text("old")
    with pytest.raises(InputError, match="line 3"):
        command([model], input_file=tmp_path / "in", output_file=tmp_path / "out")
    assert (tmp_path / "out").read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"in", "out"}


def test_an_output_that_cannot_be_written_is_named(model, tmp_path):
    for output in tmp_path, tmp_path / "none" / "out":
        with pytest.raises(InputError, match="Cannot write"):
            command([model], input_file=model / "model.json", lines=True, output_file=output)


@pytest.mark.parametrize(
    ("read", "written", "message"),
    [("a.PDF", "b", "--lines"), ("a.html", "b.docx", "in .html"), ("a.docx", "b.pdf", "in .docx")],
)
def test_no_file_is_made_that_would_not_open(model, tmp_path, read, written, message):
    (tmp_path / read).write_text("Das Haus\n")
    with pytest.raises(InputError, match=message):
        command([model], input_file=tmp_path / read, output_file=tmp_path / written)
    assert not (tmp_path / written).exists()


def test_json_lines_hold_what_python_gets(model, tmp_path):
    (tmp_path / "in").write_text("Das Haus steht.\n\nDas Haus steht da.\n")
    memory = tmp_path / "memory.tsv"
    memory.write_text("de\thsb\nDas Haus steht.\tDom steji.\n")
    files = {"input_file": tmp_path / "in", "memory": [memory]}
    command([model], output_file=tmp_path / "out", alternatives=2, **files)
    found = list(map(json.loads, (tmp_path / "out").read_bytes().splitlines()))
    texts = (tmp_path / "in").read_text().splitlines()
    expected = Translator(model, memory=memory).results(texts, alternatives=2)
    assert found == [each.to_dict() for each in expected]
    assert found[2]["matches"][0]["target"] == found[0]["text"] == "Dom steji."
    with pytest.raises(InputError, match="both the input and the output"):
        command([model], output_file=memory, **files)


def test_models_with_no_direction_in_common_make_a_chain(model, make_model, tmp_path, caplog):
    models = [model, make_model([("hsb", "se")])]
    (tmp_path / "in.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nDas Haus\n")
    command(models, "de", "se", tmp_path / "in.srt", tmp_path / "out.srt")
    output = (tmp_path / "out.srt").read_text(encoding="utf-8")
    assert output.startswith("1\n00:00:01,000 --> 00:00:02,000\n")
    assert "Das Haus" not in output
    assert "goes through hsb" in caplog.text
