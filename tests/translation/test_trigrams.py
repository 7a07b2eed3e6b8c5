from hypothesis import given
from hypothesis import strategies as st

from tolka.translation.results import Doubt, Translation
from tolka.translation.trigrams import translate_by_trigrams


def through(model, *texts):
    def translate(windows):
        assert len(set(windows)) == len(windows)
        found = map(model, windows)
        return [each if isinstance(each, Translation) else Translation(each) for each in found]

    return [each.text for each in translate_by_trigrams(texts, translate)]


def g_to_h(window):
    return window.replace("g", "h")


def test_only_words_change_and_they_keep_their_case():
    text = "Gora a  noga (GORY, DROGA), 5kg GmbH: www.gora.de {gora} gora-noga."
    expected = "Hora a  noha (GORY, DROHA), 5kg GmbH: www.gora.de {gora} hora-noha."
    assert through(g_to_h, text, "", "12") == [expected, "", "12"]


def test_the_model_sees_overlapping_trigrams_that_span_no_punctuation():
    seen = []
    through(lambda window: seen.append(window) or window, "A b c d, e f. G", "a b c")
    assert seen == ["a b c", "b c d", "e f", "g"]


def test_two_trigrams_outvote_one_and_the_middle_wins_a_tie():
    model = {"a b c": "a m x", "b c d": "n y o", "c d e": "x p e"}
    assert through(model.get, "a b c d e") == ["a m x p e"]


def test_a_doubtful_or_misshapen_translation_has_no_vote():
    model = {"a b c": Translation("x x x", frozenset({Doubt.LOOP})), "b c d": "y", "c d e": "p q r"}
    assert through(model.get, "a b c d e") == ["a b p q r"]


@given(st.text("abgG ,.-1\n"))
def test_a_model_that_works_letter_by_letter_changes_nothing_else(text):
    [found] = through(g_to_h, text)
    assert found.replace("h", "g").replace("H", "G") == text
