"""Pivots, memories and the files that users name, with real engines."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Indel

from tolka import InputError, Switchboard, Translator
from tolka.languages.normalise import Normaliser
from tolka.translation.memory import Memory
from tolka.translation.results import Match

TMX = """<?xml version="1.0" encoding="UTF-16"?><tmx version="1.4"><header srclang="de-DE"/><body>
<tu><tuv xml:lang="de-DE"><seg>Das Haus steht.</seg></tuv>
    <tuv xml:lang="hsb"><seg>Stary.</seg></tuv></tu>
<tu><tuv xml:lang="de-DE"><seg>Das Haus steht.</seg></tuv>
    <tuv xml:lang="hsb"><seg>Dom steji.</seg></tuv></tu>
<tu><tuv xml:lang="de-DE"><seg>Komm her. Häuser!</seg></tuv>
    <tuv xml:lang="hsb"><seg>Pój
k domam!</seg></tuv></tu>
</body></tmx>"""


@pytest.fixture(scope="module")
def legs(model, make_model):
    return [Translator(model, beam=1), Translator(make_model([("hsb", "se")], seed=1), beam=1)]


@pytest.fixture(scope="module")
def switchboard(legs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("references")
    (folder / "memory.tmx").write_text(TMX, encoding="utf-16")
    (folder / "terms.csv").write_text("German;hsb;sme\nHaus;dom;viessu\nC++;C++;C++\n")
    return Switchboard(legs, glossary=folder / "terms.csv", memory=folder / "memory.tmx")


def test_a_pivot_is_one_model_after_the_other_and_says_so(legs, caplog):
    switchboard = Switchboard(legs)
    assert switchboard.directions == [("de", "hsb"), ("hsb", "se"), ("de", "se")]
    expected = legs[1].translate(legs[0].translate(["Haus"]), lines=True)
    assert switchboard.translate(["Haus"], "de", "sme") == expected
    assert "goes through hsb" in caplog.text
    assert [switchboard.results([""], "de", to)[0].pivot for to in ("hsb", "se")] == [None, "hsb"]
    for source, target in (None, "se"), ("se", "de"):
        with pytest.raises(InputError, match="de to hsb, hsb to se, de to se"):
            switchboard.choose(source, target)


WORDS = st.sampled_from(["Haus", "HAUS", " C++ ", "Das Haus steht. ", "{a}", "<b>", "-", " "])
LINE = st.lists(WORDS | st.text(st.characters(exclude_characters="\n"), max_size=4), max_size=4)


@settings(max_examples=15)
@given(st.lists(LINE.map("".join), max_size=2), st.sampled_from(["hsb", "se"]), st.booleans())
@example(["\u0301 Haus\ud800\x85", "Komm her. Häuser!"], "hsb", True)
def test_n_lines_in_are_n_lines_out_with_everything_on(switchboard, texts, target, lines):
    found = switchboard.results(texts, "de", target, lines, alternatives=1)
    assert len(found) == len(texts)
    for each in (other for best in found for other in (best, *best.alternatives)):
        assert len(f"{each.text}\n".encode().decode().splitlines()) == 1


def test_exact_matches_take_the_models_place_sentence_by_sentence(switchboard):
    text = "- Das  Haus steht. Komm her. Ha\u0308user! <b>Das Haus steht.</b>"
    [found] = switchboard.results([text], "de", "hsb", matches=0)
    assert found.text == "- Dom steji. Pój k domam! <b>Dom steji.</b>"
    assert [match.similarity for match in found.matches] == [1, 1, 1]


def test_a_fuzzy_match_is_offered_and_never_used(switchboard):
    [found] = switchboard.results(["Das Haus stand."], "de", "hsb")
    assert found.matches == tuple(
        Match("Das Haus steht.", t, 0.8) for t in ("Dom steji.", "Stary.")
    )
    assert "steji" not in found.text


@given(st.lists(st.text("ab", min_size=1, max_size=14), unique=True), st.text("ab", max_size=14))
def test_fuzzy_matches_are_those_that_a_full_scan_finds(sources, text):
    found = Memory([(source, "x") for source in sources], Normaliser()).matches(text, 1000)
    close = {s for s in sources if 10 * Indel.distance(s, text) <= 3 * (len(s) + len(text))}
    assert {match.source for match in found} == close


def test_a_file_serves_its_pair_either_way_round_and_other_directions_say_so(
    legs, tmp_path, caplog
):
    (tmp_path / "terms.se-hsb.tsv").write_text("viessu\tdom\n")
    switchboard = Switchboard(legs, glossary=tmp_path / "terms.se-hsb.tsv")
    assert switchboard.translate(["dom"], "hsb", "se") == ["viessu"]
    switchboard.translate(["Haus"], "de", "hsb")
    assert "The glossary has nothing for de to hsb" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("en\tfr\nhouse\tmaison\n", "only in English"),
        ("Gebäude\ttwarjenje\n", "Head each column"),
        ("de\thsb\nHaus\t\n", "no row with text in both"),
        ("", "no rows|Head each column"),
        (None, "does not exist"),
    ],
)
def test_a_file_that_would_do_nothing_is_refused(legs, tmp_path, content, message):
    (tmp_path / "good.tsv").write_text("de\thsb\nHaus\tdom\n")
    if content is not None:
        (tmp_path / "bad.tsv").write_text(content, encoding="utf-8")
    for kind in "glossary", "memory":
        with pytest.raises(InputError, match=f"bad.tsv.*({message})"):
            Switchboard(legs, **{kind: [tmp_path / "good.tsv", tmp_path / "bad.tsv"]})
