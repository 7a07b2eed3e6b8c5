from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from checkpoints import FAMILIES, sentences

from tolka.bundle.folder import Bundle
from tolka.languages.normalise import Normaliser
from tolka.pretrained.finding import Source, find
from tolka.pretrained.settings import Adaptation
from tolka.subwords.vocabulary import Vocabulary

pytest.importorskip("transformers", reason="needs the `pretrained` extra")


@dataclass(frozen=True)
class Adapted:
    source: Source
    texts: dict[str, list[str]]
    vocabulary: Vocabulary
    bundle: Bundle


@pytest.fixture(scope="session")
def adapted_by_family(checkpoint, tmp_path_factory):
    """A family's model, extended to Upper Sorbian, trimmed and packaged with no tuning."""
    from tolka.pipeline.packaging import package
    from tolka.pretrained.adaptation import adapt
    from tolka.pretrained.extension import extend

    @cache
    def make(family):
        folder: Path = tmp_path_factory.mktemp(family)
        source = find(checkpoint(family))
        odd = "Ŋuovža ǩiõll sää´m… m² </s> <unk> __de__ „ŧ“"
        texts = {"de": sentences("de"), "hsb": [*sentences("hsb"), odd]}
        directions = [("de", "hsb"), ("hsb", "de")]
        vocabulary = extend(source, texts, directions, ["bt"], Adaptation())
        adapt(source, vocabulary, Adaptation(), folder / "adapted")
        weights, normalisers = (
            folder / "adapted/model.safetensors",
            dict.fromkeys(texts, Normaliser()),
        )
        bundle = package(
            weights, folder / "adapted", vocabulary, directions, normalisers, [], folder / "model"
        )
        return Adapted(source, texts, vocabulary, bundle)

    return make


@pytest.fixture(params=FAMILIES)
def adapted(request, adapted_by_family):
    return adapted_by_family(request.param)


@pytest.fixture(autouse=True)
def assets(tmp_path, monkeypatch):
    """Keeps converted models out of the user's own cache."""
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path / "assets")
    return tmp_path / "assets"
