"""Making a model folder from trained weights, and checking that its fast engine is the model."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from tolka.atomic import scratch
from tolka.bundle.folder import Bundle, open_members, shared_directions
from tolka.decoding.engines import FastEngine
from tolka.decoding.settings import Decoding
from tolka.decoding.shortlist import add_shortlists
from tolka.languages.detection import learn_profile
from tolka.languages.normalise import Normaliser
from tolka.models.architecture import MAX_POSITIONS, Architecture
from tolka.models.checkpoint import load_network
from tolka.models.export import export, load_transformer
from tolka.models.transformer import Transformer
from tolka.scoring.metrics import chrf
from tolka.subwords.vocabulary import BOS, EOS, Vocabulary

if TYPE_CHECKING:
    from tolka.training.validation import DevSet

logger = logging.getLogger(__name__)

# In mean log-probability. Rounding gives about 1e-6; a wrong layer gives tenths.
FLOAT32_TOLERANCE = 2e-3
INT8_TOLERANCE = 0.3
INT8_SENTENCES = 500
# A pretrained model takes ten to a hundred times as long over each.
INT8_PRETRAINED_SENTENCES = 150
# Fewer sentences can't show a loss as small as the tolerance.
INT8_FEWEST_SENTENCES = 50

_GREEDY = Decoding(beam=1)


@dataclass(frozen=True)
class _Sample:
    source: list[int]
    """Framed."""
    target: str
    """The language to write."""
    reference: str


def package(
    weights: Path,
    model: Architecture | Path,
    vocabulary: Vocabulary,
    directions: Sequence[tuple[str, str]],
    normalisers: Mapping[str, Normaliser],
    dev: Sequence["DevSet"],
    folder: Path,
    *,
    abbreviations: Mapping[str, Sequence[str]] | None = None,
    max_length: int = 128,
    written: Mapping[str, Sequence[str]] | None = None,
) -> Bundle:
    """Fills `folder` with a checked model. `max_length` is that of its longest training source.

    `model` is the architecture, or the folder in which `adapt` left a pretrained model. `written`
    is all the text that it learnt to write, by language, from which it gets its shortlists.
    """
    sources = sorted({source for source, _ in directions})
    samples = _samples(dev, vocabulary, normalisers, directions)
    bundle = Bundle(
        folder,
        directions=list(directions),
        normalisers={code: normalisers[code] for code in sources},
        abbreviations={code: sorted((abbreviations or {}).get(code, ())) for code in sources},
        longest_source=_longest_source([len(sample.source) for sample in samples], max_length),
        architecture={} if isinstance(model, Path) else asdict(model),
        profiles=_profiles(dev, {code for pair in directions for code in pair}),
    )
    vocabulary.save(folder)
    samples = [sample for sample in samples if len(sample.source) <= bundle.longest_source]
    most = INT8_PRETRAINED_SENTENCES if isinstance(model, Path) else INT8_SENTENCES
    samples, ample = (samples[:: max(1, -(-len(samples) // size))] for size in (most, 4 * most))
    if isinstance(model, Path):
        bundle = _add_pretrained(bundle, weights, model)
    else:
        _add_transformer(bundle, weights, [sample.source for sample in samples[:7]])
    bundle = _in_int8_if_as_good(bundle, samples, ample)
    if written:
        framed = {code: [s.source for s in samples if s.target == code] for code in written}
        add_shortlists(bundle, FastEngine(bundle, cpu_only=True), written, framed)
    bundle.save()
    return bundle


def _add_transformer(bundle: Bundle, weights: Path, sources: Sequence[list[int]]) -> None:
    shutil.copyfile(weights, bundle.weights)
    model, vocabulary = load_transformer(bundle), bundle.vocabulary
    export(model, vocabulary, bundle.engine)
    # The table's last tokens make a source too, so that the check needs no dev set.
    source, target = bundle.directions[0]
    probe = vocabulary.frame_source(range(len(vocabulary))[-12:], target, source=source)
    check_engine(bundle, model, [probe, *sources])


def _add_pretrained(bundle: Bundle, weights: Path, adapted: Path) -> Bundle:
    from tolka.pretrained.adaptation import write_generation
    from tolka.pretrained.conversion import convert
    from tolka.pretrained.record import Record

    record = Record.load(adapted)
    assert record
    bundle = replace(bundle, base=record.base)
    shutil.copytree(adapted, bundle.network, ignore=shutil.ignore_patterns(bundle.weights.name))
    shutil.copyfile(weights, bundle.weights)
    replace(record, directions=bundle.directions).save(bundle.network)
    write_generation(bundle.vocabulary, {target for _, target in bundle.directions}, bundle.network)
    convert(bundle.network, bundle.vocabulary, bundle.directions[0], bundle.engine)
    return bundle


def package_ensemble(folders: Sequence[Path], folder: Path) -> Bundle:
    """Fills `folder` with copies of the models, which then translate as one."""
    members = open_members(folders)
    bundle = replace(
        members[0],
        folder=folder,
        directions=shared_directions(members),
        longest_source=min(member.longest_source for member in members),
        architecture={},
        compute_type="float32",
        member_count=len(members),
    )
    members[0].vocabulary.save(folder)
    for index, member in enumerate(members):
        shutil.copytree(member.folder, bundle.member_folder(index))
    bundle.save()
    return bundle


@torch.inference_mode()
def check_engine(bundle: Bundle, model: Transformer, sources: Sequence[list[int]]) -> None:
    """Has PyTorch score what CTranslate2 wrote. Comparing two searches would trip on ties."""
    suppress = torch.tensor(bundle.vocabulary.unwritable)
    found = FastEngine(bundle, cpu_only=True).translate(sources, _GREEDY)
    for source, hypothesis in zip(sources, found, strict=True):
        state = model.start(torch.tensor([source]))
        target = hypothesis.ids + [EOS] * hypothesis.finished
        total = 0.0
        for previous, token in zip([BOS, *target], target, strict=False):
            logits = model.step(torch.tensor([previous]), state)[0]
            logits[suppress] = -torch.inf
            if previous == BOS:
                logits[EOS] = -torch.inf
            total += logits.log_softmax(0)[token].item()
        expected = total / len(target) ** _GREEDY.length_penalty
        if not abs(hypothesis.score - expected) <= FLOAT32_TOLERANCE:
            raise RuntimeError(
                f"CTranslate2 scores a translation {hypothesis.score:.4f} and PyTorch "
                f"{expected:.4f}, so {bundle.engine} is not the trained model."
            )


def _samples(
    dev: Sequence["DevSet"],
    vocabulary: Vocabulary,
    normalisers: Mapping[str, Normaliser],
    directions: Sequence[tuple[str, str]],
) -> list[_Sample]:
    return [
        _Sample(vocabulary.frame_source(ids, each.target, source=each.source), each.target, text)
        for each in dev
        if (each.source, each.target) in directions
        for ids, text in zip(
            vocabulary.encode(map(normalisers[each.source], each.sources), each.source),
            each.references,
            strict=True,
        )
    ]


def _profiles(dev: Sequence["DevSet"], languages: Collection[str]) -> dict[str, dict[str, int]]:
    texts: dict[str, list[str]] = {code: [] for code in sorted(languages)}
    for each in dev:
        for code, side in (each.source, each.sources), (each.target, each.references):
            texts.get(code, []).extend(side)
    return {code: learn_profile(lines) for code, lines in texts.items() if lines}


def _longest_source(lengths: Sequence[int], max_length: int) -> int:
    """A model drops words from a source much longer than those that it commonly saw.

    Splitting costs quality too, so all but the rarest sentences stay whole.
    """
    usual = sorted(lengths)[len(lengths) * 99 // 100] if lengths else max_length
    return min(max(64, usual * 5 // 4), max_length, MAX_POSITIONS // 3)


def _in_int8_if_as_good(
    bundle: Bundle, samples: Sequence[_Sample], ample: Sequence[_Sample]
) -> Bundle:
    if len(samples) < INT8_FEWEST_SENTENCES:
        return bundle
    with scratch(bundle.engine) as folder:
        trial = replace(bundle, folder=folder, compute_type="int8")
        bundle.vocabulary.save(trial.folder)
        if bundle.base:
            from tolka.pretrained.conversion import export_network

            export_network(load_network(bundle.network), bundle.vocabulary, trial.engine, int8=True)
        else:
            export(load_transformer(bundle), bundle.vocabulary, trial.engine, int8=True)
        if not _is_as_good(bundle, trial, samples, ample):
            return bundle
        shutil.rmtree(bundle.engine)
        trial.engine.rename(bundle.engine)
    return replace(bundle, compute_type="int8")


def _is_as_good(
    exact: Bundle, rounded: Bundle, samples: Sequence[_Sample], ample: Sequence[_Sample]
) -> bool:
    scores = _chrf(exact, samples), _chrf(rounded, samples)
    good = scores[0] - scores[1] < INT8_TOLERANCE
    if not good and len(ample) > len(samples):
        # The noise of so few sentences is about the tolerance, and float32 is half as fast.
        return _is_as_good(exact, rounded, ample, ample)
    logger.info(
        "Dev chrF is %.1f in float32 and %.1f in int8: the model will run in %s.",
        *scores,
        (rounded if good else exact).compute_type,
    )
    return good


def _chrf(bundle: Bundle, samples: Sequence[_Sample]) -> float:
    engine, vocabulary = FastEngine(bundle, cpu_only=True), bundle.vocabulary
    by_prefix = defaultdict(list)
    for sample in samples:
        by_prefix[tuple(vocabulary.target_prefix(sample.target))].append(sample)
    found = [
        hypothesis.ids
        for prefix, group in by_prefix.items()
        for hypothesis in engine.translate([s.source for s in group], _GREEDY, prefix, scores=False)
    ]
    references = [sample.reference for group in by_prefix.values() for sample in group]
    return chrf(vocabulary.decode(found), references)
