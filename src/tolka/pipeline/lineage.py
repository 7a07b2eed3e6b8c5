"""Where each model's vocabulary comes from and what it translates, known before any work."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from tolka.bundle.folder import Bundle
from tolka.errors import InputError
from tolka.pipeline.graph import Graph, HeldOutSet
from tolka.pipeline.model_shapes import USUAL_TAG, BestOf, Trained
from tolka.pipeline.pretrained_sources import tunable_source, untuned_source
from tolka.pipeline.recipe import Inherited
from tolka.pipeline.references import Node, named_vocabulary
from tolka.pipeline.routes import Direction, Route
from tolka.pretrained import untuned
from tolka.pretrained.finding import Source
from tolka.pretrained.settings import Adaptation


@dataclass(frozen=True)
class Labels:
    """The languages and tags for which a vocabulary has tokens."""

    languages: frozenset[str]
    tags: frozenset[str]

    def __or__(self, other: "Labels") -> "Labels":
        return Labels(self.languages | other.languages, self.tags | other.tags)


@dataclass(frozen=True)
class Ancestry:
    """Two models share a vocabulary if they have the same `root` and the same `labels`."""

    root: str
    labels: Labels
    can_sample: bool


class Lineage:
    """A reference is a model of the recipe, the path of a model folder, or a pretrained model."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.bundle = cache(lambda reference: Bundle.open(graph.path(reference)))
        self._untuned_directions = cache(lambda each: untuned.directions(self._untuned(each)))

    def _untuned(self, reference: str) -> Source:
        source = untuned_source(self.graph, reference)
        assert source
        return source

    def parent(self, model: Trained) -> str | None:
        """The model whose vocabulary this one inherits, if any."""
        entry = self.graph.recipe.vocabularies.get(model.vocabulary or "")
        return model.start_from or (entry.inherit if isinstance(entry, Inherited) else None)

    def root(self, reference: str) -> Node:
        """The vocabulary that a model goes back to, or the model or folder that first had it."""
        model = self.graph.models.get(reference)
        if model is None:
            return "models", reference
        if not isinstance(model, Trained):
            # The checks make sure that the members or candidates share theirs.
            return self.root(model.best_of[0][0] if isinstance(model, BestOf) else model[0])
        if parent := self.parent(model):
            return self.root(parent)
        named = named_vocabulary(self.graph.recipe, model)
        return ("vocabularies", named) if named else ("models", reference)

    def heirs(self, root: Node) -> list[str]:
        """The trained models that go back to a root."""
        return [name for name in self.graph.trained if self.root(name) == root]

    def base(self, reference: str) -> Source | None:
        """The pretrained model whose vocabulary this one goes back to, if any."""
        section, name = self.root(reference)
        return tunable_source(self.graph, name) if section == "models" else None

    def is_tuned(self, name: str) -> bool:
        """Whether a trained model has the weights of its `base` too, as no language model has."""
        return not self.graph.trained[name].is_language_model and bool(self.base(name))

    def adaptation(self, reference: str) -> Adaptation:
        given = {name: self.graph.trained[name].adapt for name in self.heirs(self.root(reference))}
        settings = {name: each for name, each in given.items() if each}
        first = next(iter(settings), "")
        if other := next((name for name in settings if settings[name] != settings[first]), None):
            raise InputError(
                f"'{first}' and '{other}' go back to one pretrained model, so they share a "
                "vocabulary. Give them the same `adapt`, or give it only once."
            )
        return settings.get(first, Adaptation())

    def labels(self, root: Node) -> Labels:
        """Those of all the root's models, so that any of them can stand in for another."""
        graph, (section, name) = self.graph, root
        routes = [route for each in self.heirs(root) for route in graph.routes[each]]
        languages = {language for route in routes for language in route.direction}
        tags = {route.task.tag for route in routes if route.task.tag}
        if section == "vocabularies":
            entry = graph.recipe.vocabularies[name]
            assert not isinstance(entry, Inherited)
            languages.update(code for corpus in entry.corpora for code in graph.languages[corpus])
        if section == "vocabularies" or name in graph.models or self.base(name):
            # Or adding back-translation to a recipe would train its first models again.
            tags.add(USUAL_TAG)
        return Labels(frozenset(languages), frozenset(tags))

    def named_ancestry(self, vocabulary: str) -> Ancestry:
        entry = self.graph.recipe.vocabularies[vocabulary]
        if isinstance(entry, Inherited):
            return self.ancestry([entry.inherit])
        labels = self.labels(("vocabularies", vocabulary))
        return Ancestry(f"vocabulary {vocabulary}", labels, entry.can_sample)

    def ancestry(self, references: Iterable[str]) -> Ancestry:
        """The vocabulary that these models must share."""
        first, *others = self.graph.members(references)
        shared = self._ancestry(first)
        for other in others:
            if self._ancestry(other) != shared:
                raise InputError(
                    f"'{first}' and '{other}' must share a vocabulary, and do not. Define one "
                    "under `vocabularies`, and name it as the `vocabulary` of both."
                )
        return shared

    def _ancestry(self, reference: str) -> Ancestry:
        model = self.graph.models.get(reference)
        if isinstance(model, BestOf):
            return self.ancestry(name for candidate in model.best_of for name in candidate)
        if source := untuned_source(self.graph, reference):
            # M2M-100 and NLLB cut words by BPE, and the other families by a unigram model.
            is_unigram = source.config["model_type"] != "m2m_100"
            return Ancestry(source.revision, Labels(frozenset(), frozenset()), is_unigram)
        if not isinstance(model, Trained):
            stored = self.bundle(reference).vocabulary
            labels = Labels(frozenset(stored.languages), frozenset(stored.tags))
            return Ancestry(f"stored {stored.fingerprint}", labels, stored.can_sample)
        if parent := self.parent(model):
            old = self.ancestry([parent])
            if parent not in self.graph.models and self.base(parent):
                old = replace(old, root=f"adapted {old.root}")
            return replace(old, labels=old.labels | self.labels(self.root(parent)))
        section, name = root = self.root(reference)
        if section == "vocabularies":
            return self.named_ancestry(name)
        return Ancestry(f"model {name}", self.labels(root), can_sample=True)

    def directions(self, references: Iterable[str]) -> list[Direction]:
        """The directions that all of these models offer."""
        first, *others = map(self._directions, self.graph.members(references))
        return [direction for direction in first if all(direction in each for each in others)]

    def _directions(self, reference: str) -> list[Direction]:
        model = self.graph.models.get(reference)
        if isinstance(model, BestOf):
            return self.directions(name for candidate in model.best_of for name in candidate)
        if untuned_source(self.graph, reference):
            return self._untuned_directions(reference)
        return self.graph.offered(reference) if model else self.bundle(reference).directions

    def dev_sets(self, references: Iterable[str]) -> list[HeldOutSet]:
        """The dev sets of these models, in the directions that all of them offer."""
        members = self.graph.members(references)
        corpora = [corpus for member in members for corpus in self._dev_corpora(member)]
        return self.graph.sets(corpora, self.directions(members))

    def _dev_corpora(self, reference: str) -> list[str]:
        model = self.graph.models.get(reference)
        if isinstance(model, BestOf):
            members = self.graph.members(name for candidate in model.best_of for name in candidate)
            return [*model.dev] or [c for member in members for c in self._dev_corpora(member)]
        return [each.corpus for each in self.graph.dev.get(reference, ())]

    def choosing_sets(self, name: str, model: BestOf) -> list[HeldOutSet]:
        """The sets by which `best_of` chooses. Secondary dev sets steer nothing, so not those."""
        sets = [replace(each, phases=(0,)) for each in self.dev_sets([name])]
        return sets if model.dev else [each for each in sets if each.corpus in self.graph.steering]

    def judging_sets(self, route: Route) -> list[HeldOutSet]:
        """The sets by which a route's `only_if` is decided: those that steered its two models."""
        condition = route.task.only_if
        assert condition
        members = self.graph.members([*condition.model, *condition.beats])
        corpora = [corpus for member in members for corpus in self._dev_corpora(member)]
        sets = self.graph.sets((c for c in corpora if c in self.graph.steering), [route.direction])
        return [replace(each, phases=(0,)) for each in sets]

    def test_sets(self, references: Iterable[str]) -> list[HeldOutSet]:
        return self.graph.sets(self.graph.recipe.test, self.directions(references))
