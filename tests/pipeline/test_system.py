"""Whole runs, in which a tiny model must learn a made-up language."""

import json
import shutil
import signal
import subprocess
import sys
import time

import pytest

import tolka
from tolka.errors import InputError

# The command as users give it, but with a checkpoint after each step, so that tests need not wait.
EAGER = """
import tolka.training.loop as loop
loop._CHECKPOINT_SECONDS, loop._CHECKPOINT_OVERHEAD = 0.0, 1.0
from tolka.cli import main
main()
"""

EVERY_TASK = """
corpora:
  train: {files: [train.qab, train.iu], languages: [qab, iu]}
  related: {files: [related.qaa, related.qab], languages: [qaa, qab]}
  back: {files: [back.qab, back.iu], languages: [qab, iu]}
  mono: {files: mono.iu, languages: iu}
  dev: {split: train, rows: 20}
  related-dev: {split: related, rows: 20}
  test: {files: [test.qab, test.iu], languages: [qab, iu]}
vocabularies:
  joint: {corpora: [train, related, mono], method: morfessor, size: 420}
models:
  m:
    steps: 500
    architecture: {width: 64, heads: 2, feed_forward: 128, encoder_layers: 1, decoder_layers: 1}
    training: {batch_tokens: 512, dropout: 0.05, validations: 4}
    sampling: 1
    phases: [{share: 15%, dev: related-dev}, 85%]
    dev: dev
    tasks:
      - {corpus: related, from: qab, to: qaa, weights: [60, 5], auxiliary: true}
      - {corpus: train, from: qab, to: iu, weights: [10, 70]}
      - {corpus: back, from: qab, to: iu, weights: [0, 10], tag: true}
      - {corpus: mono, denoise: iu, weights: [10, 5]}
      - {corpus: mono, taboo: iu, weights: [10, 5]}
      - {corpus: mono, transliterate: iu-Latn, to: iu, weights: [10, 5]}
test: test
"""


def start_training(project, *arguments):
    """Returns the process once it has written a checkpoint."""
    command = [sys.executable, "-c", EAGER, *map(str, arguments)]
    process = subprocess.Popen(
        command, stderr=subprocess.PIPE, encoding="utf-8", cwd=project.folder
    )
    while not any(project.output.glob("steps/train-*/output/checkpoint.safetensors")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    return process


def weights(folder):
    return (folder / "model" / "weights.safetensors").read_bytes()


def test_every_task_killed_and_resumed_gives_the_same_weights_and_learns(project, caplog):
    for stem, languages in [("train", "qab iu"), ("back", "qab iu"), ("related", "qaa qab")]:
        project.corpus(stem, languages, rows=1000)
    project.corpus("mono", "iu", rows=500), project.corpus("test", "qab iu", rows=40)
    recipe = project.recipe(EVERY_TASK)

    with start_training(project, "run", recipe, "-o", "run") as process:
        with pytest.raises(InputError, match="Another Tolka command"):
            tolka.run(recipe, project.output)
        time.sleep(0.3)
        process.kill()
    assert not (project.output / "scores.json").exists()
    alone = project.folder / "alone"
    (alone / ".tolka").mkdir(parents=True)
    shutil.copy(project.output / "lock.json", alone)

    caplog.set_level("INFO", "tolka")
    resumed = tolka.run(recipe, project.output)
    assert "Going on from step" in caplog.text
    assert tolka.run(recipe, alone).scores == resumed.scores
    assert weights(alone) == weights(project.output)

    assert len({task for row in project.history("m")["losses"] for task in row["loss"]}) == 6
    [test] = resumed.scores["test"]
    assert test["scores"]["BLEU"]["score"] > 60 > 10 > test["copy"]["BLEU"]["score"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_a_build_is_stopped_moved_resumed_repeated_and_replayed(project):
    project.corpus("train", rows=2000), project.corpus("test", rows=40)
    build = (
        "build train.qaa train.qab --from qaa --to qab --test test.qaa --test test.qab --time 12s"
    )
    with start_training(project, *build.split(), "-o", "run") as process:
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert process.returncode == 130
    assert "Plan for translator" in said
    assert "same command again" in said
    assert "Traceback" not in said
    plans = json.loads((project.output / "lock.json").read_bytes())["decisions"]

    moved = project.output.rename(project.folder / "moved ž")
    result = tolka.run(moved / "recipe.yaml")
    locked = json.loads((moved / "lock.json").read_bytes())["decisions"]
    assert all(locked[key].items() >= plan.items() for key, plan in plans.items())
    assert locked.keys() == plans.keys()

    again = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tolka", *build.split(), "-o", moved.name],
        capture_output=True,
        encoding="utf-8",
        cwd=project.folder,
        check=True,
    )
    assert f"{result.scores['test'][0]['scores']['chrF']['score']:.2f}" in again.stdout
    assert "trained already" in again.stderr
    assert "torch" not in again.stderr

    first = weights(moved)
    shutil.rmtree(moved / "steps")
    tolka.run(moved / "recipe.yaml")
    assert weights(moved) == first
