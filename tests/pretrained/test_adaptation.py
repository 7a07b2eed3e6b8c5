"""Every family, extended and trimmed, against the original model and tokenizer."""

import json
import subprocess
import sys

import pytest
import torch
import transformers
from checkpoints import FAMILIES, sentences
from safetensors.torch import load_file

from tolka.bundle.folder import Bundle
from tolka.decoding.engines import FastEngine
from tolka.decoding.settings import Decoding
from tolka.models.checkpoint import load_network, load_tokenizer
from tolka.pipeline import packaging
from tolka.pipeline.packaging import package
from tolka.pretrained.adaptation import adapt
from tolka.pretrained.extension import extend
from tolka.pretrained.finding import find
from tolka.pretrained.reading import read
from tolka.pretrained.settings import Adaptation
from tolka.subwords.sampler import Sampler, Texts
from tolka.subwords.vocabulary import Vocabulary
from tolka.training.validation import DevSet


def original_model(folder):
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
    if folder.name == "madlad":  # Not every version of transformers reads these as meant.
        stored = load_file(folder / "model.safetensors")
        table = torch.nn.Parameter(stored["decoder.embed_tokens.weight"])
        model.encoder.embed_tokens.weight = model.decoder.embed_tokens.weight = table
        model.lm_head.weight = torch.nn.Parameter(stored["lm_head.weight"])
    return model


def added_rows(source, vocabulary):
    old = read(source).vocabulary.ids
    return [row for row, token in enumerate(vocabulary.tokens) if token not in old]


@torch.no_grad()
def logits(model, source, target):
    read = [model.config.decoder_start_token_id, *target]
    return model(torch.tensor([source]), decoder_input_ids=torch.tensor([read])).logits[0]


def test_the_kept_tokens_logits_are_unchanged(adapted):
    new, text = adapted.vocabulary, "das Wasser ist gut"
    tokenizer = load_tokenizer(adapted.source.folder)
    old_ids = tokenizer(text, add_special_tokens=False)["input_ids"]
    [new_ids] = new.encode([text], "de")
    assert [new.tokens[i] for i in new_ids] == tokenizer.convert_ids_to_tokens(old_ids)

    before = logits(original_model(adapted.source.folder), old_ids, old_ids)
    after = logits(load_network(adapted.bundle.network), new_ids, new_ids)
    kept = sorted(set(range(len(new))) - set(added_rows(adapted.source, new)))
    old_rows = tokenizer.convert_tokens_to_ids([new.tokens[row] for row in kept])
    assert len(set(old_rows)) == len(kept) < before.shape[1]
    torch.testing.assert_close(after[:, kept], before[:, old_rows], atol=1e-5, rtol=0)


def test_ctranslate2_writes_what_pytorch_would(adapted):
    vocabulary, model = adapted.vocabulary, load_network(adapted.bundle.network)
    prefix = vocabulary.target_prefix("hsb")
    encoded = vocabulary.encode(["das Haus", "Łužica ist gut für Kinder"], "de")
    sources = [vocabulary.frame_source(ids, "hsb", "bt", source="de") for ids in encoded]
    found = FastEngine(adapted.bundle).translate(sources, Decoding(beam=1), prefix)
    for source, hypothesis in zip(sources, found, strict=True):
        scores = logits(model, source, [*prefix, *hypothesis.ids[:-1]])[len(prefix) :]
        scores[:, vocabulary.unwritable] = scores[0, vocabulary.eos] = -torch.inf
        assert scores.argmax(1).tolist() == hypothesis.ids


def test_text_decodes_back_and_an_added_letter_brings_no_space(adapted):
    vocabulary = adapted.vocabulary
    assert len(set(vocabulary.tokens)) == len(vocabulary)
    # The second lot is in no text: capitals, Cyrillic and signs that the base model lacks.
    lines = [*adapted.texts["hsb"], "ŦǨĆŃ Ř {a|b} улице"]
    for side in vocabulary, vocabulary.target_side:
        encoded = side.encode(lines, "hsb")
        assert side.decode(encoded) == lines
        assert not {token for ids in encoded for token in ids} & set(vocabulary.unwritable)
        assert Sampler(side, "hsb").best(Texts.of(lines)).to_lists() == encoded


def test_ids_survive_in_a_new_process_that_has_no_tolka(adapted_by_family):
    program = """
import json, sys
sys.modules["tolka"] = None
from transformers import AutoTokenizer
for folder, lines in json.load(sys.stdin):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    sides = [tokenizer(**{k: lines}, add_special_tokens=False) for k in ("text", "text_target")]
    text = tokenizer.batch_decode(sides[1]["input_ids"], skip_special_tokens=True)
    print(json.dumps([tokenizer.get_vocab(), [side["input_ids"] for side in sides], text]))
"""
    models = [adapted_by_family(family).bundle for family in FAMILIES]
    lines = [*sentences("hsb", 20), *sentences("de", 20), "Ŋuovža sää´m… m²"]
    asked = json.dumps([[str(bundle.network), lines] for bundle in models])
    answer = subprocess.run(
        [sys.executable, "-c", program], input=asked, capture_output=True, text=True, check=True
    )
    for bundle, printed in zip(models, answer.stdout.splitlines(), strict=True):
        table, ids, text = json.loads(printed)
        vocabulary = Vocabulary.load(bundle.folder)
        assert table == vocabulary.ids
        assert ids == [side.encode(lines, "de") for side in (vocabulary, vocabulary.target_side)]
        assert text == lines
        engine = json.loads((bundle.engine / "shared_vocabulary.json").read_bytes())
        assert engine == vocabulary.tokens


def test_trimming_drops_other_scripts_and_languages_but_no_character(adapted):
    old, new = read(adapted.source).vocabulary, adapted.vocabulary
    assert new.languages == ("de", "hsb")
    assert any(len(token) > 2 and "д" in token for token in old.tokens)
    assert not any(len(token) > 1 and "д" in token for token in new.tokens)
    assert {token for token in old.tokens if len(token) == 1} <= set(new.tokens)
    # English was not in the text, but its alphabet was.
    cuts = [each.encode(sentences("en"), "de") for each in (old, new)]
    assert [[old.tokens[i] for i in ids] for ids in cuts[0]] == [
        [new.tokens[i] for i in ids] for ids in cuts[1]
    ]


@pytest.mark.parametrize("family", ["m2m100", "t5"])
def test_trimming_to_the_text_cuts_that_text_as_before(checkpoint, family):
    source, texts = find(checkpoint(family)), {"de": sentences("de")}
    every, few = (
        extend(source, texts, [("de", "de")], [], Adaptation(trim)) for trim in ("none", "text")
    )
    old = read(source).vocabulary
    assert every.tokens[: len(old)] == old.tokens
    assert "▁street" in every.ids
    assert "▁street" not in few.ids
    for ids, same in zip(*(each.encode(texts["de"], "de") for each in (every, few)), strict=True):
        assert [every.tokens[i] for i in ids] == [few.tokens[i] for i in same]


@pytest.mark.parametrize(
    ("settings", "nearest"),
    [(Adaptation(), "__cs__"), (Adaptation(like={"hsb": "deu"}), "__de__")],
)
def test_new_rows_start_near_their_kin_and_apart_from_each_other(
    checkpoint, tmp_path, settings, nearest
):
    source = find(checkpoint("m2m100"))
    old = read(source).vocabulary
    new = extend(source, {"hsb": sentences("hsb")}, [("de", "hsb")], [], settings)
    adapt(source, new, settings, tmp_path)
    before = torch.load(source.folder / "pytorch_model.bin")["model.shared.weight"]
    after = load_file(tmp_path / "model.safetensors")["model.shared.weight"]
    for token, kin in ("__hsb__", nearest), ("ł", "l"), ("ć", "c"), ("Ř", "ř"):
        assert old.tokens[torch.cdist(after[[new.ids[token]]], before).argmin()] == kin
    assert len(after.unique(dim=0)) == len(after)


def test_random_rows_have_the_size_of_others_and_follow_the_seed(adapted_by_family, tmp_path):
    model, tables = adapted_by_family("marian"), []
    for index, seed in enumerate([1, 1, 2]):
        folder = tmp_path / str(index)
        adapt(model.source, model.vocabulary, Adaptation(new_rows="random"), folder, seed)
        tables.append(load_file(folder / "model.safetensors")["model.shared.weight"])
    assert torch.equal(tables[0], tables[1])
    assert not torch.equal(tables[0], tables[2])
    added = tables[0][added_rows(model.source, model.vocabulary)]
    assert added.std() == pytest.approx(0.2, rel=0.15)


def test_a_tuned_model_takes_another_language_and_keeps_its_licence(adapted_by_family, tmp_path):
    parent = adapted_by_family("nllb")
    source, settings = find(parent.bundle.network), Adaptation()
    vocabulary = extend(source, {"dsb": ["Śěgnuś ŕ"]}, [("hsb", "dsb")], [], settings)
    adapt(source, vocabulary, settings, tmp_path)
    assert [vocabulary.tokens[i] for i in vocabulary.target_prefix("dsb")] == ["dsb_Latn"]
    before, after = (
        load_file(folder / "model.safetensors")["model.shared.weight"][each.ids["hsb_Latn"]]
        for folder, each in ((source.folder, parent.vocabulary), (tmp_path, vocabulary))
    )
    assert torch.equal(before, after)
    assert find(tmp_path).base == parent.source.base
    assert parent.source.base.noncommercial


@pytest.mark.parametrize("family", FAMILIES)
def test_an_engine_in_int8_is_nearly_the_model(adapted_by_family, family, tmp_path, monkeypatch):
    model = adapted_by_family(family).bundle
    monkeypatch.setattr(packaging, "_chrf", lambda *_: 50.0)
    texts = [[line[:9] for line in sentences(code, 50)] for code in ("de", "hsb")]
    facts = model.vocabulary, model.directions, model.normalisers
    dev = [DevSet("dev", "de", "hsb", *texts)]
    bundle = package(model.weights, model.network, *facts, dev, tmp_path)
    [ids] = model.vocabulary.encode(sentences("de", 1), "de")
    source = model.vocabulary.frame_source(ids, "hsb", source="de")
    [exact], [rounded] = (FastEngine(each).score([source], [ids]) for each in (model, bundle))
    assert bundle.compute_type == "int8"
    assert rounded == pytest.approx(exact, rel=0.1)
    assert rounded != exact


def test_packaging_scores_int8_on_dev_sets_of_several_targets(adapted_by_family, tmp_path, caplog):
    model = adapted_by_family("m2m100").bundle
    short = {code: [line[:9] for line in sentences(code, 26)] for code in ("de", "hsb")}
    dev = [DevSet(a + b, a, b, short[a], short[b]) for a, b in model.directions]
    facts = model.vocabulary, model.directions, model.normalisers, dev
    with caplog.at_level("INFO", "tolka"):
        bundle = package(model.weights, model.network, *facts, tmp_path)
    assert f"will run in {bundle.compute_type}" in caplog.text
    assert Bundle.open(tmp_path) == bundle
    assert set(bundle.profiles) == {"de", "hsb"}
