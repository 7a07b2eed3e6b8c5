import itertools
import random
import re
import string

import polars as pl
import pytest

from tolka.corpus import storage
from tolka.corpus.leaks import LEAK, held_out_keys, leaked, remove_leaks
from tolka.corpus.splits import NEAR_DUPLICATE, join, rest, sample, split
from tolka.errors import InputError
from tolka.languages.orthography import Orthography


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Gives a new folder at each call. Corpora have many parts, so that streaming is tested."""
    monkeypatch.setattr(storage, "PART_ROWS", 128)
    numbers = itertools.count()
    return lambda: tmp_path / str(next(numbers))


@pytest.fixture
def corpus(folder):
    def make(document=None, **texts):
        rows = pl.DataFrame(texts).with_row_index("line", 1)
        rows = rows.with_columns(file=pl.lit("f"), document=document and pl.Series(document))
        return storage.write_corpus(folder(), list(texts), [(rows, None)])

    return make


def sentences(count, seed=0):
    draw = random.Random(seed)
    words = ("".join(draw.choices(string.ascii_lowercase, k=5)) for _ in itertools.count())
    return [" ".join(itertools.islice(words, 8)) for _ in range(count)]


def lines(rows):
    return rows.collect()["line"].to_list()


def test_leaks_leave_every_source(corpus, folder):
    test = corpus(de=["Guten Tag!"], hsb=["Dobry dźeń!"])
    sources = [
        corpus(de=["guten tag", "Hallo"], hsb=["Witaj", "Halo"]),
        corpus(dsb=["Dobry źeń", "Halo"], hsb=["DOBRY DŹEŃ.", "Halo"]),
        corpus(hsb=["Dobry  dz\u0301eń", "Halo"]),
        corpus(de=["Dobry dźeń", "Hallo"], cs=["Dobrý den", "Ahoj"]),
    ]
    for source in sources:
        kept = remove_leaks(source, [test], folder())
        assert lines(kept.scan()) == [2]
        assert kept.rejected().select("line", "reason").collect().rows() == [(1, LEAK)]


@pytest.mark.parametrize(
    "forms", list(itertools.permutations(["ráđi", "ráði", "rÃ¡Ä‘i", "rádji"], 2))
)
def test_mending_hides_no_leak(corpus, folder, forms):
    own = {"sme": Orthography(substitutes={"dj": "đ"})}
    kept = remove_leaks(corpus(se=[forms[0], "ruða"]), [corpus(se=[forms[1]])], folder(), own)
    assert kept.texts("se") == ["ruða"]


def test_a_held_out_sentence_is_found_in_a_paragraph_and_the_other_way_round(corpus):
    one, two, three, other = (f"{text}." for text in sentences(4))
    dated = f"Dnja 3. {two}"
    test = corpus(hsb=[one, dated, f"Haj. {three} Dźak."])
    train = [f"{other} {one}", f"„{other}“ {dated} Ně!", three, f"Haj. {other} Dźak.", one[6:]]
    found = leaked(pl.DataFrame({"hsb": train}), held_out_keys([test]))
    assert found.to_list() == [True, True, True, False, False]


def test_trivial_held_out_lines_take_no_other_rows_with_them(corpus):
    test = corpus(de=["1.", "", "2019", "…"], hsb=["Prěni", "Druhi", "2019", ""])
    train = [
        ("1.", "Jedyn"),
        ("", "Tři"),
        ("2019", "Lěto"),
        ("-", ""),
        ("2019.", "2019"),
        ("x", "prěni"),
    ]
    frame = pl.DataFrame(train, schema=["de", "hsb"], orient="row")
    assert leaked(frame, held_out_keys([test])).to_list() == [False] * 4 + [True] * 2
    assert not leaked(frame, held_out_keys([])).any()


def test_real_leaks_across_pairs_agree_with_plain_python(
    shared_lines, corpus, tmp_path, monkeypatch
):
    monkeypatch.undo()
    train, test = shared_lines("wmt22-dsb-hsb/train.hsb"), shared_lines("wmt20-de-hsb/test.hsb")

    def plain(text):
        return "".join(filter(str.isalnum, text.casefold()))

    def keys(text):
        parts = map(plain, re.split(r"""[.!?]["'„“”»«)]*\s""", text))
        return {plain(text), *(part for part in parts if len(part) >= 30)}

    held_out = set().union(*map(keys, test))
    expected = [number for number, text in enumerate(train, 1) if keys(text) & held_out]
    kept = remove_leaks(corpus(hsb=train), [corpus(hsb=test)], tmp_path / "kept")
    assert len(expected) > 700
    assert lines(kept.rejected()) == expected


def test_a_split_is_seeded_and_loses_nothing(corpus, folder):
    whole = corpus(de=sentences(500), hsb=sentences(500, 1))
    held, again, other = (split(whole, 50, seed, folder()) for seed in (1, 1, 2))
    assert len(held) == 50
    assert lines(held.scan()) == lines(again.scan()) != lines(other.scan())
    kept = rest(whole, held, folder())
    assert sorted(lines(held.scan()) + lines(kept.scan())) == lines(whole.scan())
    assert not lines(kept.rejected())


def test_a_split_prefers_rows_that_have_words_and_no_near_duplicate(corpus, folder):
    texts = sentences(300) + [f"See page {n}" for n in range(50)] + [f"{n}." for n in range(50)]
    assert max(lines(split(corpus(de=texts), 60, 0, folder()).scan())) <= 300


def test_a_split_goes_by_document_and_sets_near_duplicates_aside(corpus, folder):
    texts = sentences(600)
    texts[::20] = [f"This report was written for the board by {text[:5]}" for text in texts[::20]]
    texts[1::20] = ["Contents"] * 30
    whole = corpus(de=texts, hsb=sentences(600, 1), document=[f"d{n // 20}" for n in range(600)])
    held = split(whole, 60, 0, folder())
    kept = rest(whole, held, folder())
    assert held.scan().collect()["document"].value_counts()["count"].to_list() == [20] * 3
    reasons = kept.rejected().collect()["reason"].value_counts()
    assert dict(reasons.rows()) == {NEAR_DUPLICATE: 27, LEAK: 27}
    assert len(kept) == 600 - 60 - 54


@pytest.mark.parametrize(("size", "held"), [(400, 30), (200, 30), (50, 50)])
def test_large_documents(corpus, folder, size, held):
    whole = corpus(de=sentences(400), document=[f"d{n // size}" for n in range(400)])
    assert len(split(whole, 30, 0, folder())) == held


def test_a_corpus_from_one_template_is_still_left_to_train_on(corpus, folder, caplog):
    whole = corpus(de=[f"Satz {n}" for n in range(300)], hsb=[f"Sada {n}" for n in range(300)])
    assert len(rest(whole, split(whole, 30, 0, folder()), folder())) == 270
    assert "near-duplicate" in caplog.text


def test_a_split_must_leave_something(corpus, folder):
    with pytest.raises(InputError, match="5 rows of 5"):
        split(corpus(de=sentences(5)), 5, 0, folder())


def test_samples_are_nested_and_in_order(corpus, folder):
    whole = corpus(de=sentences(400))
    small, large, everything = (lines(sample(whole, n, 3, folder()).scan()) for n in (20, 200, 999))
    assert (len(small), len(large), len(everything)) == (20, 200, 400)
    assert set(small) < set(large)
    assert large == sorted(large)


def test_join_matches_columns_by_language(corpus, folder):
    joined = join([corpus(de=["a"], hsb=["b"]), corpus(hsb=["d"], de=["c"])], folder())
    assert joined.texts("de") == ["a", "c"]
    with pytest.raises(InputError, match="de, hsb with one in de"):
        join([joined, corpus(de=["a"])], folder())
