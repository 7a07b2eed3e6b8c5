"""Recipes that translate their own training data, on a made-up language that is soon learnt."""

import json
import shutil
import sys

import pytest

import tolka
from tolka.cli.results import show
from tolka.errors import InputError
from tolka.pipeline.checks import check
from tolka.pipeline.dry_run import dry_run
from tolka.pipeline.models import Models

RECIPE = """
corpora:
  real: {files: [real.qaa, real.qab], languages: [qaa, qab]}
  dev: {files: [dev.qaa, dev.qab], languages: [qaa, qab]}
  test: {files: [test.qaa, test.qab], languages: [qaa, qab]}
  mono: {files: mono.qab, languages: qab}
  back: {translate: mono, to: qaa, model: base, rows: 300, sampling_topk: 3}
  again: {translate: mono, to: qaa, model: best, rows: 40, beam: 2}
  never: {translate: real, from: qaa, to: qab, model: best}
vocabularies:
  joint: {corpora: [real, mono], size: 400}
models:
  base:
    steps: 250
    architecture: {width: 64, heads: 2, feed_forward: 96, encoder_layers: 1, decoder_layers: 1}
    training: {batch_tokens: 384, dropout: 0, validations: 1}
    dev: dev
    tasks: {corpus: real, from: [qaa, qab], to: [qaa, qab]}
  lm: {steps: 3, architecture: {width: 32}, tasks: {corpus: mono, predict: qab}}
  spoilt:
    start_from: base
    steps: 8
    training: {batch_tokens: 128, learning_rate: 0.5, validations: 1}
    dev: dev
    tasks:
      - {corpus: real, from: [qaa, qab], to: [qaa, qab]}
      - {corpus: back, from: qaa, to: qab, tag: sampled}
  best: {best_of: [base, spoilt]}
  final:
    start_from: best
    prior: lm
    steps: 3
    training: {batch_tokens: 128, learning_rate: 0.001, validations: 1}
    dev: dev
    tasks:
      - {corpus: real, from: qaa, to: qab, weights: 1}
      - {corpus: again, from: qaa, to: qab, weights: 1, only_if: {model: base, beats: spoilt}}
      - {corpus: never, from: qaa, to: qab, weights: 8, only_if: {model: spoilt, beats: base}}
test: test
decoding: {beam: 1}
"""


@pytest.fixture(scope="module")
def original(module_project):
    project = module_project
    for stem, rows in [("real", 190), ("dev", 8), ("test", 8), ("mono", 400)]:
        project.corpus(stem, rows=rows)
    project.write("mono.qab", "\n".join(project.lines("test.qab") + project.lines("mono.qab")))
    project.result = tolka.run(project.recipe(RECIPE), project.output)
    return project


@pytest.fixture
def done(original, project):
    shutil.copytree(original.folder, project.folder, dirs_exist_ok=True)
    return project


def corpora_of(project, recipe):
    return Models(project.workspace(recipe)).space.corpora


def rows(stored, *columns):
    return stored.open().scan().select(columns).collect().rows()


def test_back_translations_stand_beside_their_own_lines_and_no_test_line(original):
    lines, models = original.lines("mono.qab"), Models(original.workspace(RECIPE))
    made = rows(models.space.corpora.for_training("again"), "line", "qaa", "qab")
    assert 30 < len(made) <= 40
    assert all(real == lines[line - 1] and line > 8 for line, _, real in made)
    translator = tolka.Translator(models.packaged(["base"]).folder, beam=2)
    _, synthetic, real = zip(*made, strict=True)
    assert list(synthetic) == translator.translate(real, "qab", "qaa", lines=True)


def test_only_the_data_that_helped_is_made_and_its_weight_stays_in_its_direction(original):
    [phase] = original.history("final")["phases"]
    assert phase["weights"] == {"qaa→qab real": 0.5, "qaa→qab again": 0.5}
    assert len([*original.output.glob("steps/shards-*")]) == 2


def test_the_prior_guides_training(original):
    assert all(entry["divergence"] for entry in original.history("final")["losses"])
    assert original.history("lm")["validations"][-1]["dev_loss"].keys() == {"mono-dev qab"}


def test_the_report_and_the_terminal_show_what_each_step_added(original, capsys):
    steps = {step["name"]: step for step in original.result.scores["steps"]}
    assert steps.keys() == {"base", "lm", "back", "spoilt", "best", "again", "final"}
    assert steps["back"]["kept"] <= steps["back"]["rows"] == 300
    base, spoilt, final = (steps[name]["dev"]["qaa-qab"] for name in ("base", "spoilt", "final"))
    assert final == round(original.result.scores["dev"][0]["scores"]["chrF"]["score"], 2)
    assert spoilt < base
    assert steps["final"]["gain"] == {"qaa-qab": pytest.approx(final - base)}
    show(original.result)
    for text in capsys.readouterr().out, original.result.report.read_text(encoding="utf-8"):
        assert f"({spoilt - base:+.2f})" in text
        assert "without qaa→qab never" in text


def test_a_second_run_redoes_nothing_and_an_edited_test_set_translates_no_corpus(done):
    before = done.finished_steps()
    tolka.run(done.recipe(RECIPE), done.output)
    assert done.redone(before) == []
    done.write("test.qaa", "\n".join([*done.lines("test.qaa"), "one more"]))
    done.write("test.qab", "\n".join([*done.lines("test.qab"), "yet another"]))
    tolka.run(done.recipe(RECIPE), done.output)
    assert {"shards", "train", "vocabulary"}.isdisjoint(done.redone(before))


def test_samples_depend_on_the_seed_alone(done):
    def sampled(recipe):
        return rows(corpora_of(done, recipe).as_given("back"), "line", "qaa")

    first = sampled(RECIPE)
    for folder in [*done.output.glob("steps/shards-*"), *done.output.glob("steps/synthetic-*")]:
        shutil.rmtree(folder)
    assert sampled(RECIPE) == first
    assert sampled(RECIPE.replace("topk: 3", "topk: 3, seed: 9")) != first


def test_a_time_becomes_rows_that_the_lock_keeps(done):
    timed = RECIPE.replace("rows: 300", "time: 0.0001s")
    assert 100 < corpora_of(done, timed).as_given("back").rows <= 128
    lock = json.loads((done.output / "lock.json").read_bytes())
    [decision] = [each for each in lock["decisions"].values() if each.get("seconds") == 0.0001]
    assert decision["rows"] == 128
    decision["rows"] = 200
    done.write("run/lock.json", json.dumps(lock))
    for folder in done.output.glob("steps/shards-*"):
        shutil.rmtree(folder)
    made = corpora_of(done, timed).as_given("back").open()
    assert len(made) + len(made.rejected().collect()) == 200


COMMAND = f"""
corpora:
  real: {{files: [real.qaa, real.qab], languages: [qaa, qab]}}
  other: {{files: [other.qaa, other.qac], languages: [qaa, qac]}}
  test: {{files: [test.qaa, test.qab], languages: [qaa, qab]}}
  made: {{translate: other, from: qac, to: qab, command: [{json.dumps(sys.executable)}, rules.py]}}
models:
  m: {{TINY, tasks: {{corpus: [real, made], from: qaa, to: qab}}}}
test: test
"""


@pytest.fixture
def ruled(project):
    """`rules.py` writes what `answers.json` holds for a line, and else the line backwards."""
    project.corpus("real", rows=40), project.corpus("test", rows=2)
    project.corpus("other", "qaa qac", rows=300)
    project.write("answers.json", "{}")
    project.write(
        "rules.py",
        "import json, sys\nanswers = json.load(open('answers.json'))\n"
        "for line in sys.stdin.read().splitlines(): print(answers.get(line, line[::-1]))",
    )
    return project


def test_faulty_and_held_out_translations_are_set_aside(ruled):
    sources, others = ruled.lines("other.qac"), ruled.lines("other.qaa")
    secret = max(
        (line[::-1] for line in ruled.corpus("secret", "qac")[0].read_text().split("\n")), key=len
    )
    ruled.write("test.qab", f"{secret}\nother words")
    long = [n for n, line in enumerate(others) if len(line) > 35]
    faults = {
        "loop": "po " * 12,
        "untranslated": others[long[1]],
        "length ratio": "po",
        "unlikely": "Wxq7 ZvbjY hQQf Xz0w JjkV bqGxY fDwz",
        "held out": secret,
    }
    answers = {sources[n]: text for n, text in zip(long, faults.values(), strict=False)}
    ruled.write("answers.json", json.dumps(answers))
    made = corpora_of(ruled, COMMAND).for_training("made")
    kept = rows(made, "qaa", "qab")
    assert kept == [(a, c[::-1]) for a, c in zip(others, sources, strict=True) if c not in answers]
    reasons = {}
    while made:
        reasons |= dict(made.open().rejected().select("line", "reason").collect().rows())
        [made] = made.origins or [None]
    assert reasons == {n + 1: reason for n, reason in zip(long, faults, strict=False)}


def test_an_edited_script_translates_again_and_a_model_does_without_an_empty_corpus(ruled):
    assert corpora_of(ruled, COMMAND).for_training("made").rows == 300
    ruled.write("rules.py", "import sys\nfor line in sys.stdin: print()")
    models = Models(ruled.workspace(COMMAND))
    assert [route.corpus for route in models.routes("m")] == ["real"]
    with pytest.raises(InputError, match="No row of 'made' passed"):
        Models(ruled.workspace(COMMAND.replace("[real, made]", "made"))).routes("m")


def test_a_model_of_synthetic_text_alone_has_no_dev_set_and_trains(ruled):
    result = tolka.run(ruled.recipe(COMMAND.replace("[real, made]", "made")), ruled.output)
    assert (len(result.scores["dev"]), len(result.scores["test"])) == (0, 1)


@pytest.mark.usefixtures("no_training")
def test_a_dry_run_shows_commands_and_a_missing_one_stops_a_run_at_once(ruled):
    recipe = ruled.recipe(COMMAND.replace(json.dumps(sys.executable), "no-such-program"))
    listed, _, missing = dry_run(recipe, ruled.output).partition("Missing:")
    assert "other translated by the command `no-such-program rules.py`" in listed
    assert "no-such-program" in missing
    with pytest.raises(InputError, match=r"line 5.*no program"):
        tolka.run(recipe, ruled.output)
    assert not ruled.output.exists()


ONE_WAY = "{steps: 1, tasks: {corpus: real, from: qaa, to: qab}}"


@pytest.mark.parametrize(
    ("right", "wrong", "mend"),
    [
        ("corpora: [real, mono]", "corpora: [real, back]", "text that its own models make"),
        ("model: base, rows", "model: final, rows", "cycle"),
        ("model: base, rows", "rows", "a `model`, a `command` or a `dictionary`"),
        ("model: base, rows", "command: [cat], rows", "Only a `model` has settings of the search"),
        ("to: qaa, model: base", "to: qaa, model: one", "not qab to qaa"),
        ("to: qaa, model: base", "to: qaa, model: lm", "no direction"),
        ("to: qaa, model: base", "to: qab, model: base", "pair qab with qab"),
        ("real, from: qaa, to: qab, model", "real, to: qab, model", "say which to read"),
        ("test: test", "test: back", "cannot come from a `translate`"),
        ("  mono: {", "  part: {split: back}\n  mono: {", "'back' is synthetic"),
        ("  mono: {", "  near: {sample: mono, rows: 9, like: test}\n  mono: {", "may not choose"),
        ("from: qaa, to: qab, weights: 1}", "denoise: qab, weights: 1}", "nothing trains"),
        ("beats: spoilt", "beats: spoilt, by: nan", "finite"),
        ("prior: lm", "prior: base", "not a language model"),
        ("start_from: best", "start_from: lm", "cannot start from each other"),
        ("corpus: mono, predict: qab", "corpus: real, predict: qaa", "target language"),
        ("size: 400}", "size: 400}\n  other: {corpora: real}", "must share a vocabulary"),
        ("back, from: qaa, to: qab, tag: sampled", "mono, predict: qab", "no other tasks"),
        ("languages: qab}", "languages: qab, synthetic: qaa}", "not in `languages`"),
    ],
)
def test_a_mistake_is_found_with_no_data(project, right, wrong, mend):
    assert right in RECIPE
    recipe = RECIPE.replace(right, wrong)
    with pytest.raises(InputError, match=rf"line \d+.*{mend}"):
        check(project.graph(recipe.replace("  lm:", f"  one: {ONE_WAY}\n  lm:")))


@pytest.mark.parametrize(
    ("sides", "languages"),
    [
        ("from: qac, to: qab", ("qaa", "qab")),
        ("from: qac, to: qab, keep: qac", ("qac", "qab")),
        ("from: qac, to: qaa", ("qac", "qaa")),
    ],
)
def test_a_translation_is_paired_with_the_other_side_if_it_can_be(project, sides, languages):
    recipe = COMMAND.replace("from: qac, to: qab", sides).replace("[real, made]", "real")
    graph = project.graph(recipe)
    assert (graph.languages["made"], graph.synthetic["made"]) == (languages, languages[1:])


def test_a_dev_set_is_split_off_real_text_only(project):
    recipe = COMMAND.replace("[real, made]", "[real, made, test]").replace("test: test", "")
    recipe = recipe.replace("test.qab], languages", "test.qab], synthetic: qaa, languages")
    assert [each.corpus for each in project.graph(recipe).dev["m"]] == ["real-dev"]
