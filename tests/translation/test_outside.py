import shutil
import subprocess
import sys

import pytest
from filelock import FileLock

from tolka.errors import InputError
from tolka.translation import outside
from tolka.translation.outside import drop_marks, translate_outside
from tolka.translation.results import Doubt

LINES = [f"line {number}" for number in range(1, 10)]


def script(each_line):
    loop = f"import sys, time\nfor line in sys.stdin.buffer:\n    {each_line}"
    return [sys.executable, "-S", "-c", f"import sys; write = sys.stdout.buffer.write\n{loop}"]


def translate(command, texts, **options):
    return translate_outside(command, texts, lambda index: f"news.txt, line {index + 1}", **options)


@pytest.fixture(scope="module")
def apertium():
    listed = shutil.which("apertium") and subprocess.run(["apertium", "-l"], capture_output=True)
    if not listed or b"eng-spa" not in listed.stdout:
        pytest.skip("needs Debian's apertium and apertium-eng-spa")
    return ["apertium", "eng-spa"]


def test_lines_stay_aligned_whatever_they_hold():
    texts = ["a\nb", "", "c\rd\u2028e\x85f", "ŋ $(true) 'x'"]
    found = translate(script("write(line.upper())"), texts)
    assert [each.text for each in found] == ["A B", "", "C D E F", "ŋ $(TRUE) 'X'"]
    assert not any(each.doubts for each in found)


def test_empty_and_looping_answers_are_doubted():
    command = script("write(b'\\n' if b'1' in line else line.rstrip() * 5 + b'\\n')")
    assert [each.doubts for each in translate(command, LINES[:2])] == [{Doubt.EMPTY}, {Doubt.LOOP}]


@pytest.mark.parametrize(
    ("fault", "bad", "said"),
    [
        ("sys.exit('no such tag')", 7, 'status 1 and said "no such tag"'),
        ("sys.exit('no such tag')", 1, "status 1"),
        ("None", 9, "wrote 0 lines for 1"),
        ("write(line * 2)", 4, "wrote 2 lines for 1"),
        ("write(b'\\xff\\n')", 2, "not UTF-8"),
    ],
)
def test_a_failure_names_the_line_that_causes_it(fault, bad, said):
    with pytest.raises(InputError, match=rf"(?s)^news.txt, line {bad}: .*{said}"):
        translate(script(f"{fault} if b'{bad}' in line else write(line)"), LINES)


def test_a_failure_that_no_line_causes_alone_names_the_range():
    command = script("write(line); b'9' in line and sys.stdin.buffer.tell() > 70 and sys.exit(3)")
    with pytest.raises(InputError, match=r"^news.txt, line 1 to news.txt, line 9: "):
        translate(command, LINES)


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_a_hang_is_named_and_leaves_no_process(tmp_path):
    lock = FileLock(tmp_path / "lock")
    hold = "import fcntl; fcntl.flock(file := open('lock', 'w'), fcntl.LOCK_EX); time.sleep(600)"
    command = ["sh", "-c", '"$@" | cat', "sh", *script(hold)]
    with pytest.raises(InputError, match=r"(?s)line 1: .*hangs"):
        translate(command, LINES[:1], timeout=1, folder=tmp_path)
    with lock.acquire(timeout=20):
        assert lock.is_locked


def test_endless_output_is_cut_off(monkeypatch):
    monkeypatch.setattr(outside, "_MOST_BYTES", 1000)
    with pytest.raises(InputError, match="writes without end"):
        translate(script("while True: write(line * 9999); time.sleep(0.01)"), LINES[:1])


def test_a_missing_program_is_named():
    with pytest.raises(InputError, match=r"no program 'apertium eng-spa'.*list of words"):
        translate(["apertium eng-spa"], LINES)


@pytest.mark.parametrize(
    ("source", "output", "clean"),
    [
        ("Zork misses it", "*Zork @miss echar# de #menos", "Zork miss echar de menos"),
        ("see #free and #zork", "#ver #libre y #*zork", "ver #libre y #zork"),
        ("#free house", "#libre casa", "#libre casa"),
        ("ask zork@x.org", "@ask *zork@*x.*org", "ask zork@x.org"),
        ("2 * 3 *zork*", "2 * 3 **zork*", "2 * 3 *zork*"),
    ],
)
def test_marks_go_and_the_sources_own_signs_stay(source, output, clean):
    assert drop_marks(source, output) == clean


def test_apertium_translates_each_line_as_it_would_alone_without_marks(apertium):
    # Read as running text, the adjective of one line would follow the noun of the next.
    texts = ["the red", "house of Zorkle", "Write to zork@example.org about #zork [now] ^a/b$."]
    alone = [
        subprocess.run(
            ["apertium", "-u", "eng-spa"], input=f"{text}\n", capture_output=True, encoding="utf-8"
        ).stdout
        for text in texts
    ]
    found = [each.text for each in translate(apertium, texts)]
    assert found == [" ".join(text.split()) for text in alone]
    assert "casa de zorkle" in found[1].lower()
