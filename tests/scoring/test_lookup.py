import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz import fuzz, process

from tolka.scoring.lookup import closest

TEXTS = st.lists(st.text("abŋİ ", max_size=30), min_size=1, max_size=8)


@given(TEXTS, TEXTS)
def test_the_likeness_is_the_entrys_and_an_exact_match_is_always_found(queries, entries):
    queries = queries + entries[-1:]
    places, likeness = closest(queries, entries)
    expected = [fuzz.ratio(q, entries[place]) for q, place in zip(queries, places, strict=True)]
    np.testing.assert_allclose(likeness, expected, rtol=1e-6)
    assert likeness[-1] == 100


def test_close_matches_are_found_as_by_comparing_all_with_all(shared_lines):
    entries = shared_lines("wmt20-de-hsb/train.de")[:3000]
    queries = [" ".join(line.split()[2:]) + " Und so." for line in entries[::5]]
    best = process.cdist(queries, entries, scorer=fuzz.ratio).max(1)
    _, likeness = closest(queries, entries)
    assert np.mean((likeness == best)[best >= 70]) > 0.97
