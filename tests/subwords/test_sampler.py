import math
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tolka.errors import InputError
from tolka.subwords.lexicon import Lexicon
from tolka.subwords.sampler import Sampler, Texts, random_key
from tolka.subwords.vocabulary import Vocabulary

COUNTS = {" ": 5, "a": 9, "b": 4, "ŋ": 2, " a": 6, "ab": 7, "bŋ": 3, "ŋa": 4, " ab": 2, "abŋa": 1}
VOCABULARY = Vocabulary.of(Lexicon.from_counts(COUNTS), ["se"])
SAMPLER = Sampler(VOCABULARY, "se")
DRAWS = 40_000
KEYS = np.array([random_key(7, number) for number in range(DRAWS)])

texts = st.text("abŋ ▁é😀\0", max_size=25)


def enumerate_paths(text, weights):
    """Every segmentation, as token ids, with its weight."""
    if not text:
        return {(): 1.0}
    steps = [
        (piece, [VOCABULARY.tokens.index(piece.replace(" ", "▁"))], weight)
        for piece, weight in weights.items()
        if text.startswith(piece)
    ]
    in_bytes = [f"<0x{byte:02X}>" for byte in text[0].encode()]
    steps = steps or [(text[0], [VOCABULARY.tokens.index(byte) for byte in in_bytes], 1.0)]
    return {
        (*ids, *rest): weight * rest_weight
        for piece, ids, weight in steps
        for rest, rest_weight in enumerate_paths(text[len(piece) :], weights).items()
    }


def chances(text, power, banned=()):
    lexicon = VOCABULARY.lexicon("se")
    weights = {
        piece: math.exp(score) ** power
        for piece, score in zip(lexicon.pieces, lexicon.scores, strict=True)
        if len(piece) == 1 or piece.replace(" ", "▁") not in banned
    }
    paths = enumerate_paths(" " + text, weights)
    return {path: weight / sum(paths.values()) for path, weight in paths.items()}


def assert_frequencies(drawn, expected):
    """Pearson's statistic lies within four standard deviations of its mean."""
    seen = Counter(drawn)
    assert seen.keys() <= expected.keys()
    statistic = sum((seen[each] - DRAWS * p) ** 2 / (DRAWS * p) for each, p in expected.items())
    assert statistic < len(expected) + 4 * math.sqrt(2 * len(expected))


@pytest.mark.parametrize("power", [0.2, 0.5, 1.0])
@pytest.mark.parametrize("text", ["abŋab", "ab ab", "abéab😀"])
def test_frequencies_match_enumeration(text, power):
    drawn = SAMPLER.sample(Texts.of([text] * DRAWS), KEYS, power).to_lists()
    assert_frequencies(map(tuple, drawn), chances(text, power))


def taboo_chances(word):
    pairs = Counter()
    for first, chance in chances(word, 0.5).items():
        banned = [VOCABULARY.tokens[token] for token in first]
        for second, second_chance in chances(word, 0.5, banned).items():
            pairs[first, second] += chance * second_chance / 2
            pairs[second, first] += chance * second_chance / 2
    return pairs


@pytest.mark.parametrize(("one", "other"), [("abŋa", "b"), ("ab", "ab")])
def test_taboo_frequencies_match_enumeration_word_by_word(one, other):
    expected = Counter()
    for (left, right), chance in taboo_chances(one).items():
        for (next_left, next_right), next_chance in taboo_chances(other).items():
            expected[left + next_left, right + next_right] += chance * next_chance
    sides = SAMPLER.taboo(Texts.of([f"{one} {other}"] * DRAWS), KEYS)
    assert_frequencies(zip(*(map(tuple, side.to_lists()) for side in sides), strict=True), expected)


@given(st.lists(texts, max_size=6))
def test_every_segmentation_spells_its_text(batch):
    packed = Texts.of(batch)
    for tokens in (SAMPLER.sample(packed, KEYS[0]), *SAMPLER.taboo(packed, KEYS[0])):
        assert VOCABULARY.decode(tokens.to_lists()) == batch


@given(
    st.dictionaries(st.from_regex(r" ?[abŋ]{1,4}", fullmatch=True), st.sampled_from([1, 2, 3])),
    st.lists(texts | st.text("ab", max_size=25), max_size=20),
    st.booleans(),
)
def test_best_equals_encode_even_among_ties(costs, batch, merges):
    costs = dict.fromkeys(" abŋ", 1) | costs
    lexicon = Lexicon(tuple(costs), tuple(-float(cost) for cost in costs.values()), merges)
    vocabulary = Vocabulary.of(lexicon, ["se"])
    best = Sampler(vocabulary, "se").best(Texts.of(batch))
    assert best.to_lists() == vocabulary.encode(batch, "se")


def test_a_draw_ignores_the_rest_of_the_batch():
    batch = ["abŋab " * size + "a" for size in range(20)]
    together = SAMPLER.sample(Texts.of(batch), random_key(1, 0)).to_lists()
    alone = [SAMPLER.sample(Texts.of([text]), random_key(1, 0)).to_lists()[0] for text in batch]
    assert together == alone
    assert together != SAMPLER.sample(Texts.of(batch), random_key(1, 1)).to_lists()
    assert together != SAMPLER.sample(Texts.of(batch), random_key(2, 0)).to_lists()


def test_a_draw_is_the_same_in_another_process(tmp_path):
    VOCABULARY.save(tmp_path)
    script = (
        "import sys; from tolka.subwords.sampler import *;"
        "sampler = Sampler(Vocabulary.load(sys.argv[1]), 'se');"
        "print(sampler.sample(Texts.of(['abab ' * 20]), random_key(3, 4)).to_lists())"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    drawn = SAMPLER.sample(Texts.of(["abab " * 20]), random_key(3, 4))
    assert output.strip() == str(drawn.to_lists())


def test_a_huge_word_does_not_underflow():
    drawn = Counter(SAMPLER.sample(Texts.of(["b" + "ab" * DRAWS]), KEYS[0], 1.0).ids.tolist())
    whole = 7 / 43
    expected = whole / (whole + 9 / 43 * 4 / 43)
    assert drawn[VOCABULARY.tokens.index("ab")] / DRAWS == pytest.approx(expected, abs=0.01)


def test_merges_cannot_be_sampled():
    vocabulary = Vocabulary.of(Lexicon(("a",), (0.0,), merges=True), ["se"])
    with pytest.raises(InputError, match="BPE"):
        Sampler(vocabulary, "se").sample(Texts.of(["a"]), KEYS[0])


def test_a_lexicon_of_a_pretrained_models_size_is_cut_as_sentencepiece_cuts_it():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdeěłž"), random.integers(2, 9))) for _ in range(12_000)]
    counts = dict.fromkeys(" abcdeěłž", 1) | {word: 1 + len(word) for word in words}
    vocabulary = Vocabulary.of(Lexicon.from_counts(counts), ["hsb"])
    found = Sampler(vocabulary, "hsb").best(Texts.of(words)).to_lists()
    assert found == vocabulary.encode(words, "hsb")
