import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tolka.corpus.shards import Shards, shards
from tolka.corpus.storage import write_corpus

ROWS = 1200


@pytest.fixture
def work(tmp_path):
    texts = [f"row {number:04}" for number in range(ROWS)]
    rows = pl.DataFrame({"de": texts, "cs": "-", "file": "a", "line": range(1, ROWS + 1)})
    corpus = write_corpus(tmp_path / "in", ["de", "cs"], [(rows.with_columns(weight=2), None)])
    (tmp_path / "shards").mkdir()
    return Shards(corpus, "de", tmp_path / "shards")


class Shouter:
    """Takes a hundredth of a second for a row, by its own clock, and doubts every tenth."""

    def __init__(self, dies_at=None):
        self.rows, self.dies_at = [], dies_at

    def __call__(self, rows, start):
        if start == self.dies_at:
            raise KeyboardInterrupt
        self.rows += range(start, start + len(rows))
        return [(text.upper(), "loop" if text.endswith("0") else None) for text in rows["text"]]

    def now(self):
        return len(self.rows) / 100


@given(st.integers(0, 30_000), st.integers(0, 30_000))
def test_shards_tile_the_rows_and_more_rows_change_only_the_last(rows, more):
    found = list(shards(rows))
    assert [row for shard in found for row in shard] == list(range(rows))
    assert set(found[:-1]) <= set(shards(rows + more))


@pytest.mark.parametrize("overlap", [False, True])
def test_each_row_gets_its_own_translation_or_is_set_aside(work, tmp_path, overlap):
    assert work.make_all(ROWS, Shouter(), overlap=overlap).rows == ROWS
    corpus = work.paired(ROWS, "de", "hsb", tmp_path / "out")
    assert corpus.scan().select("de", "hsb", "line", "weight").collect().rows() == [
        (f"row {n:04}", f"ROW {n:04}", n + 1, 2) for n in range(ROWS) if n % 10
    ]
    rejected = corpus.rejected().select("line", "reason").collect().rows()
    assert rejected == [(n + 1, "loop") for n in range(0, ROWS, 10)]


@pytest.mark.parametrize(("seconds", "rows"), [(0.01, 128), (7.005, 700), (99, ROWS)])
def test_time_becomes_rows_even_if_the_run_is_killed(work, monkeypatch, seconds, rows):
    translate = Shouter(dies_at=256)
    monkeypatch.setattr("time.monotonic", translate.now)
    try:
        work.make_all(ROWS, translate, seconds)
    except KeyboardInterrupt:
        translate.dies_at = None
    assert work.make_all(ROWS, translate, seconds).rows == rows
    assert translate.rows == list(range(rows))


def test_a_shard_that_was_made_alone_is_not_made_again(work):
    translate = Shouter()
    work.make(range(256, 512), translate)
    work.make_all(ROWS, translate)
    assert sorted(translate.rows) == list(range(ROWS))
