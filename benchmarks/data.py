"""The files of a benchmark's data folder."""

import argparse
import random
from collections.abc import Iterable, Sequence
from pathlib import Path

from tolka.corpus.lines import read_lines


def pair_parser(description: str) -> argparse.ArgumentParser:
    """Takes the folder and its two languages, by default German and Upper Sorbian."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--from", dest="source", default="de")
    parser.add_argument("--to", dest="target", default="hsb")
    return parser


def data_file(folder: Path, name: str) -> Path:
    """A file such as train.de, plain or as .xz."""
    return folder / name if (folder / name).exists() else folder / f"{name}.xz"


def data_lines(folder: Path, name: str) -> list[str]:
    return read_lines(data_file(folder, name))


def corpus_entry(paths: Iterable[Path], languages: Iterable[str]) -> dict:
    """Aligned files, as a recipe names them."""
    return {"files": [str(path.resolve()) for path in paths], "languages": [*languages]}


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("wb") as file:
        file.writelines(f"{line}\n".encode() for line in lines)


def write_part(data: Path, languages: Sequence[str], pairs: int, folder: Path) -> list[Path]:
    """Writes a random part of the training pairs, the same for every benchmark."""
    paths = [folder / f"train.{code}" for code in languages]
    for path in paths:
        write_lines(path, random.Random(0).sample(data_lines(data, path.name), pairs))
    return paths
