import json
import tracemalloc
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tolka.errors import InputError
from tolka.scoring.evaluation import Evaluation, evaluate
from tolka.scoring.metrics import chrf, score
from tolka.scoring.notes import bleu_notes, unicode_notes

SOURCES = [f"Zeile {number} von vielen anderen" for number in range(80)]
REFERENCES = [f"linka {number} z mnohich druhich" for number in range(80)]


def ngrams(text, order):
    return Counter(text[i : i + order] for i in range(len(text) - order + 1))


@given(st.lists(st.tuples(*[st.text("abŋ", min_size=6, max_size=15)] * 2), min_size=1, max_size=4))
def test_chrf_follows_its_formula(pairs):
    precision = recall = 0
    for order in range(1, 7):
        counts = [(ngrams(ours, order), ngrams(theirs, order)) for ours, theirs in pairs]
        shared = sum((ours & theirs).total() for ours, theirs in counts)
        precision += shared / sum(ours.total() for ours, _ in counts) / 6
        recall += shared / sum(theirs.total() for _, theirs in counts) / 6
    expected = 500 * precision * recall / (4 * precision + recall) if precision else 0
    assert chrf(*zip(*pairs, strict=True)) == pytest.approx(expected)


@pytest.mark.parametrize("metric", [chrf, score])
@pytest.mark.parametrize(("ours", "theirs"), [(2, 3), (3, 2), (0, 0)])
def test_metrics_refuse_unequal_or_empty_lists(metric, ours, theirs):
    with pytest.raises(InputError):
        metric(REFERENCES[:ours], REFERENCES[:theirs])


def test_memory_does_not_grow_with_the_n_grams_of_a_set():
    def peak(copies):
        tracemalloc.start()
        chrf(SOURCES * copies, REFERENCES * copies)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(16) < peak(4) + 400_000


def test_an_evaluation_scores_copying_and_survives_json():
    result = evaluate("news", "test", "de", "hsb", SOURCES, REFERENCES, REFERENCES)
    assert result.scores.chrf.score == 100
    assert result.copy == score(SOURCES, REFERENCES)
    assert not result.notes
    result = replace(result, memory=result.copy)
    assert Evaluation.from_dict(json.loads(json.dumps(result.to_dict()))) == result


def test_a_model_that_only_copies_is_called_out():
    *_, note = evaluate("news", "test", "de", "hsb", SOURCES, SOURCES, REFERENCES).notes
    assert "no better than copying" in note


@pytest.mark.parametrize(
    ("translations", "references", "noted"),
    [
        (["č", "č"], ["č", "c"], False),
        (["c\u030c", "c"], ["c\u030c", "c\u030c"], False),
        (["c", "c"], ["c\u030c", "c"], False),
        (["č", "č"], ["c\u030c", "c"], True),
        (["č", "č"], ["č", "c\u030c"], True),
        (["c\u030c", "c"], ["č", "č"], True),
    ],
)
def test_unicode_forms_are_noted_only_where_they_can_cost(translations, references, noted):
    assert bool(unicode_notes(translations, references)) == noted


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        ("ntrex/test.en", None),
        ("ntrex/test.de", None),
        ("ntrex/test.fi", "long words"),
        ("wmt20-en-iu/test.iu", "long words"),
        ("ntrex/test.et", "many forms"),
    ],
)
def test_bleu_is_doubted_for_languages_with_many_forms(shared_lines, file, reason):
    notes = bleu_notes(shared_lines(file), 30, None)
    assert [reason in note for note in notes] == [True] * bool(reason)


def test_bleu_is_doubted_when_it_is_low_or_finds_no_words():
    assert "below 10" in bleu_notes(["a b c"], 4, None)[0]
    assert "spaces" in bleu_notes(["今天天气很好。"], 30, None)[0]
    assert not bleu_notes(["今天天气很好。"], 30, "char")
