"""Which of the models that a recipe takes from outside are pretrained ones, and finding them."""

from functools import cache
from pathlib import Path

from tolka.bundle.folder import Bundle
from tolka.errors import InputError
from tolka.pipeline.graph import Graph
from tolka.pretrained.finding import Source, find, is_pretrained


def is_on_hub(graph: Graph, reference: str) -> bool:
    """What begins with `./` or a folder beside the recipe is a path, even if it leads nowhere."""
    if reference in graph.models or reference.startswith("./") or Path(reference).exists():
        return False
    return is_pretrained(reference) and not graph.path(Path(reference).parts[0]).exists()


def untuned_source(graph: Graph, reference: str) -> Source | None:
    """The model that a name on the hub or a `transformers` folder stands for."""
    if is_on_hub(graph, reference):
        return found(reference)
    path = graph.path(reference)
    is_checkpoint = reference not in graph.models and path.exists() and is_pretrained(path)
    return found(path) if is_checkpoint else None


def tunable_source(graph: Graph, reference: str) -> Source | None:
    """That, or the network in a model folder that was itself tuned from a pretrained model."""
    if (source := untuned_source(graph, reference)) or reference in graph.models:
        return source
    bundle = Bundle.open(graph.path(reference))
    if bundle.network.exists():
        return found(bundle.network)
    is_parent = any(model.start_from == reference for model in graph.trained.values())
    if is_parent and bundle.base and not bundle.member_count:
        raise InputError(
            f"{bundle.folder} holds {bundle.base.name} in a form that can only translate. "
            "Name that model itself."
        )
    return None


def found(reference: str | Path) -> Source:
    """Each is looked for once, since that asks the hub or reads all of a folder's weights."""
    files = sorted(reference.iterdir()) if isinstance(reference, Path) else []
    stamps = tuple((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    result = _attempt(reference, stamps)
    if isinstance(result, InputError):
        raise result
    return result


@cache
def _attempt(reference: str | Path, stamps: object) -> Source | InputError:
    try:
        return find(reference)
    except InputError as error:
        return error
