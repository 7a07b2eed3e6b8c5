"""A pretrained model as it is: converted once into a model folder, which the hub's cache keeps."""

import logging
import shutil
from pathlib import Path

from tolka.bundle.folder import FORMAT, MANIFEST, Bundle
from tolka.errors import InputError
from tolka.pretrained.finding import Source, find, is_pretrained

logger = logging.getLogger(__name__)

# These models were trained on single sentences, and drop parts of anything much longer.
_LONGEST_SOURCE = 160


def model_folder(reference: str | Path) -> Path:
    """The model folder for a name on the hub or a `transformers` folder. Other paths stay."""
    if not is_pretrained(reference):
        return Path(reference)
    source = find(reference)
    from filelock import FileLock
    from huggingface_hub import cached_assets_path

    folder = cached_assets_path("tolka", f"format-{FORMAT}", source.revision)
    with FileLock(f"{folder}.lock"):
        if not (folder / MANIFEST).is_file():
            shutil.rmtree(folder)
            _package(source, folder)
        elif source.base.noncommercial:
            logger.warning(source.base.terms)
    return folder


def directions(source: Source) -> list[tuple[str, str]]:
    """What the model translates with no tuning. Needs no weights."""
    from tolka.pretrained.reading import read

    return read(source).directions


def _package(source: Source, folder: Path) -> None:
    from tolka.languages.normalise import Normaliser
    from tolka.languages.orthography import orthography
    from tolka.pretrained.adaptation import adapt
    from tolka.pretrained.conversion import convert
    from tolka.pretrained.reading import check_agreement, probe, read
    from tolka.pretrained.settings import Adaptation

    original = read(source)
    vocabulary = original.vocabulary
    if not original.directions:
        raise InputError(
            f"{source.name} names no languages that it translates as it is. "
            "Tune it first, with `tolka build --start-from`."
        )
    check_agreement(source.name, vocabulary, original.tokenizer, probe(vocabulary))
    tables = {code: orthography(code) for code in dict(original.directions)}
    bundle = Bundle(
        folder,
        directions=original.directions,
        normalisers={code: Normaliser.of(table) for code, table in tables.items()},
        abbreviations={code: sorted(table.abbreviations) for code, table in tables.items()},
        longest_source=_LONGEST_SOURCE,
        architecture={},
        base=source.base,
    )
    logger.info("Converting %s for translation. This is done once, into %s.", source.name, folder)
    try:
        adapt(source, vocabulary, Adaptation(trim="none"), bundle.network)
        convert(bundle.network, vocabulary, original.directions[0], bundle.engine)
    finally:
        # The source has these weights, and they may be many gigabytes.
        shutil.rmtree(bundle.network, ignore_errors=True)
    vocabulary.save(folder)
    bundle.save()
