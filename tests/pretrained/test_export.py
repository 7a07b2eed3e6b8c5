"""The program in each export's README is run, and must give the model what Tolka gives it."""

import re
from dataclasses import replace

import pytest
import torch
import yaml
from safetensors.torch import save_file

from tolka.bundle.folder import Bundle
from tolka.errors import InputError
from tolka.languages.normalise import Normaliser
from tolka.models.architecture import Architecture
from tolka.models.transformer import Transformer
from tolka.pipeline.export import export_model
from tolka.pipeline.packaging import package
from tolka.subwords.learning import VocabularySettings, learn_vocabulary

SENTENCE = "Łužica ist gut für Kinder…"


def run_readme(folder, sentence=SENTENCE):
    program = re.search(r"```python\n(.*?)```", (folder / "README.md").read_text("utf-8"), re.S)[1]
    names = {"folder": str(folder), "sentence": sentence}
    exec(program, names)
    return names


def framed(vocabulary, sentence=SENTENCE):
    return vocabulary.frame_source(vocabulary.encode([sentence], "de")[0], "hsb", source="de")


def test_ctranslate2s_program_feeds_the_tokens_that_tolka_does(adapted, tmp_path):
    export_model(adapted.bundle.folder, tmp_path / "out", "ctranslate2")
    names, vocabulary = run_readme(tmp_path / "out"), adapted.vocabulary
    assert [vocabulary.ids[token] for token in names["tokens"]] == framed(vocabulary)
    written = [vocabulary.ids[token] for token in names["result"].hypotheses[0]]
    prefix = vocabulary.target_prefix("hsb")
    assert written[: len(prefix)] == prefix
    pieces = vocabulary.target_side.encode([SENTENCE], "hsb")[0]
    assert names["target"].decode([vocabulary.tokens[token] for token in pieces]) == SENTENCE


@pytest.mark.filterwarnings("ignore:Recommended")
def test_transformers_program_feeds_the_tokens_that_tolka_does(adapted, tmp_path, monkeypatch):
    from transformers import GenerationMixin

    calls, generate = [], GenerationMixin.generate

    def briefly(model, **inputs):
        calls.append(inputs["input_ids"][0].tolist())
        return generate(model, **inputs, max_length=4)

    monkeypatch.setattr(GenerationMixin, "generate", briefly)
    export_model(adapted.bundle.folder, tmp_path, "transformers")
    names, vocabulary = run_readme(tmp_path), adapted.vocabulary
    assert calls == [framed(vocabulary)]
    start = [vocabulary.start, *vocabulary.target_prefix("hsb")]
    assert names["ids"][: len(start)].tolist() == start
    assert "hsb" not in names["translation"]


def test_the_licence_goes_with_the_export_and_the_user_is_told(adapted_by_family, tmp_path, caplog):
    model = adapted_by_family("nllb").bundle.folder
    caplog.clear()
    export_model(model, tmp_path, "tolka")
    _, head, text = (tmp_path / "README.md").read_text("utf-8").split("---\n", 2)
    assert yaml.safe_load(head)["license"] == "cc-by-nc-4.0"
    assert "forbids commercial use" in text
    assert "forbids commercial use" in caplog.text
    assert Bundle.open(tmp_path) == replace(Bundle.open(model), folder=tmp_path)


@pytest.mark.parametrize("joint", [True, False])
def test_a_model_from_scratch_exports_to_ctranslate2_alone(tmp_path, joint):
    texts = {"de": ["das Haus ist gut"] * 9, "hsb": ["dom je dobry"] * 9}
    vocabulary = learn_vocabulary(texts, VocabularySettings("bpe", 300, joint=joint))
    torch.manual_seed(0)
    model = Transformer(Architecture(32, 1, 1, 2, 32), len(vocabulary))
    save_file(model.state_dict(), tmp_path / "weights")
    facts = model.architecture, vocabulary, [("de", "hsb")], {"de": Normaliser()}, []
    bundle = package(tmp_path / "weights", *facts, tmp_path / "model")

    export_model(bundle.folder, tmp_path / "out", "ctranslate2")
    names = run_readme(tmp_path / "out")
    assert [vocabulary.ids[token] for token in names["tokens"]] == framed(vocabulary)
    assert names["source"].decode(names["tokens"][1:-1]) == SENTENCE

    with pytest.raises(InputError, match="trained from scratch"):
        export_model(bundle.folder, tmp_path / "other", "transformers")
    with pytest.raises(InputError, match="there already"):
        export_model(bundle.folder, tmp_path / "out", "ctranslate2")
    with pytest.raises(InputError, match="inside the model's folder"):
        export_model(bundle.folder, bundle.folder / "copy", "tolka")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "out", "weights"]
