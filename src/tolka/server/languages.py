"""The languages of a server: their names and codes, their letters, and telling them apart."""

from collections.abc import Iterable, Sequence
from functools import cache

import regex
from langcodes import Language

from tolka.bundle.folder import Bundle
from tolka.errors import InputError
from tolka.languages.codes import canonical
from tolka.languages.detection import Detector
from tolka.languages.orthography import orthography

# A script with more letters than this has a keyboard of its own.
_MOST_BUTTONS = 40
# Enough of a document to tell its language.
_SAMPLE_TEXTS = 200
_CLEAR = 0.99


class Languages:
    def __init__(self, directions: Iterable[tuple[str, str]], bundles: Sequence[Bundle]) -> None:
        self.targets: dict[str, list[str]] = {}
        """For every language, those that it can be translated into."""
        for source, target in directions:
            self.targets.setdefault(source, []).append(target)
            self.targets.setdefault(target, [])
        self._alphabets = {code: orthography(code).letters for code in self.targets}
        profiles: dict[str, dict[str, int]] = {}
        for bundle in reversed(bundles):
            profiles |= bundle.profiles
            for code, normaliser in bundle.normalisers.items():
                self._alphabets[code] = normaliser.orthography.letters
        self._detector = Detector(profiles)

    def sources(self, target: str) -> list[str]:
        return [source for source, targets in self.targets.items() if target in targets]

    def same(self, first: str, second: str) -> bool:
        """Whether two codes are spellings of one of these languages."""
        try:
            return canonical(first) == canonical(second) in self.targets
        except InputError:
            return False

    def detect(
        self, texts: Sequence[str], among: Iterable[str] | None = None
    ) -> list[tuple[str, float]]:
        """Languages with their probabilities, the likeliest first."""
        return self._detector.rank(" ".join(texts[:_SAMPLE_TEXTS]), among or self.targets)

    def detect_each(self, texts: Sequence[str], among: Sequence[str]) -> list[tuple[str, float]]:
        """A list may mix languages. The texts that are unclear alone are judged together."""
        alone = {text: self.detect([text], among)[0] for text in dict.fromkeys(texts)}
        unclear = [text for text, (_, probability) in alone.items() if probability < _CLEAR]
        if len(unclear) > 1:
            alone |= dict.fromkeys(unclear, self.detect(unclear, among)[0])
        return [alone[text] for text in texts]

    def special_letters(self, code: str) -> list[str]:
        """The letters that a plain keyboard lacks."""
        letters = [
            each for each in regex.findall(r"\X", self._alphabets[code]) if not each.isascii()
        ]
        return letters if len(letters) <= _MOST_BUTTONS else []


@cache
def three_letters(code: str) -> str:
    """The ISO 639-3 code, with any script after an underscore: `deu`, `iku_Latn`."""
    language = Language.get(code)
    return "_".join(filter(None, [language.to_alpha3(), language.script]))


@cache
def own_name(code: str) -> str | None:
    """What its speakers call a language, where that is known."""
    language = Language.get(code)
    # Where it has no names in a language, langcodes answers in a related one, or in English.
    name: str | None = language.autonym() if language.has_name_data() else None
    return name if name != language.display_name() else None
