"""What monolingual text adds to a random part of a parallel corpus.

    python -m benchmarks.monolingual build DATA --from de --to hsb --mono FILE [--time 10m]
    python -m benchmarks.monolingual methods DATA --from fi --to sme [--steps 2000]

`build` runs `tolka build` for the same time without and with the target language's text.

`methods` takes mono.SOURCE and mono.TARGET from DATA. One model learns both directions and makes
the synthetic text. Each row goes on from it for the same number of steps.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import yaml

import tolka
from benchmarks.data import data_file, write_part

SYNTHETIC_ROWS = 40_000


def held_out(options: argparse.Namespace, stem: str) -> list[Path]:
    return [data_file(options.data, f"{stem}.{code}") for code in options.languages]


def compare_builds(options: argparse.Namespace, train: list[Path], folder: Path) -> list[dict]:
    sets = {stem: held_out(options, stem) for stem in ("dev", "test")}
    return [
        tolka.build(
            train, *options.languages, folder / name, time=options.time, mono=mono, **sets
        ).scores
        | {"model": name}
        for name, mono in (("without", None), ("with", {options.target: options.mono}))
    ]


def compare_methods(options: argparse.Namespace, train: list[Path], folder: Path) -> list[dict]:
    source, target = languages = options.languages

    def files(paths: list[Path], codes: list[str]) -> dict:
        return {"files": [str(path.resolve()) for path in paths], "languages": [*codes]}

    corpora = {stem: files(held_out(options, stem), languages) for stem in ("dev", "test")}
    corpora["real"] = files(train, languages)
    for name, code, other in (("back", target, source), ("forth", source, target)):
        corpora[f"all.{code}"] = files([data_file(options.data, f"mono.{code}")], [code])
        corpora[f"mono.{code}"] = {"sample": f"all.{code}", "rows": SYNTHETIC_ROWS, "like": "real"}
        corpora[name] = {"translate": f"mono.{code}", "to": other, "model": "base"}

    def row(synthetic: str | None = None, tag: bool = False, prior: bool = False) -> dict:
        tasks = [{"corpus": "real", "from": source, "to": target, "sampling": 0.5, "weights": 1}]
        if synthetic:
            tasks += [{"corpus": synthetic, "from": source, "to": target, "tag": tag, "weights": 1}]
        model = {"start_from": "base", "steps": options.steps, "dev": "dev", "tasks": tasks}
        return model | {"training": training} | ({"prior": {"model": "lm"}} if prior else {})

    training = {"batch_tokens": 1536, "dropout": 0.05, "validations": 1}
    shared = {"dev": "dev", "training": training}
    models = {
        "base": shared
        | {
            "steps": 2 * options.steps,
            "architecture": {"width": 128, "encoder_layers": 3, "decoder_layers": 2},
            "tasks": {"corpus": "real", "from": [*languages], "to": [*languages]},
        },
        "lm": shared
        | {
            "steps": 2 * options.steps,
            "architecture": {"width": 128, "decoder_layers": 2},
            "tasks": {"corpus": f"all.{target}", "predict": target},
        },
        "baseline": row(),
        "prior": row(prior=True),
        "back-translation": row("back"),
        "tagged": row("back", tag=True),
        "forward": row("forth"),
        "prior-and-back-translation": row("back", prior=True),
    }
    vocabulary = {"corpora": ["real", f"mono.{source}", f"mono.{target}"], "size": 4096}
    recipe = {"corpora": corpora, "vocabularies": {"joint": vocabulary}, "models": models}
    path = folder / "methods.yaml"
    path.write_text(yaml.safe_dump(recipe | {"test": "test"}, sort_keys=False), encoding="utf-8")
    scores = tolka.run(path, folder / "run").scores
    return [*scores["other_models"], scores]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["build", "methods"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", dest="target", required=True)
    parser.add_argument("--mono", type=Path)
    parser.add_argument("--pairs", type=int, default=10_000)
    parser.add_argument("--time", default="10m")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("-o", "--output", type=Path, help="a folder that keeps the runs")
    options = parser.parse_args()
    if options.mode == "build" and not options.mono:
        parser.error("build needs --mono")
    options.languages = [options.source, options.target]
    logging.basicConfig(level=logging.INFO, format="%(message)s")

    folder = options.output or Path(tempfile.mkdtemp(prefix="tolka-monolingual-"))
    folder.mkdir(parents=True, exist_ok=True)
    train = write_part(options.data, options.languages, options.pairs, folder)
    compare = compare_builds if options.mode == "build" else compare_methods
    rows = compare(options, train, folder)
    print(f"{options.pairs:,} pairs; runs in {folder}")
    print(f"{'':<28}{'dev chrF':>10}{'test chrF':>10}{'test BLEU':>10}")
    for each in rows:
        dev, test = (each[stem][0]["scores"] for stem in ("dev", "test"))
        figures = dev["chrF"], test["chrF"], test["BLEU"]
        print(f"{each['model']:<28}" + "".join(f"{figure['score']:10.1f}" for figure in figures))


if __name__ == "__main__":
    main()
