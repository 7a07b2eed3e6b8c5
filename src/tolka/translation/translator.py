"""The `Translator`: the one path by which users, scoring and recipes translate."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from tolka.bundle.folder import Bundle, open_members, shared_directions
from tolka.decoding.engines import open_engine
from tolka.decoding.settings import MAX_BEAM, Decoding
from tolka.errors import InputError
from tolka.pretrained.untuned import model_folder
from tolka.translation.direction import Direction
from tolka.translation.switchboard import Paths, Switchboard, paths


class Translator(Switchboard):
    """The switchboard of one model folder, or of the ensemble of several.

    A pretrained model's name on the hub, or its folder, serves as a model folder too. `beam` is
    a beam size, or whole settings for the search.
    """

    def __init__(
        self,
        path: Paths,
        beam: int | Decoding | None = None,
        glossary: Paths | None = None,
        memory: Paths | None = None,
    ) -> None:
        self.decoding = Decoding(beam) if isinstance(beam, int) else beam or Decoding()
        if not 1 <= self.decoding.beam <= MAX_BEAM:
            raise InputError(f"The beam is {self.decoding.beam}. Give one from 1 to {MAX_BEAM}.")
        self._members = open_members(list(map(model_folder, paths(path))))
        self._engine = open_engine(self._members)
        self._alphabets: dict[str, frozenset[str]] = {}
        legs = dict.fromkeys(shared_directions(self._members), (self._leg, self.decoding))
        self._connect(legs, paths(glossary), paths(memory))

    @cached_property
    def _characters(self) -> str:
        """Those that have a token, in either case."""
        vocabulary = self._members[0].vocabulary
        known = "".join([*(t for t in vocabulary.tokens if len(t) == 1), *vocabulary.folds])
        return f" {known}{known.upper()}"

    def _leg(self, source: str, target: str) -> Direction:
        bundle = self._members[0]
        normaliser = bundle.normalisers[source]
        if source not in self._alphabets:
            spelling = normaliser.orthography
            own = "".join([spelling.letters, *spelling.substitutes])
            mended = [sign for sign in spelling.stand_ins if not sign.isalpha()]
            self._alphabets[source] = frozenset([*self._characters, *own, *own.upper(), *mended])
        return Direction(
            source,
            target,
            self._engine,
            bundle.vocabulary,
            self._alphabets[source],
            normaliser,
            frozenset(word.lower().rstrip(".") for word in bundle.abbreviations[source]),
            min(member.longest_source for member in self._members),
        )


def open_models(
    models: Sequence[Path], beam: int | None, glossary: Paths | None, memory: Paths | None
) -> Switchboard:
    """Models with a direction in common are an ensemble. Others stand side by side."""
    models = list(map(model_folder, models))
    if len(models) < 2 or shared_directions([Bundle.open(model) for model in models]):
        return Translator(models, beam, glossary, memory)
    return Switchboard([Translator(model, beam) for model in models], glossary, memory)
