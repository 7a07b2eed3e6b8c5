import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tolka.errors import InputError
from tolka.models.transformer import Transformer
from tolka.training import loop, steps, worker
from tolka.training.cpu import CpuStepper, count_workers
from tolka.training.loop import CHECKPOINT, EVENTS, HISTORY, WEIGHTS, train
from tolka.training.validation import ChrfValidator


@pytest.fixture(autouse=True)
def no_child_processes(monkeypatch):
    """They would outlast these short runs in starting, and would not see the patches below."""
    monkeypatch.setattr(CpuStepper, "_start_children", lambda *_: None)


def history(folder):
    return json.loads((folder / HISTORY).read_text())


def weights(folder):
    return torch.cat([tensor.flatten() for tensor in load_file(folder / WEIGHTS).values()])


def interrupt(job, folder, step, monkeypatch, pace=None):
    """Trains with a checkpoint at every step, and stops just after one."""
    save = loop._Run._save

    def save_then_stop(run):
        save(run)
        if run.state.step == step:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
        patch.setattr(loop, "_CHECKPOINT_OVERHEAD", float("inf"))
        patch.setattr(loop._Run, "_save", save_then_stop)
        with pytest.raises(KeyboardInterrupt):
            train(job, folder, pace=pace)


@pytest.mark.parametrize(("precision", "positions"), [("float32", "rotary"), ("bfloat16", "shaw")])
def test_a_model_learns(make_job, kind, precision, positions, tmp_path):
    job = make_job(kind, precision, positions=positions, steps=400, dropout=0.02)
    assert train(job, tmp_path).chrf > 75
    losses = history(tmp_path)["losses"]
    assert set(losses[0]["loss"]) == {"forward", "denoise"}
    assert set(losses[-1]["loss"]) == {"forward"}
    assert [phase["start_step"] for phase in history(tmp_path)["phases"]] == [0, 100]
    events = EventAccumulator(str(tmp_path / EVENTS)).Reload()
    assert [event.step for event in events.Tensors("chrf/dev")] == [100, 200, 300, 400]


@pytest.mark.parametrize(("precision", "step"), [("float32", 7), ("bfloat16", 23)])
def test_resumed_equals_uninterrupted(make_job, precision, step, tmp_path, monkeypatch):
    job = make_job(precision=precision)
    alone = train(job, tmp_path / "alone")
    interrupt(job, tmp_path / "resumed", step, monkeypatch)
    assert train(job, tmp_path / "resumed") == alone
    assert torch.equal(weights(tmp_path / "alone"), weights(tmp_path / "resumed"))
    curves = [[e["loss"] for e in history(tmp_path / n)["losses"]] for n in ("alone", "resumed")]
    assert curves[0] == curves[1]


def test_a_run_resumes_on_another_device(make_job, kind, tmp_path, monkeypatch):
    interrupt(make_job("cpu", "float32", 2, steps=300, dropout=0.02), tmp_path, 20, monkeypatch)
    outcome = train(make_job(kind, "bfloat16", 1, steps=300, dropout=0.02), tmp_path)
    assert outcome.steps == 300
    assert outcome.chrf > 75


def test_a_recorded_pace_repeats_a_timed_run(make_job, tmp_path):
    job = make_job(steps=1_000_000)
    timed = train(job, tmp_path / "timed", seconds=1)
    assert timed.pace
    assert train(job, tmp_path / "replayed", seconds=1000, pace=timed.pace) == timed
    assert torch.equal(weights(tmp_path / "timed"), weights(tmp_path / "replayed"))


def test_a_slow_start_does_not_end_a_timed_run_early(make_job, tmp_path, monkeypatch):
    """As on a GPU, where the first steps record graphs and take forty times as long."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)

    def step(self, examples, number, *rest):
        clock.now += 0.32 if number <= 12 else 0.008

    monkeypatch.setattr(loop, "time", clock)
    monkeypatch.setattr(steps.Stepper, "step", step)
    train(replace(make_job(steps=2130), dev=[]), tmp_path, seconds=20)
    assert clock.now == pytest.approx(20, abs=0.5)


@pytest.mark.parametrize("seconds", [0.02, 0.1, 0.3])
def test_steps_that_a_gpu_has_queued_count_as_time(make_job, seconds, tmp_path, monkeypatch):
    """The host runs three steps ahead, and catches up whenever it reads a result."""
    clock = SimpleNamespace(now=0.0, done=0.0, monotonic=lambda: clock.now)

    def step(*_):
        clock.done = max(clock.done, clock.now) + seconds
        clock.now = max(clock.now, clock.done - 3 * seconds)

    def read(_):
        clock.now = clock.done

    monkeypatch.setattr(loop, "time", clock)
    monkeypatch.setattr(steps.Stepper, "step", step)
    monkeypatch.setattr(loop._Run, "_check_failures", read)
    monkeypatch.setattr(loop._Run, "_record_losses", read)
    train(replace(make_job(steps=400), dev=[]), tmp_path, seconds=400 * seconds)
    assert history(tmp_path)["phases"][1]["start_step"] == pytest.approx(100, abs=3)


def test_accumulation_and_devices_give_the_same_update(make_job, kind, tmp_path):
    settings = {"steps": 4, "dropout": 0.0, "validations": 1}
    if kind != "cpu":  # A GPU never samples its softmax.
        settings["candidates"] = 0
    train(make_job(threads=1, **settings), tmp_path / "whole")
    train(make_job(kind, threads=7, micro_batch_tokens=100, **settings), tmp_path / "parts")
    whole, parts = weights(tmp_path / "whole"), weights(tmp_path / "parts")
    assert (whole - parts).norm() < 1e-4 * whole.norm()


def test_early_stopping_keeps_the_best_weights(make_job, tmp_path, monkeypatch):
    scores, seen = iter([99, 10, 30, 20, 25, 90]), []

    def scripted(self, model):
        seen.append(model.embedding.clone())
        return {"dev": next(scores)}

    monkeypatch.setattr(ChrfValidator, "__call__", scripted)
    outcome = train(make_job(validations=8, steps=48, patience=2), tmp_path)
    # The first score falls in the first phase, whose weights are never the ones kept.
    assert (outcome.steps, outcome.chrf, history(tmp_path)["best_step"]) == (30, 30, 18)
    assert torch.equal(load_file(tmp_path / WEIGHTS)["embedding"], seen[2])
    assert "did not improve" in history(tmp_path)["stop"]


def test_a_phase_that_stops_improving_gives_its_steps_to_the_next(make_job, tmp_path, monkeypatch):
    scores = iter([90, 80, *range(14)])
    monkeypatch.setattr(ChrfValidator, "__call__", lambda *_: {"dev": next(scores)})
    outcome = train(make_job(validations=16, steps=32, patience=1), tmp_path)
    assert [phase["start_step"] for phase in history(tmp_path)["phases"]] == [0, 4]
    assert (outcome.steps, outcome.chrf) == (32, 13)


def test_a_child_starts_from_its_parent(make_job, tmp_path):
    train(make_job(), tmp_path / "parent")
    job = make_job(steps=1, learning_rate=1e-9, embedding_learning_rate=1e-9)
    train(replace(job, start_from=tmp_path / "parent" / WEIGHTS, seed=2), tmp_path / "child")
    torch.testing.assert_close(weights(tmp_path / "child"), weights(tmp_path / "parent"))


def poison(monkeypatch, bad_steps):
    step = steps.Stepper.step

    def poisoned(self, examples, number, *rest):
        if number in bad_steps:
            examples = replace(examples, weight=examples.weight * float("nan"))
        step(self, examples, number, *rest)

    monkeypatch.setattr(steps.Stepper, "step", poisoned)


def test_a_non_finite_update_is_skipped(make_job, kind, tmp_path, monkeypatch):
    poison(monkeypatch, {3, 4, 20, 40})
    assert train(make_job(kind), tmp_path).steps == 40
    assert weights(tmp_path).isfinite().all()


def test_divergence_stops_and_keeps_a_good_checkpoint(make_job, kind, tmp_path, monkeypatch):
    interrupt(make_job(kind), tmp_path, 5, monkeypatch)
    poison(monkeypatch, range(8, 100))
    with pytest.raises(InputError, match=r"diverged.*learning_rate.*checkpoint"):
        train(make_job(kind), tmp_path)
    assert load_file(tmp_path / CHECKPOINT)["master"].isfinite().all()


def test_too_little_memory_shrinks_the_micro_batch(make_job, tmp_path, monkeypatch, caplog):
    backpropagate, room = worker.backpropagate, 128

    def cramped(model, parameters, batch, *rest):
        if batch.weights.numel() > room:
            torch.empty(1 << 60, dtype=torch.uint8)
        return backpropagate(model, parameters, batch, *rest)

    monkeypatch.setattr(worker, "backpropagate", cramped)
    assert train(make_job(steps=4), tmp_path / "fits").steps == 4
    assert "Memory is short" in caplog.text
    room = 1
    with pytest.raises(InputError, match="too little memory"):
        train(make_job(steps=4), tmp_path / "does not")


@pytest.mark.parametrize("step", [18, 24, 30])
def test_early_stopping_survives_a_kill(make_job, step, tmp_path, monkeypatch):
    """At the best validation, at a stale one, and at the one that ends the run."""
    job = make_job(validations=8, steps=48, patience=2)

    def script(scores):
        monkeypatch.setattr(ChrfValidator, "__call__", lambda *_: {"dev": next(scores)})

    script(iter([99, 10, 30, 20, 25]))
    alone = train(job, tmp_path / "alone")
    script(iter([99, 10, 30, 20, 25]))
    interrupt(job, tmp_path / "resumed", step, monkeypatch)
    assert train(job, tmp_path / "resumed") == alone
    assert torch.equal(weights(tmp_path / "alone"), weights(tmp_path / "resumed"))


@pytest.mark.parametrize("step", [4, 11, 12])
def test_a_corrected_pace_survives_a_kill_up_to_the_last_step(
    make_job, step, tmp_path, monkeypatch
):
    job, pace = make_job(validations=2), [[4, 30], [9, 12]]
    alone = train(job, tmp_path / "alone", pace=pace)
    interrupt(job, tmp_path / "resumed", step, monkeypatch, pace=pace)
    assert train(job, tmp_path / "resumed", seconds=1000) == alone
    assert torch.equal(weights(tmp_path / "alone"), weights(tmp_path / "resumed"))


def test_a_training_that_has_ended_is_not_done_again(make_job, tmp_path, monkeypatch, caplog):
    first = train(make_job(validations=1), tmp_path, pace=[[2, 4]])
    monkeypatch.delattr(steps.Stepper, "step")
    with caplog.at_level("INFO", "tolka"):
        assert train(make_job(validations=1), tmp_path, seconds=1000) == first
    assert "ended already" in caplog.text
    assert any((tmp_path / EVENTS).iterdir())


@pytest.mark.parametrize("kept", [0, 100, -1])
def test_a_damaged_checkpoint_is_trained_afresh(make_job, kept, tmp_path, monkeypatch, caplog):
    job = make_job(steps=4, validations=1)
    alone = train(job, tmp_path / "alone")
    interrupt(job, tmp_path, 2, monkeypatch)
    (tmp_path / CHECKPOINT).write_bytes((tmp_path / CHECKPOINT).read_bytes()[:kept])
    assert train(job, tmp_path) == alone
    assert "is damaged" in caplog.text
    assert torch.equal(weights(tmp_path), weights(tmp_path / "alone"))


@pytest.mark.parametrize("count", [1, 3])
def test_an_overflow_in_the_last_steps_is_never_saved(make_job, count, tmp_path, monkeypatch):
    job = make_job(steps=count, learning_rate=1e30, embedding_learning_rate=1e30, validations=1)
    with pytest.raises(InputError, match="diverged"):
        train(job, tmp_path)
    with pytest.raises(InputError, match="diverged"):
        interrupt(job, tmp_path, 1, monkeypatch)
    assert not list(tmp_path.glob("*.safetensors"))


def test_an_empty_dev_set_is_left_out(make_job, tmp_path):
    job = make_job(steps=2, validations=1)
    empty = replace(job.dev[0], name="empty", sources=[], references=[])
    assert train(replace(job, dev=[empty]), tmp_path / "alone").chrf is None
    train(replace(job, dev=[empty, *job.dev]), tmp_path / "beside")
    assert list(history(tmp_path / "beside")["validations"][0]["chrf"]) == ["dev"]


def test_validation_writes_only_what_a_translator_may(make_job):
    job = make_job()
    vocabulary, model = job.vocabulary, Transformer(job.architecture, len(job.vocabulary))
    logits = torch.zeros(len(vocabulary))
    for rank, token in enumerate(["x", "</s>", "<0x0A>", "<spare:0>", "<to:hsb>"], 1):
        logits[vocabulary.tokens.index(token)] = rank
    model.step = lambda tokens, state: logits.repeat(len(tokens), 1)
    dev = replace(job.dev[0], sources=["a " * 2000], references=["x"])
    assert ChrfValidator([dev], vocabulary, 1, 1024)(model) == {"dev": 100}


def test_any_number_of_cores_is_shared_among_several_workers():
    for threads in range(1, 130):
        workers = count_workers(threads, batch_tokens=1536, weights=1_000_000)
        assert min(threads, 3) <= workers <= 6
        assert 0.8 * threads <= threads // workers * workers <= threads
