"""What monolingual text adds to a random part of a parallel corpus.

    python -m benchmarks.monolingual build DATA --from de --to hsb --mono FILE [--time 10m]
    python -m benchmarks.monolingual methods DATA --from fi --to sme [--steps 2000]
    python -m benchmarks.monolingual search DATA --from fi --to sme [--steps 2000]

`build` runs `tolka build` for the same time without and with the target language's text.

`methods` takes mono.SOURCE and mono.TARGET from DATA. One model learns both directions and makes
the synthetic text. Each row goes on from it for the same number of steps.

`search` does likewise, but compares ways to search for the synthetic text, and scores only on dev.
It back-translates the target side of the pairs that are left over, and distils on the others.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import yaml

import tolka
from benchmarks.data import corpus_entry, data_file, data_lines, write_lines, write_part

SYNTHETIC_ROWS = 40_000
SEARCHES = {
    "greedy": {},
    "beam": {"beam": 4},
    "top-10": {"sampling_topk": 10},
    "sampled": {"sampling_topk": 0},
}
TRAINING = {"batch_tokens": 1536, "dropout": 0.05, "validations": 1}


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


def first_model(options: argparse.Namespace, tasks: dict, **layers: int) -> dict:
    shape = {"width": 128, "decoder_layers": 2, **layers}
    model = {"steps": 2 * options.steps, "architecture": shape, "tasks": tasks}
    return model | {"dev": "dev", "training": TRAINING}


def row(options: argparse.Namespace, synthetic: str | None = None, tag: bool = False) -> dict:
    pair = {"from": options.source, "to": options.target, "weights": 1}
    tasks = [{"corpus": "real", "sampling": 0.5, **pair}]
    if synthetic:
        tasks += [{"corpus": synthetic, "tag": tag, **pair}]
    model = {"start_from": "base", "steps": options.steps, "tasks": tasks}
    return model | {"dev": "dev", "training": TRAINING}


def run_rows(
    options: argparse.Namespace, train: list[Path], folder: Path, corpora: dict, rows: dict
) -> list[dict]:
    """Adds the real pairs, the dev set, and the model that the `rows` go on from."""
    languages = options.languages
    given = {
        "dev": corpus_entry(held_out(options, "dev"), languages),
        "real": corpus_entry(train, languages),
    }
    both = {"corpus": "real", "from": [*languages], "to": [*languages]}
    texts = ["real", *(f"mono.{code}" for code in languages if f"mono.{code}" in corpora)]
    recipe = {
        "corpora": given | corpora,
        "vocabularies": {"joint": {"corpora": texts, "size": 4096}},
        "models": {"base": first_model(options, both, encoder_layers=3), **rows},
        "test": ["test"] if "test" in corpora else [],
    }
    path = folder / "rows.yaml"
    path.write_text(yaml.safe_dump(recipe, sort_keys=False), encoding="utf-8")
    scores = tolka.run(path, folder / "run").scores
    return [*scores["other_models"], scores]


def compare_methods(options: argparse.Namespace, train: list[Path], folder: Path) -> list[dict]:
    source, target = options.languages
    corpora = {"test": corpus_entry(held_out(options, "test"), options.languages)}
    for name, code, other in (("back", target, source), ("forth", source, target)):
        corpora[f"all.{code}"] = corpus_entry([data_file(options.data, f"mono.{code}")], [code])
        corpora[f"mono.{code}"] = {"sample": f"all.{code}", "rows": SYNTHETIC_ROWS, "like": "real"}
        corpora[name] = {"translate": f"mono.{code}", "to": other, "model": "base"}
    prior = {"prior": {"model": "lm"}}
    rows = {
        "lm": first_model(options, {"corpus": f"all.{target}", "predict": target}),
        "baseline": row(options),
        "prior": row(options) | prior,
        "back-translation": row(options, "back"),
        "tagged": row(options, "back", tag=True),
        "forward": row(options, "forth"),
        "prior-and-back-translation": row(options, "back") | prior,
    }
    return run_rows(options, train, folder, corpora, rows)


def compare_searches(options: argparse.Namespace, train: list[Path], folder: Path) -> list[dict]:
    source, target = options.languages
    used, mono = set(data_lines(folder, train[1].name)), folder / f"mono.{target}"
    rest = [line for line in data_lines(options.data, train[1].name) if line not in used]
    write_lines(mono, rest[:SYNTHETIC_ROWS])
    back = {"translate": mono.name, "to": source, "model": "base"}
    synthetic = {f"by-{name}": back | search for name, search in SEARCHES.items()}
    forth = {"translate": "real", "from": source, "keep": source, "to": target}
    synthetic["by-distilling"] = forth | {"model": "base", "beam": 4}
    rows = {"baseline": row(options)}
    rows |= {name.removeprefix("by-"): row(options, name) for name in synthetic}
    return run_rows(
        options, train, folder, {mono.name: corpus_entry([mono], [target])} | synthetic, rows
    )


MODES = {"build": compare_builds, "methods": compare_methods, "search": compare_searches}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=MODES)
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
    rows = MODES[options.mode](options, train, folder)
    print(f"{options.pairs:,} pairs; runs in {folder}")
    columns = [(stem, key) for stem in ("dev", "test") if rows[0][stem] for key in ("chrF", "BLEU")]
    print(f"{'':<28}" + "".join(f"{stem} {key}".rjust(10) for stem, key in columns))
    for each in rows:
        figures = (each[stem][0]["scores"][key]["score"] for stem, key in columns)
        print(f"{each['model']:<28}" + "".join(f"{figure:10.1f}" for figure in figures))


if __name__ == "__main__":
    main()
