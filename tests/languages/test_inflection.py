import pytest

from tolka.languages.inflection import Likeness, likeness


@pytest.mark.parametrize(
    ("language", "lemma", "forms", "others"),
    [
        ("de", "Haus", "Hauses Häusern HAUS", "Haut Hausmeister"),
        ("de", "Tor", "Tore Toren", "Torte"),
        ("de", "sicher", "sicheren", "sich"),
        ("en", "city", "cities", "cite citizen"),
        ("fi", "kauppa", "kaupan kaupassa kauppaan", "kaupunki"),
        ("fi", "hallitus", "hallituksen hallitusta", "hallita"),
        ("fi", "saamelainen", "saamelaisille", "saamelaiskäräjät"),
        ("hsb", "šula", "šuli šulu", "sula šulerjo"),
        ("hsb", "kompjuter", "kompjuterom kompjuterach", "komponist"),
        ("se", "giella", "giela gielain", "gielddas"),
        ("de", "EU", "EU", "Eule"),
    ],
)
def test_forms_of_a_word_are_told_from_other_words(language, lemma, forms, others):
    assert {likeness(word, lemma, language) for word in forms.split()} == {Likeness.SURE}
    assert Likeness.SURE not in {likeness(word, lemma, language) for word in others.split()}


@pytest.mark.parametrize(
    ("language", "lemma", "word"),
    [("se", "sámediggi", "sámedikkis"), ("iu-Latn", "ilinniarvik", "ilinniarvingmut")],
)
def test_a_changed_stem_is_at_least_possible(language, lemma, word):
    assert likeness(word, lemma, language) >= Likeness.POSSIBLE
