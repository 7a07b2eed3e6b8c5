import random
from collections import Counter

import polars as pl
import pytest

from tolka.corpus.matching.counts import count
from tolka.corpus.matching.ngrams import match
from tolka.corpus.matching.settings import Matching
from tolka.corpus.storage import write_corpus
from tolka.errors import InputError

SOUND_CHANGES = str.maketrans({"g": "h", "ś": "ć"})
NO_COGNATES = {"gaž": "nimo", "teke": "su"}


def stored(folder, language, lines):
    rows = pl.DataFrame({language: lines, "file": "text", "line": range(len(lines))})
    return write_corpus(folder / language, [language], [(rows, None)])


def matched(folder, ours, theirs, **settings):
    a, b = stored(folder, "dsb", ours), stored(folder, "hsb", theirs)
    return match(a, b, ("dsb", "hsb"), Matching(**settings), folder / "pairs").scan().collect()


def translated(text):
    return " ".join(NO_COGNATES.get(word, word.translate(SOUND_CHANGES)) for word in text.split())


@pytest.fixture(scope="module")
def sides():
    """Different sentences from one Markov chain, in two made-up languages."""
    dice = random.Random(0)
    syllables = [c + v for c in "gśptkmlr" for v in "aeiou"]
    words = sorted({"".join(dice.choices(syllables, k=dice.randint(2, 4))) for _ in range(150)})
    words += NO_COGNATES
    following = {word: dice.sample(words, 8) for word in words}
    lines = []
    for _ in range(3000):
        line = [dice.choice(words)]
        while len(line) < 7:
            line.append(dice.choice(following[line[-1]]))
        lines.append(" ".join(line))
    return lines[::2], [*map(translated, lines[1::2])]


def test_ngrams_are_counted_within_phrases_of_distinct_lines(tmp_path):
    corpus = stored(tmp_path, "dsb", ["A b a b, a 7 b", "b a", "b a", "x" * 41 + " a"])
    counts = count(corpus, "dsb", Matching())
    found = Counter()
    for ngrams in counts.ngrams:
        found.update({" ".join(counts.words[ids]): times for *ids, times in ngrams.rows()})
    assert found == {"a": 5, "b": 4, "a b": 2, "b a": 2, "a b a": 1, "b a b": 1}


def test_cognates_and_words_that_only_share_their_contexts_are_found(tmp_path, sides):
    pairs = matched(tmp_path, *sides)
    found = dict(pairs.select("dsb", "hsb").rows())
    assert NO_COGNATES.items() <= found.items()
    assert sum(translated(ours) == theirs for ours, theirs in found.items()) > 0.99 * len(found)
    lengths = Counter(len(ours.split()) for ours in found)
    assert lengths[1] > 140
    assert min(lengths[2], lengths[3]) > 900
    assert pairs.equals(matched(tmp_path, *sides))


def test_weights_follow_the_rarer_sides_count(tmp_path, sides):
    ours, theirs = (Counter(" ".join(set(lines)).split()) for lines in sides)
    pairs = matched(tmp_path, *sides, weighting=1)
    assert pairs["weight"].mean() == pytest.approx(1)
    words = pairs.filter(~pl.col("dsb").str.contains(" ")).select("dsb", "hsb", "weight").rows()
    units = [weight / min(ours[a], theirs[b]) for a, b, weight in words]
    assert units == pytest.approx([units[0]] * len(units))


@pytest.mark.parametrize(
    ("theirs", "said"),
    [(["ᐃᓄᒃ ᓄᓇ"], "one script"), (["gora"], "one script"), (["1 2"], "no words")],
)
def test_text_with_nothing_to_match_is_refused(tmp_path, theirs, said):
    with pytest.raises(InputError, match=said):
        matched(tmp_path, ["gora noga"], theirs)


def test_real_sorbian_matches_occur_in_real_translations(tmp_path, shared_lines):
    ours, theirs = (shared_lines(f"wmt22-dsb-hsb/train.{code}") for code in ("dsb", "hsb"))
    pairs = matched(tmp_path, ours[:4000], theirs[4000:8000], words=4000)
    found = dict(pairs.select("dsb", "hsb").rows())
    right = [
        found[word] in translation.lower()
        for line, translation in zip(ours[8000:9000], theirs[8000:9000], strict=True)
        for word in line.lower().split()
        if found.get(word, word) != word
    ]
    assert len(right) > 2000
    assert sum(right) > 0.7 * len(right)
