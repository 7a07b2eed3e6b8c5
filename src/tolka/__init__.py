"""From a few thousand translated sentences to a translator for a small language."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tolka.errors import InputError
    from tolka.pipeline.build import build
    from tolka.pipeline.clean import clean
    from tolka.pipeline.run import run
    from tolka.scoring.files import score
    from tolka.translation.results import Doubt, Translation
    from tolka.translation.switchboard import Switchboard
    from tolka.translation.translator import Translator

__version__ = "0.1.0"
__all__ = [
    "Doubt",
    "InputError",
    "Switchboard",
    "Translation",
    "Translator",
    "build",
    "clean",
    "run",
    "score",
]

# Each verb is imported on first use, so that translating does not pay for the trainer's imports.
_HOMES = {
    "Doubt": "translation.results",
    "InputError": "errors",
    "Switchboard": "translation.switchboard",
    "Translation": "translation.results",
    "Translator": "translation.translator",
    "build": "pipeline.build",
    "clean": "pipeline.clean",
    "run": "pipeline.run",
    "score": "scoring.files",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tolka' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tolka.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
