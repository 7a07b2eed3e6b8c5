import codecs
from collections import Counter

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tolka.documents.job import Job
from tolka.documents.strings import read_string, write_string
from tolka.documents.tokens import Kind, Passage, Tag, text_of
from tolka.translation.results import Doubt, Translation


def translated(tokens, translate, **options):
    return Job("test", translate, "de", "hsb").translate([Passage("here", tokens, **options)])[0]


def through(text, translate, **options):
    return write_string(translated(read_string(text), translate, **options).tokens)


def table(entries):
    return lambda texts: [Translation(entries.get(text, "xqz")) for text in texts]


def rot13(text):
    """Of the words, not of the tags."""
    tokens = read_string(text)
    return write_string([codecs.encode(t, "rot13") if isinstance(t, str) else t for t in tokens])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<b>Heute</b> kommt mein Bruder.", "Bruder mein kommt <b>Heute</b>."),
        (
            "Wir <b>lesen das <i>dicke</i> Buch</b> gern.",
            "gern <b>Buch <i>dicke</i> das lesen</b> Wir.",
        ),
        ("<b>Anna</b> ruft <i>Moritz</i>.", "<i>Moritz</i> ruft <b>Anna</b>."),
        ("<b>Alles ist fett.</b>", "<b>fett ist Alles.</b>"),
        ("Es regnet. Wir bleiben <b>heute</b>.", "regnet Es. <b>heute</b> bleiben Wir."),
        ("<b>D</b>amals war Winter.", "Winter war <b>D</b>amals."),
        ("Der <b>Kinder</b>garten bleibt zu.", "zu bleibt <b>Kindergarten</b> Der."),
        ("Ruf <code>make all</code> morgen auf.", "auf morgen <code>make all</code> Ruf."),
        ("Nur <u>rote </u><b>Blumen</b> bitte.", "bitte <b>Blumen</b> <u>rote</u> Nur."),
    ],
)
def test_formatting_follows_its_words(source, expected, mirror):
    assert through(source, mirror) == rot13(expected)


def test_the_model_gets_whole_sentences_without_tags_in_two_calls(mirror):
    through("Wir <b>lesen</b> das Bu<i></i>ch. Es ist <code>x</code> dick.", mirror)
    assert mirror.sentences == ["Wir lesen das Buch. Es ist {1} dick."]
    assert len(mirror.calls) == 2


def test_an_inflected_word_is_found_by_its_dictionary_form():
    model = table({"Ich sehe das Haus des Vaters.": "Näen isän talon.", "Haus": "Talo."})
    assert through("Ich sehe das <b>Haus</b> des Vaters.", model) == "Näen isän <b>talon</b>."


def test_of_two_equal_words_the_nearer_is_taken(shout):
    assert through("ein Hund und <b>ein</b> Pferd", shout) == "EIN HUND UND <b>EIN</b> PFERD"


def test_a_guess_by_position_is_flagged():
    model = table({"eins zwei drei": "aaaa bbbb cccc"})
    result = translated(read_string("eins <b>zwei</b> drei"), model)
    assert write_string(result.tokens) == "aaaa <b>bbbb</b> cccc"
    assert result.doubts == {Doubt.FORMATTING}


def test_links_keep_some_text_when_the_translation_has_too_few_words():
    found = through("in <a>meinem</a> <a>Haus</a>", table({"in meinem Haus": "talossani"}))
    assert "<a></a>" not in found
    assert text_of(read_string(found)) == "talossani"


def test_a_range_through_two_sentences_stays_in_one_piece(shout):
    source = "Es regnet <b>heute sehr. Wir bleiben</b> daheim."
    assert through(source, shout) == "ES REGNET <b>HEUTE SEHR. WIR BLEIBEN</b> DAHEIM."


def test_a_note_stays_with_its_word(mirror):
    note = Tag(Kind.POINT, "¹")
    result = translated(["Goethe", note, " schrieb viele Briefe."], mirror)
    assert write_string(result.tokens) == rot13("Briefe viele schrieb Goethe¹.")


def test_tags_that_must_keep_their_order_do(mirror):
    found = through("<b>Anna</b> ruft <i>Moritz</i>.", mirror, ordered=True)
    assert found.index("</b>") < found.index("<i>")


def test_code_that_the_model_drops_is_kept_and_flagged():
    result = translated(read_string("Ruf <code>x</code> auf"), table({}))
    assert write_string(result.tokens) == "xqz <code>x</code>"
    assert result.doubts == {Doubt.FORMATTING}


def test_placeholders_of_the_text_are_not_taken_for_tags(shout):
    assert through("a {1} und <code>x</code>", shout) == "A {1} UND <code>x</code>"


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Wir gehen in das\nHaus am See.", ["Wir gehen in das Haus am See."]),
        ("Das Haus\nsteht am See.", ["Das Haus steht am See."]),
        (
            "Viele Grüße\nHans Meier\nhans@example.org",
            ["Viele Grüße", "Hans Meier", "hans@example.org"],
        ),
        ("rot\ngelb", ["rot", "gelb"]),
        ("Name\tOrt    Tag", ["Name", "Ort", "Tag"]),
    ],
)
def test_a_line_break_is_crossed_only_by_a_sentence_that_runs_on(text, sentences, mirror):
    assert through(text, mirror).count("\n") == text.count("\n")
    assert mirror.sentences == sentences


def test_a_long_text_with_no_full_stop_keeps_every_range(shout):
    assert through("wort <b>fett</b> " * 2500, shout) == "WORT <b>FETT</b> " * 2500


TEXTS = st.lists(
    st.sampled_from(
        [*"  .,\n{}", "ab", "Haus", "See ", ". Es ", "12", "{1}", "é", "\ufffc", "a.de/x"]
    ),
    max_size=6,
).map("".join)
LEAVES = st.one_of(TEXTS, st.sampled_from(list(Kind)).map(lambda kind: [kind]))
TREES = st.recursive(LEAVES, lambda trees: st.lists(trees, max_size=4).map(tuple), max_leaves=12)


def flatten(tree):
    """A tuple is an element. A lone opening or closing tag is one end of a bookmark."""
    if isinstance(tree, str):
        return [tree]
    if isinstance(tree, list):
        return [Tag(tree[0], "lone", "bookmark")]
    key = object()
    inner = [token for child in tree for token in flatten(child)]
    return [Tag(Kind.OPEN, "element", key), *inner, Tag(Kind.CLOSE, "element", key)]


@settings(max_examples=120, phases=[Phase.generate])
@given(st.lists(TREES, max_size=6), st.one_of(st.none(), TEXTS), st.booleans())
def test_whatever_the_model_writes_every_tag_comes_once_and_nests(new_mirror, trees, output, flows):
    tokens = [token for tree in trees for token in flatten(tree)]
    model = new_mirror() if output is None else lambda texts: [Translation(output) for _ in texts]
    found = translated(tokens, model, flowing=flows).tokens

    def tags(tokens):
        return [token for token in tokens if isinstance(token, Tag)]

    assert Counter(tags(found)) == Counter(tags(tokens))
    opened = []
    for tag in tags(found):
        if tag.payload == "element" and tag.kind is Kind.OPEN:
            opened.append(tag.key)
        elif tag.payload == "element":
            assert opened.pop() is tag.key


@settings(max_examples=60, phases=[Phase.generate])
@given(st.lists(TREES, max_size=6))
def test_no_letter_is_lost_or_repeated(shout, trees):
    tokens = [token for tree in trees for token in flatten(tree)]
    found = translated(tokens, shout).tokens
    assert "".join(text_of(found).lower().split()) == "".join(text_of(tokens).lower().split())
