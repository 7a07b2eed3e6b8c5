"""Model folders with random weights, for the tests of translating and serving."""

import pytest

TEXT = ["Das Haus steht in der EU .", "Die große Straße ist lang , das Haus steht da ."] * 20


@pytest.fixture(scope="session")
def vocabulary():
    from tolka.subwords.learning import VocabularySettings, learn_vocabulary

    return learn_vocabulary({"de": TEXT}, VocabularySettings("bpe", 400), ["de", "hsb", "se"])


@pytest.fixture(scope="session")
def make_model(tmp_path_factory, vocabulary):
    """Packages random weights, which write the worst text that a model can."""
    import torch
    from safetensors.torch import save_file

    from tolka.languages.normalise import Normaliser
    from tolka.languages.orthography import orthography
    from tolka.models.architecture import Architecture
    from tolka.models.transformer import Transformer
    from tolka.pipeline.packaging import package
    from tolka.subwords.vocabulary import EOS

    def make(directions=(("de", "hsb"),), seed=0, vocabulary=vocabulary, dev=()):
        folder = tmp_path_factory.mktemp("run")
        torch.manual_seed(seed)
        model = Transformer(Architecture(32, 1, 1, 2, 32), len(vocabulary))
        for weight in model.parameters():
            torch.nn.init.normal_(weight, mean=float(weight.dim() == 1), std=0.25)
        model.embedding.data[EOS] *= 3
        save_file(model.state_dict(), folder / "weights")
        normalisers = {code: Normaliser.of(orthography(code)) for code in vocabulary.languages}
        arguments = model.architecture, vocabulary, directions, normalisers, dev
        return package(folder / "weights", *arguments, folder / "model").folder

    return make
