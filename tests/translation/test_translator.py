import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import ctranslate2
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tolka.bundle.folder import Bundle
from tolka.decoding.settings import Decoding
from tolka.errors import InputError
from tolka.pipeline import packaging
from tolka.pipeline.packaging import package_ensemble
from tolka.subwords.learning import VocabularySettings, learn_vocabulary
from tolka.translation.direction import Direction
from tolka.translation.route import LONGEST_SENTENCE
from tolka.translation.translator import Translator

TEXTS = ["Das Haus steht.", "Die Straße"]


@pytest.fixture(scope="module")
def translator(model):
    return Translator(model, beam=2)


@given(
    st.lists(st.text(st.characters(exclude_characters="\n"), max_size=20), max_size=4),
    st.booleans(),
)
@example(["a\ud800b", "1\r2\x0b\x85\u2028", "\0", "<s> </s> <to:hsb> ▁", "\u200b", "ʹ"], False)
def test_n_lines_in_are_n_lines_out_for_any_reader(translator, texts, lines):
    output = "".join(f"{text}\n" for text in translator.translate(texts, lines=lines))
    assert len(output.encode().decode().splitlines()) == len(texts)


def test_languages_may_be_spelt_any_way_or_left_out(make_model):
    translator = Translator(make_model([("de", "hsb"), ("de", "se")]))
    expected = translator.translate(TEXTS, "de", "se")
    assert translator.translate(TEXTS, "deu", "sme_Latn") == expected
    assert translator.translate(TEXTS, target="se-NO") == expected
    for source, target in (None, None), ("hsb", "de"), ("de", "fi"), ("no such", None):
        with pytest.raises(InputError, match="de to hsb, de to se"):
            translator.translate([], source, target)


def test_a_bare_string_or_a_bad_beam_is_refused(model, translator):
    with pytest.raises(TypeError, match="list"):
        translator.translate("Haus")
    with pytest.raises(TypeError, match="Item 2 is NoneType"):
        translator.translate(["Haus", None])
    with pytest.raises(InputError, match="beam is 0"):
        Translator(model, beam=0)


def test_warnings_count_lines_across_chunks_and_hold_no_text(translator, caplog):
    list(translator.stream([["", ""], ["Geheim 918273645"]]))
    assert "Check line 3: the translation lacks a number" in caplog.text
    assert "Geheim" not in caplog.text


def test_a_moved_folder_and_a_run_folder_translate_alike(model, translator, tmp_path):
    moved = shutil.copytree(model, tmp_path / "ein Modell ŋ")
    for path in moved, str(model.parent):
        assert Translator(path, beam=2).translate(TEXTS) == translator.translate(TEXTS)


@pytest.mark.parametrize("name", ["model.json", "vocabulary.json", "engine/model.bin"])
def test_a_damaged_folder_is_named(model, tmp_path, name):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    with pytest.raises(InputError, match=r"copy.*damaged"):
        Translator(copy)


def test_a_missing_or_newer_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        Translator(tmp_path / "none")
    (tmp_path / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        Translator(tmp_path)


def test_an_ensemble_folder_is_its_list_of_models(model, make_model, tmp_path):
    models = [model, make_model([("de", "hsb"), ("hsb", "de")], seed=1)]
    ensemble = Translator(package_ensemble(models, tmp_path).folder)
    assert ensemble.directions == [("de", "hsb")]
    assert ensemble.translate(TEXTS) == Translator(models).translate(TEXTS)
    assert ensemble.translate(TEXTS) != Translator(model).translate(TEXTS)


def test_an_ensemble_needs_one_vocabulary_and_a_direction(model, make_model):
    other = learn_vocabulary({"de": TEXTS}, VocabularySettings("characters"), ["hsb"])
    with pytest.raises(InputError, match="different vocabularies"):
        Translator([model, make_model(vocabulary=other)])
    with pytest.raises(InputError, match="share no direction"):
        Translator([model, make_model([("hsb", "de")])])


@pytest.mark.parametrize(("int8", "chosen"), [(49.8, "int8"), (49.6, "float32")])
def test_int8_is_kept_only_if_it_loses_little(make_model, monkeypatch, int8, chosen):
    scores = iter([50.0, int8])
    monkeypatch.setattr(packaging, "chrf", lambda *_: next(scores))
    dev = SimpleNamespace(source="de", target="hsb", sources=TEXTS * 30, references=TEXTS * 30)
    bundle = Bundle.open(make_model(dev=[dev]))
    assert bundle.compute_type == chosen
    assert ctranslate2.Translator(str(bundle.engine)).compute_type.startswith(chosen)
    assert [path for path in bundle.folder.iterdir() if path.is_dir()] == [bundle.engine]


def test_a_loss_in_int8_is_checked_on_more_lines_and_only_that_verdict_is_told(
    make_model, monkeypatch, caplog
):
    def score(texts, _):
        lines.append(len(texts))
        return [50.0, 49.0, 51.0, 50.9][len(lines) - 1]

    lines = []
    monkeypatch.setattr(packaging, "chrf", score)
    monkeypatch.setattr(packaging, "INT8_SENTENCES", 50)
    dev = SimpleNamespace(source="de", target="hsb", sources=TEXTS * 50, references=TEXTS * 50)
    with caplog.at_level("INFO", "tolka"):
        assert Bundle.open(make_model(dev=[dev])).compute_type == "int8"
    assert lines == [50, 50, 100, 100]
    assert [message for message in caplog.messages if "will run in" in message] == [
        "Dev chrF is 51.0 in float32 and 50.9 in int8: the model will run in int8."
    ]


def test_a_line_of_5000_words_reaches_the_real_engine_whole(translator, monkeypatch):
    words = [f"Haus{'abcdefghij'[n % 10]}{'klmnopqrst'[n // 10 % 10]}" for n in range(5000)]
    cut = Direction._cut
    pieces = []
    monkeypatch.setattr(Direction, "_cut", lambda *a: pieces.extend(cut(*a)) or pieces)
    greedy = Decoding(1, length_ratio=0.1, retry=False)
    [found] = translator.results([" ".join(words)], lines=True, decoding=greedy)
    assert " ".join(pieces).split() == words
    each = translator.results(pieces, lines=True, decoding=greedy)
    assert found.text == " ".join(piece.text for piece in each)


def test_alternatives_are_distinct_ranked_and_leave_the_translation_alone(model):
    translator = Translator(model, Decoding(beam=2, length_ratio=0.5, no_repeat_ngram=1))
    texts = ["Das Haus www.a.de/x steht.", "Die Straße", "12"]
    found = translator.results(texts, alternatives=3)
    assert [each.text for each in found] == translator.translate(texts)
    assert [len(each.alternatives) for each in found[1:]] == [3, 0]
    for each in found:
        assert len({each.text, *(a.text for a in each.alternatives)}) == len(each.alternatives) + 1
        scores = [other.score for other in each.alternatives]
        assert scores == sorted(scores, reverse=True)
    assert all("www.a.de/x" in other.text for other in found[0].alternatives)
    with pytest.raises(InputError, match="0 to 10"):
        translator.results(texts, alternatives=11)


def test_no_part_of_a_text_is_long_enough_to_hold_up_a_server(translator):
    text = "Das Haus steht ugs. da und " * 400
    parts = translator.sentences(text)
    assert "".join(parts) == text
    assert max(map(len, parts)) <= LONGEST_SENTENCE
    assert [translator.sentences(part) for part in parts] == [[part] for part in parts]


def test_sentences_translate_as_their_text_does_from_any_thread(translator):
    text = "- Das Haus steht.\u2028Die Straße ist da!\tDa\r\n\nDie EU"
    parts = translator.sentences(text)
    assert "".join(parts) == text
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda part: translator.results([part])[0].text, parts))
    assert ["".join(found)] == translator.translate([text])
