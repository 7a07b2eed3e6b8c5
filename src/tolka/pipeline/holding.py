"""Which held-out corpora must be kept out of training, and out of each other."""

from tolka.pipeline.corpus_shapes import Split, origins
from tolka.pipeline.graph import Graph


def held_apart(graph: Graph, corpus: str, splitting: bool = False) -> list[str]:
    """The corpora whose sentences must leave this one, or, `splitting`, that this split avoids.

    A set of matched n-grams holds no sentences, and concerns only other matched n-grams.
    """
    names = _held_apart(graph, corpus if splitting else None)
    return [name for name in names if graph.is_matched(corpus) or not graph.is_matched(name)]


def _held_apart(graph: Graph, before: str | None) -> list[str]:
    """Splits take their rows in turn, so that two from one corpus share none: a split before one
    made from it, and otherwise test sets first, so that a new dev set does not change them.
    """
    names = [] if graph.recipe.keep_held_out else graph.held_out
    tested = {split for name in graph.recipe.test for split in _splits(graph, name)}
    splits = dict.fromkeys(split for name in graph.held_out for split in _splits(graph, name))
    place = {name: index for index, name in enumerate(graph.corpora)}

    def turn(name: str) -> tuple[int, bool, int]:
        return len(_ancestors(graph, name)), name not in tested, place[name]

    if before is None:
        return list(dict.fromkeys([*names, *sorted(splits, key=turn)]))
    earlier = [name for name in sorted(splits, key=turn) if turn(name) < turn(before)]
    unsplit = [name for name in names if not _splits(graph, name)]
    return unsplit + [name for name in earlier if name not in _ancestors(graph, before)]


def _splits(graph: Graph, name: str) -> list[str]:
    """The corpus if it is a split, or else the nearest splits that it is made from."""
    entry = graph.corpora[name]
    if isinstance(entry, Split):
        return [name]
    return [split for origin in origins(entry) for split in _splits(graph, origin)]


def _ancestors(graph: Graph, split: str) -> set[str]:
    """All the splits that a split is made from."""
    nearest = [name for origin in origins(graph.corpora[split]) for name in _splits(graph, origin)]
    return set(nearest).union(*(_ancestors(graph, name) for name in nearest))
