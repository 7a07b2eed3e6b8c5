"""Translates between close languages with no parallel text, beside copying the source.

    python -m benchmarks.related DATA [--from dsb --to hsb] [--steps 1500] [--set dev] [-o DIR]

DATA holds train, dev and test files for both languages. The source language gets the first half of
the training rows and the target language the second, so that no sentence has its translation.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import yaml

import tolka
from benchmarks.data import data_lines, write_lines
from tolka.decoding.settings import Decoding
from tolka.translation.trigrams import translate_by_trigrams

Rows = list[tuple[str, str]]


def letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))


def apart(rows: Rows, others: Rows) -> Rows:
    """The rows that share neither side with any of the others."""
    taken = {letters(text) for row in others for text in row}
    return [row for row in rows if taken.isdisjoint(map(letters, row))]


def write_recipe(folder: Path, source: str, target: str, steps: int) -> Path:
    recipe = {
        "corpora": {
            "ours": {"files": f"mono.{source}", "languages": source},
            "theirs": {"files": f"mono.{target}", "languages": target},
            "pairs": {"match": ["ours", "theirs"]},
        },
        "vocabularies": {"letters": {"corpora": "pairs", "method": "characters"}},
        "models": {
            "letters": {
                "architecture": {"width": 128, "encoder_layers": 2, "decoder_layers": 2},
                "steps": steps,
                "tasks": {"corpus": "pairs", "from": source, "to": target},
            }
        },
    }
    path = folder / "related.yaml"
    path.write_text(yaml.safe_dump(recipe), encoding="utf-8")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--from", dest="source", default="dsb")
    parser.add_argument("--to", dest="target", default="hsb")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--set", choices=["dev", "test"], default="dev")
    parser.add_argument("-o", "--output", type=Path, help="a folder that keeps the trained model")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    languages = options.source, options.target

    def rows(stem: str) -> Rows:
        sides = (data_lines(options.data, f"{stem}.{code}") for code in languages)
        return list(zip(*sides, strict=True))

    train = apart(rows("train"), rows("dev") + rows("test"))
    first = train[: len(train) // 2]
    second = apart(train[len(first) :], first)
    folder = options.output or Path(tempfile.mkdtemp(prefix="tolka-related-"))
    folder.mkdir(parents=True, exist_ok=True)
    write_lines(folder / f"mono.{options.source}", [text for text, _ in first])
    write_lines(folder / f"mono.{options.target}", [text for _, text in second])
    result = tolka.run(write_recipe(folder, *languages, options.steps), folder / "run")

    translator = tolka.Translator(result.model, Decoding(beam=1, retry=False))
    sources, references = map(list, zip(*rows(options.set), strict=True))
    found = translate_by_trigrams(sources, lambda texts: translator.results(texts, lines=True))
    print(f"{len(first):,} and {len(second):,} lines, {options.steps:,} steps; run in {folder}")
    print(f"{options.set:<10}{'chrF':>8}{'BLEU':>8}")
    for name, texts in {"copying": sources, "trigrams": [each.text for each in found]}.items():
        scores = dict(tolka.score(texts, references))
        print(f"{name:<10}{scores['chrF'].score:8.1f}{scores['BLEU'].score:8.1f}")


if __name__ == "__main__":
    main()
