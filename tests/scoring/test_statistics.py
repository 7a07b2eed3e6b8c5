"""Against sacreBLEU's own classes, line by line and resample by resample."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

from tolka.scoring.metrics import score_each
from tolka.scoring.statistics import METRICS, count

LINE = st.lists(st.sampled_from([*"aab ŋ.,(1-\t\u2028", "A ", " a ", "𐐀"]), max_size=25).map(
    "".join
)


def peers():
    return dict(zip(METRICS, [BLEU(), CHRF(), CHRF(word_order=2), TER()], strict=True))


@given(st.lists(st.tuples(*[LINE] * 4), min_size=1, max_size=4), st.integers(1, 3))
def test_counts_and_scores_equal_sacrebleus(rows, split):
    texts = [list(text) for text in zip(*rows, strict=True)]
    references, systems = texts[:split], texts[split:]
    ours = count(systems, references, METRICS)
    for name, peer in peers().items():
        theirs = [peer._extract_corpus_statistics(system, references) for system in systems]
        assert ours[name].counts.tolist() == theirs
        expected = [peer.corpus_score(system, references).score for system in systems]
        assert ours[name].scores() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("written", "wanted", "words"),
    [(12, 12, 4), (30, 26, 3), (70, 60, 90), (2, 130, 9), (130, 6, 9), (25, 70, 40)],
)
def test_ter_keeps_sacrebleus_band_and_limits(written, wanted, words):
    dice = random.Random(written)
    system, reference = (
        [" ".join(str(dice.randrange(words)) for _ in range(length)) for _ in range(3)]
        for length in (written, wanted)
    )
    # A far shift of a long phrase leaves the band.
    tokens = reference[0].split()
    system[0] = " ".join([*tokens[wanted // 2 :], *tokens[: wanted // 2]][:written])
    theirs = TER()._extract_corpus_statistics(system, [reference])
    assert count([system], [reference], ["TER"])["TER"].counts[0].tolist() == theirs


@pytest.mark.parametrize(("test", "kind"), [("bootstrap", "bs"), ("randomisation", "ar")])
def test_intervals_and_p_values_equal_sacrebleus(test, kind):
    dice = random.Random(1)
    words = ["dom", "knihu", "je", "wulki,", "a", "my", "čitamy", "dźeń."]
    reference = [" ".join(dice.choices(words, k=dice.randint(3, 8))) for _ in range(131)]
    systems = [
        [" ".join(w for w in line.split() if dice.random() > loss) for line in reference]
        for loss in (0.2, 0.22)
    ]
    named = [(str(index), system) for index, system in enumerate(systems)]
    signatures, theirs = PairedTest(named, peers(), [reference], kind)()
    ours = score_each(systems, [reference], metrics=METRICS, test=test)
    for name, (label, signature) in zip(METRICS, signatures.items(), strict=True):
        values, expected = [scores[name] for scores in ours], theirs[label]
        assert [value.p for value in values] == [result.p_value for result in expected]
        assert 0.01 < values[1].p < 0.99
        if kind == "bs":
            assert values[0].signature == str(signature)
            intervals = [(result.mean, result.ci) for result in expected]
            np.testing.assert_allclose([(v.mean, v.ci) for v in values], intervals, rtol=1e-9)


@pytest.mark.parametrize("test", ["bootstrap", "randomisation"])
@pytest.mark.parametrize("changed", [0, 1])
def test_no_difference_or_one_line_of_it_is_not_significant(test, changed):
    reference = [f"to je linka {number} z mnohich" for number in range(40)]
    system = ["ničo"] * changed + reference[changed:]
    _, scores = score_each([reference, system], [reference], test=test)
    assert not any(value.is_significant for _, value in scores)
