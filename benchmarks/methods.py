"""Compares training methods at equal time on a small sample of a corpus, by dev chrF.

    python -m benchmarks.methods DATA --related FOLDER [--pairs 10000] [--time 5m]

DATA holds train and dev files for German and Upper Sorbian, and FOLDER train files for German and
Czech. Each method is a whole run with the same budget, in which the planner sizes the model.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import yaml

import tolka
from benchmarks.data import corpus_entry, data_file, data_lines, write_part
from tolka.pipeline.durations import parse_duration
from tolka.pipeline.sizing import Workload, vocabulary_size
from tolka.training.device import choose_device

FORWARD = {"corpus": "train", "from": "de", "to": "hsb"}
BOTH_SIDES = ["de", "hsb"]


def beside(task: dict, share: int) -> dict:
    return {
        "sampling": 0.5,
        "tasks": [FORWARD | {"weights": 100 - share}, task | {"weights": share}],
    }


# For each method, its model and its vocabulary's settings. All after the first one sample.
METHODS = {
    "plain": ({"tasks": [FORWARD]}, {}),
    "sampling": ({"tasks": [FORWARD], "sampling": 0.5}, {}),
    "em-prune": (
        {"tasks": [FORWARD], "sampling": 0.5},
        {"method": "morfessor", "dampening": "log"},
    ),
    "denoising": (beside({"corpus": "train", "denoise": BOTH_SIDES}, 20), {}),
    "taboo": (beside({"corpus": "train", "taboo": BOTH_SIDES}, 20), {}),
    "both": (beside({"corpus": "train", "from": "hsb", "to": "de", "auxiliary": True}, 25), {}),
    "czech-first": (
        {
            "sampling": 0.5,
            "phases": ["30%", "70%"],
            "tasks": [
                FORWARD | {"weights": [0, 80]},
                {
                    "corpus": "czech",
                    "from": "de",
                    "to": "cs",
                    "auxiliary": True,
                    "weights": [100, 20],
                },
            ],
        },
        {"corpora": ["train", "czech"]},
    ),
    "ensemble": ({"tasks": [FORWARD], "sampling": 0.5}, {}),
}


def write_recipe(
    name: str, options: argparse.Namespace, train: list[Path], dev: list[Path]
) -> Path:
    model, vocabulary = METHODS[name]
    model = model | {"dev": "dev", "seed": options.seed}
    models = {name: model}
    if name == "ensemble":
        models = {"a": model, "b": model | {"seed": options.seed + 1}, name: ["a", "b"]}
    corpora = {"train": (train, BOTH_SIDES), "dev": (dev, BOTH_SIDES)}
    if name == "czech-first":
        files = [data_file(options.related, f"train.{code}") for code in ("de", "cs")]
        corpora["czech"] = files, ["de", "cs"]
    characters = len(train[1].read_text(encoding="utf-8"))
    workload = Workload(characters, characters, sampling=model.get("sampling"))
    size = vocabulary_size(workload, choose_device(), parse_duration(options.time))
    recipe = {
        "time": options.time,
        "corpora": {
            corpus: corpus_entry(files, codes) for corpus, (files, codes) in corpora.items()
        },
        "vocabularies": {"joint": {"corpora": ["train"], "size": size} | vocabulary},
        "models": models,
    }
    path = train[0].with_name(f"{name}.yaml")
    # Through JSON, so that YAML writes no aliases.
    path.write_text(yaml.safe_dump(json.loads(json.dumps(recipe))), encoding="utf-8")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--related", type=Path, required=True)
    parser.add_argument("--pairs", type=int, default=10_000)
    parser.add_argument("--time", default="5m")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=[*METHODS, "build"])
    options = parser.parse_args()

    folder = Path(tempfile.mkdtemp(prefix="tolka-methods-"))
    train = write_part(options.data, BOTH_SIDES, options.pairs, folder)
    dev = [data_file(options.data, f"dev.{code}") for code in BOTH_SIDES]
    sources, references = (data_lines(options.data, f"dev.{code}") for code in BOTH_SIDES)

    print(f"{choose_device().name}, {options.pairs:,} pairs, {options.time}; runs in {folder}")
    print(f"{'method':<14}{'seconds':>8}{'steps':>8}{'dev chrF':>10}{'BLEU':>8}")
    for name in options.only or [*METHODS, "build"]:
        started, output = time.monotonic(), folder / name
        if name == "build":
            settings = {"time": options.time, "dev": dev, "seed": options.seed}
            result = tolka.build(train, "de", "hsb", output, **settings)
        else:
            result = tolka.run(write_recipe(name, options, train, dev), output)
        seconds = time.monotonic() - started
        steps = sum(
            json.loads(p.read_text())["steps"] for p in output.glob("training/*/history.json")
        )
        translations = tolka.Translator(result.model).translate(sources, "de", "hsb", lines=True)
        scores = dict(tolka.score(translations, references))
        chrf, bleu = scores["chrF"].score, scores["BLEU"].score
        print(f"{name:<14}{seconds:8.0f}{steps:8,}{chrf:10.1f}{bleu:8.1f}", flush=True)


if __name__ == "__main__":
    main()
