import subprocess
import sys

import pytest
import torch

from tolka.errors import InputError
from tolka.pretrained.untuned import model_folder
from tolka.translation.translator import Translator


def test_a_model_translates_as_it_is_and_is_converted_once(checkpoint, assets):
    import transformers

    folder, sentence = checkpoint("m2m100"), "das Wasser ist gut"
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, src_lang="de")
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    [ids] = model.generate(
        **tokenizer(sentence, return_tensors="pt"),
        decoder_input_ids=torch.tensor([[tokenizer.eos_token_id, tokenizer.get_lang_id("cs")]]),
        suppress_tokens=[0, 1, 2, 3, *range(tokenizer.vocab_size, model.config.vocab_size)],
        max_new_tokens=2,
    )
    translator = Translator(folder, beam=1)
    [translation] = translator.translate([sentence], "deu", "cs")
    assert translation.startswith(tokenizer.decode(ids[2:]))
    with pytest.raises(InputError, match=r"from de to hsb.* [\d,]+ pairs among af, am"):
        translator.translate([sentence], "de", "hsb")

    [engine] = assets.rglob("model.bin")
    written = engine.stat().st_mtime_ns
    assert model_folder(folder) == engine.parents[1]
    assert engine.stat().st_mtime_ns == written
    with pytest.raises(InputError, match="translates only alone"):
        Translator([folder, folder])


def test_a_model_is_served_as_it_is(checkpoint):
    from starlette.testclient import TestClient

    from tolka.server.access import Keys, Sites
    from tolka.server.app import create_app
    from tolka.server.serving import open_service
    from tolka.server.settings import Limits

    folder, sentence = checkpoint("nllb"), "das Wasser ist gut"
    app = create_app(open_service([folder], Limits(), 1), Keys(), Sites((), False), None)
    asked = {"q": sentence, "source": "de", "target": "lv"}
    answer = TestClient(app).post("/translate", json=asked)
    [expected] = Translator(folder, 1).translate([sentence], "de", "lv")
    assert answer.json()["translatedText"] == expected


def test_a_tuned_model_translates_without_pytorch_or_transformers(adapted_by_family):
    program = """
import sys, tolka
tolka.Translator(sys.argv[1]).translate(["Das Haus."], "de", "hsb")
print(sorted({"torch", "transformers", "numba", "huggingface_hub"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", program, adapted_by_family("nllb").bundle.folder]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"
