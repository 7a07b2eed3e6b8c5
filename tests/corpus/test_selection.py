import random

import polars as pl
import pytest

from tolka.corpus.selection import closest, is_foreign
from tolka.corpus.storage import write_corpus

FARM = ["kruwa", "konje", "wowca", "polo", "traktor", "žito", "hródź", "mloko", "syno", "bur"]
LAW = ["zakoń", "paragraf", "sudnistwo", "wotrězk", "prawo", "skóržba", "rozsud", "swědk"]


def sentences(words, count, seed):
    draw = random.Random(seed)
    return [" ".join(draw.choices(words, k=draw.randint(7, 12))) for _ in range(count)]


def stored(folder, **texts):
    rows = pl.DataFrame(texts).with_columns(file=pl.lit("a"), line=pl.int_range(pl.len()))
    return write_corpus(folder, list(texts), [(rows, None)])


def test_text_on_the_subject_comes_first_and_text_that_is_known_last(tmp_path):
    known, farm, law = sentences(FARM, 100, 1), sentences(FARM, 50, 2), sentences(LAW, 200, 3)
    texts = [*law[:100], known[0].upper(), *farm, *law[100:]]
    corpus = stored(tmp_path / "mono", hsb=texts)
    reference = stored(tmp_path / "pairs", de=sentences(LAW, 100, 4), hsb=known)

    best = closest(corpus, reference, 50, tmp_path / "best")
    assert sorted(best.texts("hsb")) == sorted(farm)
    assert [texts[line] for line in best.scan().collect()["line"]] == best.texts("hsb")

    whole = closest(corpus, reference, 1000, tmp_path / "whole").texts("hsb")
    assert whole[:50] == best.texts("hsb")
    assert whole[-1] == known[0].upper()
    assert sorted(whole) == sorted(texts)


def test_one_row_is_enough_on_either_side(tmp_path):
    corpus, reference = (stored(tmp_path / word, hsb=[word]) for word in FARM[:2])
    assert closest(corpus, reference, 5, tmp_path / "best").texts("hsb") == FARM[:1]


@pytest.mark.parametrize(
    ("real", "same", "others"),
    [
        ("wmt20-de-hsb/dev.hsb", "wmt22-dsb-hsb/test.hsb", ["ntrex/test.de", "news-de-cs/dev.cs"]),
        ("multi30k-de-cs/dev.de", "ntrex/test.de", ["ntrex/test.en"]),
        ("giella-fi-sme/dev.fi", "ntrex/test.fi", ["giella-fi-sme/dev.sme"]),
    ],
)
def test_another_language_is_foreign_and_another_subject_is_not(
    tmp_path, shared_lines, real, same, others
):
    reference, *texts = (
        stored(tmp_path / name, hsb=shared_lines(name)) for name in (real, same, *others)
    )
    assert [is_foreign(text, reference, "hsb") for text in texts] == [False] + [True] * len(others)
