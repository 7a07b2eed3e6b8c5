import json
import subprocess
import sys

import pytest
import sacrebleu

import tolka

REFERENCES = ["Dźensa je jara rjane wjedro.", "My čitamy kóždy dźeń jednu knihu."]
HYPOTHESES = ["Dźensa je jara rjane wjedro!", "My čitamy kóždy dźeń knihu."]


@pytest.fixture
def score(tmp_path):
    for name, lines in {"ref": REFERENCES, "[b]": HYPOTHESES, "short": HYPOTHESES[:1]}.items():
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")

    def run(*arguments):
        command = [sys.executable, "-c", "from tolka.cli import main; main()", "score", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run


def test_the_table_has_each_system_its_differences_and_the_signatures(score):
    printed = score("--ref", "ref", "[b]", "ref", "-m", "bleu,chrf++").stdout
    header, ours, perfect, change, *_ = (line.split() for line in printed.split("\n"))
    bleu = sacrebleu.corpus_bleu(HYPOTHESES, [REFERENCES]).score
    assert header == ["system", "BLEU", "chrF++"]
    assert ours[:3] == ["[b]", f"{bleu:.2f}", "±"]
    assert perfect == ["ref", *["100.00", "±", "0.00"] * 2]
    assert change[1].startswith(f"+{100 - bleu:.2f}")
    assert "tok:13a" in printed


def test_json_equals_the_python_verb(score):
    printed = json.loads(score("--ref", "ref", "[b]", "--json", "--tokenize", "char").stdout)
    assert printed == [{"system": "[b]", **tolka.score(HYPOTHESES, REFERENCES, "char").to_dict()}]


def test_a_mistake_exits_2_with_one_line_and_no_scores(score):
    done = score("--ref", "ref", "[b]", "short")
    assert (done.returncode, done.stdout) == (2, "")
    (message,) = done.stderr.splitlines()
    assert "1 in short and 2 in ref" in message
