import codecs
import re

import pytest

from tolka.documents.formats import translate_document
from tolka.translation.results import Translation


class Mirror:
    """Shifts every letter by 13 and reverses the words of each sentence.

    So the right place of every tag is known, and it is not the old one.
    """

    def __init__(self):
        self.calls = []

    def __call__(self, texts):
        self.calls.append(list(texts))
        return [Translation(re.sub(r"[^\s.!?][^.!?]*", self._sentence, text)) for text in texts]

    @staticmethod
    def _sentence(found):

        return codecs.encode(" ".join(reversed(found[0].split())), "rot13")

    @property
    def sentences(self):
        return self.calls[0]


@pytest.fixture
def mirror():
    return Mirror()


@pytest.fixture(scope="session")
def new_mirror():
    return Mirror


@pytest.fixture(scope="session")
def shout():
    """Puts words in capitals, and leaves placeholders alone."""

    def upper(text):
        return re.sub(r"(?<![%\w])\w+", lambda word: word[0].upper(), text)

    return lambda texts: [Translation(upper(text)) for text in texts]


@pytest.fixture(scope="session")
def run():
    """Translates a document that is given and returned as text."""

    def translate(text, name, translator, source="de", target="hsb"):
        return translate_document(text.encode(), name, translator, source, target).data.decode()

    return translate
