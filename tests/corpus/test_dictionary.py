import random
from collections import defaultdict
from math import exp

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tolka.corpus.dictionary import Dictionary
from tolka.corpus.links import links
from tolka.scoring.metrics import chrf

NOUNS = {"kruwa": "Kuh", "wowca": "Schaf", "zahroda": "Garten", "hospodar": "Bauer", "pos": "Hund"}
OTHERS = {"widźi": "sieht", "pyta": "sucht", "dźensa": "heute", "rady": "gern", "tam": "dort"}


def pairs():
    """German has an article before each noun, and its words in another order."""
    dice = random.Random(1)
    for _ in range(300):
        words = dice.sample([*NOUNS, *OTHERS], 4)
        german = [f"die {NOUNS[w]}" if w in NOUNS else OTHERS[w] for w in words]
        yield " ".join(words), " ".join([german[1], german[0], *german[2:]])


def test_words_are_translated_in_their_place_and_the_rest_is_kept():
    [(text, is_known)] = Dictionary.learn(pairs()).translate(["Dźensa, 3. pyta Hanka (tam)!"], 1)
    assert (text, is_known) == ("Heute, 3. sucht Hanka (dort)!", True)


def test_an_unseen_form_is_found_by_its_stem_and_an_unknown_word_counts():
    found = Dictionary({"zahroda": {"Garten": 1}}).translate(["zahrodźe", "zahnać zajac"], 1)
    assert found == [("Garten", True), ("zahnać zajac", False)]


def test_the_parts_of_a_compound_give_it_once():
    compound = {"die Kinderstube": 1}
    dictionary = Dictionary({"dźěćaca": compound, "stwa": compound})
    assert dictionary.translate(["dźěćaca stwa."], 1) == [("die Kinderstube.", True)]


def test_alternatives_are_drawn_by_the_seed_and_their_squared_counts():
    dictionary = Dictionary({"a": {"x": 2, "y": 1}})
    drawn = [text for text, _ in dictionary.translate(["a"] * 2000, 5)]
    assert 0.77 < drawn.count("x") / 2000 < 0.83
    assert [text for text, _ in dictionary.translate(["a"] * 2000, 5)] == drawn


@given(st.lists(st.tuples(st.text(max_size=20), st.text(max_size=20)), max_size=5), st.text())
def test_any_text_keeps_its_digits(rows, text):
    [(found, _)] = Dictionary.learn(rows).translate([text], 1)
    assert [*filter(str.isdigit, found)] == [*filter(str.isdigit, text)]


def textbook_posteriors(given_side, made_side):
    chance, alone = defaultdict(lambda: 1.0), defaultdict(lambda: 1.0)
    for _ in range(5):
        counts, totals, lone, found = defaultdict(float), defaultdict(float), defaultdict(float), []
        for left, right in zip(given_side, made_side, strict=True):
            found.append(table := np.zeros((len(left), len(right))))
            for j, b in enumerate(right):
                at = (j + 0.5) / len(right)
                near = [exp(-3 * abs((i + 0.5) / len(left) - at)) for i in range(len(left))]
                joint = [
                    0.9 * n / sum(near) * chance[a, b] for a, n in zip(left, near, strict=True)
                ]
                total = sum(joint) + 0.1 * alone[b]
                lone[b] += 0.1 * alone[b] / total
                for i, a in enumerate(left):
                    table[i, j] = joint[i] / total
                    counts[a, b] += table[i, j]
                    totals[a] += table[i, j]
        chance = {(a, b): count / (totals[a] + 0.5) for (a, b), count in counts.items()}
        alone = {b: count / sum(lone.values()) for b, count in lone.items()}
    return found


def test_links_equal_the_textbook_loops():
    left, right = zip(*((a.split(), b.split()) for a, b in list(pairs())[:20]), strict=True)
    both = textbook_posteriors(left, right), textbook_posteriors(right, left)
    for found, forward, backward in zip(links(left, right), *both, strict=True):
        np.testing.assert_allclose(found, (forward + backward.T) / 2)


def test_real_text_comes_far_closer_than_a_copy(shared_lines):
    train = zip(
        *(shared_lines(f"wmt20-de-hsb/train.{c}")[:3000] for c in ("hsb", "de")), strict=True
    )
    sources, references = (shared_lines(f"wmt20-de-hsb/dev.{c}")[:300] for c in ("hsb", "de"))
    found = [text for text, _ in Dictionary.learn(train).translate(sources, 1)]
    assert chrf(found, references) > chrf(sources, references) + 20
