"""`tolka translate` when the input is a document."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from tolka.corpus.lines import open_bytes, unpacked_name
from tolka.documents.limits import MAX_FILE
from tolka.documents.suffixes import FORMATS
from tolka.translation.files import open_output
from tolka.translation.results import Doubt

if TYPE_CHECKING:
    from tolka.documents.job import Translate

logger = logging.getLogger(__name__)

_MOST_NAMED = 20


def is_document(path: Path | None) -> bool:
    """Plain text is none, since it can be streamed."""
    return path is not None and FORMATS.get(unpacked_name(path).suffix.lower(), "text") != "text"


def translate_file(
    path: Path, output: Path | None, translate: "Translate", source: str, target: str
) -> None:
    from tolka.documents.formats import translate_document

    with open_bytes(path) as stream:
        data = stream.read(MAX_FILE + 1)
    name = str(path.with_name(unpacked_name(path).name))
    with open_output(output) as stream:
        translated = translate_document(data, name, translate, source, target)
        stream.write(translated.data)
    for doubt in Doubt:
        places = list(dict.fromkeys(f.place for f in translated.flags if doubt in f.doubts))
        if places:
            more = f" and {len(places) - _MOST_NAMED} more" if len(places) > _MOST_NAMED else ""
            named = ", ".join(places[:_MOST_NAMED]) + more
            logger.warning("Check %s of %s: the translation %s.", named, name, doubt.value)
