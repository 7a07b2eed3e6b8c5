import pytest

from tolka.subwords.learning import VocabularySettings, learn_vocabulary


@pytest.fixture(scope="session")
def model(make_model):
    return make_model()


@pytest.fixture(scope="session")
def letters():
    """A vocabulary in which any start of a text has the first of its tokens."""
    text = ["Lehrer mit Rechner", "lehrer wučer šula"]
    return learn_vocabulary({"de": text}, VocabularySettings("characters"), ["de", "hsb", "se"])
