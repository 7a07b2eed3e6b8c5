import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tolka.tasks.copying import swap_copied
from tolka.translation.protection import spans

SOURCE = "Gestern traf Jurij Šołta 1998 den Bürgermeister."
TARGET = "Lěta 1998 zetka Šołta Jurij wjesnjanostu."


def swapped_words(key):
    source, target = swap_copied(SOURCE, TARGET, key)
    read = re.fullmatch(r"Gestern traf (\S+) (\S+) (\S+) den Bürgermeister\.", source).groups()
    assert target == "Lěta {2} zetka {1} {0} wjesnjanostu.".format(*read)
    return [new for new, old in zip(read, ["Jurij", "Šołta", "1998"], strict=True) if new != old]


def test_each_word_is_swapped_for_the_same_text_wherever_it_stands():
    swaps = [swapped_words(key) for key in range(600)]
    assert swaps == [swapped_words(key) for key in range(600)]
    assert {len(words) for words in swaps} == {1, 2, 3}
    assert ["{1}", "{2}", "{3}"] in swaps
    words = [word for words in swaps for word in words]
    names = [word for word in words if word.isalpha()]
    assert len(set(names)) > 0.95 * len(names) > 200
    assert all(name.istitle() for name in names)
    assert {"%s", "57", "{9}"} <= set(words)


def test_placeholders_are_of_the_forms_that_a_translator_protects():
    words = {word for key in range(600) for word in swapped_words(key) if not word.isalnum()}
    assert all(spans(word) == [(0, len(word))] for word in words)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("Er wohnt in Radibor.", "Bydli w Radiborje."),
        ("Maria und Maria", "Maria a Maria"),
        ("so 2 Jahre, 25 Tage", "so 2 lěće, 25 dnjow"),
        ("10.000 oder 100 000", "10.000 abo 100 000"),
        ("am 1.2.2020 in Sachsen-Anhalt", "dnja 1.2.2020 w Sachsen-Anhalt"),
        ("Yle.fi ja NRK:n", "Yle.fi ja NRK:n"),
        ("", ""),
    ],
)
def test_what_is_not_plainly_copied_stays(source, target):
    assert swap_copied(source, target, 1) == (source, target)


@given(st.text(), st.text(), st.integers(0, 2**64 - 1))
def test_any_text_around_a_name_survives(before, after, key):
    text = f"{before} Qwxyz {after}"
    source, target = swap_copied(text, text, key)
    assert source == target
    assert len(source.split()) == len(text.split())
