import re

import pytest

from tolka.errors import InputError
from tolka.translation.results import Translation


def cues(*texts, pause=0):
    starts = [n * (2 + pause) for n in range(len(texts))]
    return "".join(
        f"{n}\n00:00:{start:02},000 --> 00:00:{start + 2:02},000\n{text}\n\n"
        for n, (start, text) in enumerate(zip(starts, texts, strict=True), 1)
    )


def test_a_sentence_is_whole_across_lines_and_cues(run, mirror):
    found = run(cues("Wir sehen am 3.", "März das alte\nHaus am See.", "Ja."), "a.srt", mirror)
    assert mirror.sentences == ["Wir sehen am 3. März das alte Haus am See.", "Ja."]
    assert re.fullmatch(cues(".+", ".+\n.+", "Wn."), found)


def test_speakers_sounds_and_long_pauses_part_sentences(run, mirror):
    run(
        cues("- Kommst du\n- Nein", "[Musik]", "und dann") + cues("viel später", pause=9),
        "a.srt",
        mirror,
    )
    assert mirror.sentences == ["- Kommst du", "- Nein", "[Musik]", "und dann", "viel später"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_numbers_times_codes_and_line_ends_stay(run, shout, end):
    texts = ["{\\an8}<i>das ist</i>\n<i>ein haus,</i>", "<i>das <b>alt</b> ist.</i>", "1984"]
    loud = ["{\\an8}<i>DAS IST</i>\n<i>EIN HAUS,</i>", "<i>DAS <b>ALT</b> IST.</i>", "1984"]
    source, expected = ("\ufeff" + cues(*each).replace("\n", end) for each in (texts, loud))
    assert run(source, "a.srt", shout) == expected


def test_no_cue_is_left_empty(run):
    found = run(
        cues("in\nmeinem", "Haus."), "a.srt", lambda t: [Translation("Talossani.")] * len(t)
    )
    assert found == cues("Talossani.", "Talossani.")


@pytest.mark.parametrize(("text", "line"), [("Hallo", 1), (cues("a") + "2\n00:01 --> x\nb\n", 6)])
def test_broken_times_are_named(run, shout, text, line):
    with pytest.raises(InputError, match=rf"a\.srt, line {line}: a subtitle needs times"):
        run(text, "a.srt", shout)
