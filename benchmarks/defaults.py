"""Changes one of the planner's choices at a time, and scores each change on dev at equal time.

    python -m benchmarks.defaults DATA --from de --to hsb --pairs 10000 --time 2m [CHANGE...]

The time is for training alone. Scores are greedy, on up to 1,000 dev lines. A change is one of the
names below, or settings of `training` or `architecture`, such as dropout=0.2,width=128. It may also
set `seed`, `sampling`, and the shares of `reverse` and `taboo`.
A change that grows spends the first 40% of the time with half of the batch or of the layers.

With --gflops, no clock runs: each change gets the steps that the planner expects of two cores with
that rate. So a GPU tries in seconds what takes them minutes, though with no sampled softmax.
"""

import json
import random
import tempfile
import time
from dataclasses import fields, replace
from pathlib import Path

from benchmarks.data import data_lines, pair_parser
from tolka.models.architecture import Architecture
from tolka.models.transformer import Transformer
from tolka.pipeline.durations import parse_duration
from tolka.pipeline.planning import REFERENCE_DEVICE
from tolka.pipeline.sizing import Methods, Workload, choose_methods, size_model, vocabulary_size
from tolka.subwords.learning import VocabularySettings, learn_vocabulary
from tolka.tasks.schedule import Schedule
from tolka.tasks.task import Task
from tolka.training import checkpoints
from tolka.training.device import choose_device
from tolka.training.files import HISTORY, WEIGHTS
from tolka.training.job import Job
from tolka.training.loop import train
from tolka.training.settings import Training
from tolka.training.validation import DevSet

CHANGES = {
    "planned": {},
    "full-softmax": {"candidates": 0},
    "no-recombining": {"recombining": 0},
    "no-priming": {"priming": 0},
    "no-averaging": {"average": 0},
    "shallow-decoder": {"moved_layers": 1},
    "both-directions": {"reverse": 0.25},
    "growing-batch": {"growing": "batch"},
    "growing-model": {"growing": "model"},
}
DEV_LINES = 1000
EARLY_SHARE = 0.4


def settings_of(change: str) -> dict:
    if change in CHANGES:
        return dict(CHANGES[change])
    return {key: json.loads(value) for key, value in (s.split("=") for s in change.split(","))}


def schedule_of(pair: tuple[str, str], texts: list[list[str]], methods: Methods) -> Schedule:
    """The tasks that `build` gives one direction."""
    drawn = {"sampling": methods.sampling}
    shares = {
        Task("forward", "translate", *pair, *texts, **drawn): 1 - methods.reverse - methods.taboo,
        Task("back", "translate", *pair[::-1], *texts[::-1], **drawn): methods.reverse,
    }
    for code, text in zip(pair, texts, strict=True):
        shares[Task(f"taboo {code}", "taboo", code, code, text, **drawn)] = methods.taboo / 2
    return Schedule(
        [task for task in shares if shares[task]], [1], [[*filter(None, shares.values())]]
    )


def taken(given: dict, kind: type) -> dict:
    return {each.name: given.pop(each.name) for each in fields(kind) if each.name in given}


def grown(job: Job, what: str, folder: Path, seconds: float | None) -> Job:
    """Does the early part of a job that grows, and gives the rest of it."""
    shape, planned = job.architecture, job.training
    early = replace(planned, cooldown=0, average=0, steps=round(2 * EARLY_SHARE * planned.steps))
    if what == "batch":
        early = replace(early, batch_tokens=planned.batch_tokens // 2)
    else:
        halved = {key: -(-getattr(shape, key) // 2) for key in ("encoder_layers", "decoder_layers")}
        shape = replace(shape, **halved)
    train(replace(job, architecture=shape, training=early, dev=[], seed=2), folder, seconds)
    # A new layer's output projections are zero, so it leaves the model's function as it was.
    fresh = Transformer(job.architecture, len(job.vocabulary)).state_dict()
    checkpoints.save(folder / "grown", fresh | checkpoints.load(folder / WEIGHTS)[0])
    rest = 1 - EARLY_SHARE
    late = {"steps": round(rest * planned.steps), "cooldown": planned.cooldown / rest}
    training = replace(planned, warmup_steps=10, **late)
    return replace(job, training=training, start_from=folder / "grown")


def outcome_of(job: Job, growing: str | None, seconds: float | None) -> tuple[float, int]:
    """Dev chrF, and the target tokens trained on."""
    with tempfile.TemporaryDirectory() as name:
        folder, started = Path(name), time.monotonic()
        if growing:
            job = grown(job, growing, folder / "early", seconds and EARLY_SHARE * seconds)
        outcome = train(job, folder, seconds and seconds - (time.monotonic() - started))
        histories = [json.loads(path.read_bytes()) for path in folder.rglob(HISTORY)]
    return outcome.chrf, sum(each["target_tokens"] for each in histories)


def main() -> None:
    parser = pair_parser(__doc__)
    parser.add_argument("changes", nargs="*", default=[*CHANGES], help=", ".join(CHANGES))
    parser.add_argument("--pairs", type=int, default=10_000)
    parser.add_argument("--time", type=parse_duration, default="2m")
    parser.add_argument("--gflops", type=float, help="plan for two cores of this rate")
    options = parser.parse_intermixed_args()

    pair, seconds, device = (options.source, options.target), options.time, choose_device()
    sized_for = replace(REFERENCE_DEVICE, gflops=options.gflops) if options.gflops else device
    dev = [data_lines(options.data, f"dev.{code}")[:DEV_LINES] for code in pair]
    held_out = {"", *dev[0], *dev[1]}
    rows = zip(*(data_lines(options.data, f"train.{code}") for code in pair), strict=True)
    usable = [row for row in rows if held_out.isdisjoint(row)]
    random.Random(1).shuffle(usable)
    texts = [list(side) for side in zip(*usable[: options.pairs], strict=True)]

    characters = sum(map(len, texts[1]))
    methods = choose_methods(Workload(characters, characters), sized_for, seconds)
    workload = Workload(characters, characters, sampling=methods.sampling)
    size = vocabulary_size(workload, sized_for, seconds)
    learning = VocabularySettings(methods.vocabulary, size, dampening="none")
    vocabulary = learn_vocabulary(dict(zip(pair, texts, strict=True)), learning)
    print(f"{device.describe()}; {len(texts[0]):,} pairs, {len(vocabulary):,} tokens, {methods}")

    for change in options.changes:
        given = settings_of(change)
        chosen, shape = replace(methods, **taken(given, Methods)), taken(given, Architecture)
        growing, seed = given.pop("growing", None), given.pop("seed", 1)
        main = replace(workload, main_share=1 - chosen.reverse - chosen.taboo)
        sizing = main, len(vocabulary), sized_for, seconds
        if moved := given.pop("moved_layers", 0):
            planned = size_model(*sizing, shape, given)[0]
            shape |= {
                "width": planned.width,
                "encoder_layers": planned.encoder_layers + moved,
                "decoder_layers": planned.decoder_layers - moved,
            }
        model, training = size_model(*sizing, shape, given)
        training = replace(training, validations=1, validation_sentences=DEV_LINES)
        if device.is_gpu:
            training = replace(training, max_length=Training.max_length)
        schedule, sets = schedule_of(pair, texts, chosen), [DevSet("dev", *pair, *dev)]
        job = Job(vocabulary, model, training, schedule, sets, device, seed)
        chrf, tokens = outcome_of(job, growing, None if options.gflops else seconds)
        print(
            f"{change:<32}{chrf:6.1f} chrF{tokens / 1e6:6.1f}M tokens   {model.width} wide,"
            f" {model.encoder_layers}+{model.decoder_layers}, dropout {training.dropout:g},"
            f" recombining {training.recombining:g}",
            flush=True,
        )


if __name__ == "__main__":
    main()
