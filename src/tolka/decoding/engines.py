"""The two ways to run a model folder: CTranslate2 for one model, PyTorch for several."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Protocol

import ctranslate2

from tolka.bundle.files import damaged
from tolka.bundle.folder import Bundle
from tolka.cores import allowed_cores
from tolka.decoding.settings import Decoding, Hypothesis, batches, best_of
from tolka.decoding.shortlist import fewest_choices

logger = logging.getLogger(__name__)

Rows = Sequence[Sequence[int]]
Found = dict[int, Hypothesis]

# Source tokens times beam in one batch. Past this, a small model's time goes on getting fresh
# memory for its logits. A large one has twice as many, since each step reads all its weights.
CPU_BATCH = 1_000
GPU_BATCH, _SMALLEST_GPU_BATCH = 32_000, 500
# Source tokens times beam times bytes of float32 weights, for each core: about five seconds of a
# CPU's work. Below it, starting CUDA takes longer than it saves.
GPU_WORK = 2e12
# Up to this many such bytes, a model samples in several copies. A larger one keeps cores busy.
_SMALL_MODEL = 1 << 28
_LANES = 4
# Setting CTranslate2's seed restarts every generator in the process.
_SAMPLING = threading.Lock()
_NO_GPU = "Translating on the CPU, as CTranslate2 can't use the GPU: %s"


class Engine(Protocol):
    """Any number of threads may call one engine."""

    def translate(
        self, sources: Rows, decoding: Decoding, prefix: Sequence[int] = (), scores: bool = True
    ) -> list[Hypothesis]:
        """The best translation of each framed source, as it goes on from `prefix`.

        Without `scores`, its score may be 0, which saves greedy search a softmax at each step.
        """

    def score(self, sources: Rows, targets: Rows) -> list[list[float]]:
        """The log-probability of each token of each target, and of the end token after it."""


def open_engine(members: Sequence[Bundle]) -> Engine:
    return FastEngine(members[0]) if len(members) == 1 else EnsembleEngine(members)


class FastEngine:
    """One model in CTranslate2, with a worker on each core, or on a GPU once that pays.

    A GPU always computes in float32, so a trial of the bundle's `compute_type` must be `cpu_only`.
    """

    def __init__(self, bundle: Bundle, cpu_only: bool = False) -> None:
        self._bundle, self._cpu_only, self._gpu_batch = bundle, cpu_only, GPU_BATCH
        self._vocabulary = bundle.vocabulary
        self._banned = [[token] for token in self._spell(bundle.vocabulary.unwritable)]
        self._cores = allowed_cores()
        self._work = 0
        self._searches: set[int] = set()
        """The threads that are searching now."""
        self._shortlisted = fewest_choices(bundle)
        weights = bundle.engine / "model.bin"
        try:
            self._size = weights.stat().st_size * (4 if bundle.compute_type == "int8" else 1)
            # Workers with a batch each beat threads that share one: a step's matrices are small.
            self._cpu = self._load("cpu", inter_threads=self._cores, intra_threads=1)
        except (OSError, RuntimeError, ValueError) as error:
            raise damaged(weights, error) from error

    def translate(
        self, sources: Rows, decoding: Decoding, prefix: Sequence[int] = (), scores: bool = True
    ) -> list[Hypothesis]:
        run = partial(
            self._sample if decoding.samples else self._search,
            partial(self._batch, sources, decoding, prefix, scores),
            sources,
            decoding,
        )
        self._work += sum(map(len, sources)) * decoding.width * self._size
        found = self._on_gpu(run) if self._work > GPU_WORK * self._cores else None
        found = found or run(self._cpu)
        return [found[index] for index in range(len(sources))]

    def score(self, sources: Rows, targets: Rows) -> list[list[float]]:
        results = self._cpu.score_batch(
            list(map(self._spell, sources)),
            list(map(self._spell, targets)),
            # Scoring holds the logits of every token in a batch.
            max_batch_size=CPU_BATCH // 4,
            batch_type="tokens",
            max_input_length=0,
        )
        return [result.log_probs for result in results]

    @property
    def _cpu_batch(self) -> int:
        return CPU_BATCH if self._size <= _SMALL_MODEL else 2 * CPU_BATCH

    def _load(self, device: str, **threads: int) -> ctranslate2.Translator:
        compute_type = self._bundle.compute_type if device == "cpu" else "float32"
        path = str(self._bundle.engine)
        return ctranslate2.Translator(path, device, compute_type=compute_type, **threads)

    @cached_property
    def _gpu(self) -> ctranslate2.Translator | None:
        if self._cpu_only or not ctranslate2.get_cuda_device_count():
            return None
        try:
            return self._load("cuda")
        except (RuntimeError, ValueError) as error:
            logger.info(_NO_GPU, error)
            return None

    def _on_gpu(self, run: Callable[[ctranslate2.Translator], Found]) -> Found | None:
        while (gpu := self._gpu) is not None:
            try:
                return run(gpu)
            except RuntimeError as error:
                if "out of memory" in str(error) and self._gpu_batch > _SMALLEST_GPU_BATCH:
                    self._gpu_batch //= 2
                    continue
                # CUDA's libraries load at first use, and another process may hold the memory.
                logger.info(_NO_GPU, error)
                self._gpu = None
        return None

    def _search(
        self,
        run: Callable[[ctranslate2.Translator, list[int]], Found],
        sources: Rows,
        decoding: Decoding,
        translator: ctranslate2.Translator,
    ) -> Found:
        """Small batches cost more for each source, so a search is cut only for its own workers."""
        self._searches.add(threading.get_ident())
        try:
            tokens = self._gpu_batch // decoding.beam
            if translator is self._cpu:
                workers = -(-self._cores // len(self._searches))
                share = -(-len(sources) // workers) * max(map(len, sources), default=0)
                tokens = min(self._cpu_batch // decoding.beam, share)
            # A batch waits ready for each worker, so that none idles while Python reads results.
            dealt = list(batches(sources, tokens))
            return _gather(partial(run, translator), dealt, 2 * self._cores)
        finally:
            self._searches.discard(threading.get_ident())

    def _sample(
        self,
        run: Callable[[ctranslate2.Translator, list[int]], Found],
        sources: Rows,
        decoding: Decoding,
        translator: ctranslate2.Translator,
    ) -> Found:
        """Deals the batches into lanes, whose number is the same on any machine.

        Each worker draws from a generator of its own, so each lane has a worker to itself.
        """
        on_cpu = translator is self._cpu
        dealt = list(batches(sources, self._cpu_batch if on_cpu else self._gpu_batch, decoding))
        with _SAMPLING:
            workers = self._lanes if on_cpu else [translator]
            # The largest 32-bit number would ask for a random seed.
            ctranslate2.set_random_seed(decoding.seed % (2**32 - 1))

            def lane(number: int) -> Found:
                return _gather(partial(run, workers[number]), dealt[number :: len(workers)], 1)

            return _gather(lane, range(len(workers)), self._cores)

    @cached_property
    def _lanes(self) -> list[ctranslate2.Translator]:
        lanes = _LANES if self._size <= _SMALL_MODEL else 1
        return [self._load("cpu", intra_threads=max(1, self._cores // lanes)) for _ in range(lanes)]

    def _batch(
        self,
        sources: Rows,
        decoding: Decoding,
        prefix: Sequence[int],
        scores: bool,
        translator: ctranslate2.Translator,
        batch: list[int],
    ) -> Found:
        """Sources of any length share a batch, under the limit of the first and longest."""
        limit = decoding.limit(len(sources[batch[0]]))
        results = translator.translate_batch(
            [self._spell(sources[index]) for index in batch],
            [self._spell(prefix)] * len(batch) if prefix else None,
            beam_size=decoding.width,
            num_hypotheses=decoding.width,
            length_penalty=decoding.length_penalty,
            no_repeat_ngram_size=decoding.no_repeat_ngram,
            sampling_topk=min(decoding.sampling_topk, self._shortlisted or len(self._vocabulary)),
            sampling_temperature=decoding.temperature,
            suppress_sequences=self._banned,
            # The folder's shortlist, if it has one. Forced tokens need not be on it, and
            # CTranslate2 keeps a token's place from one list to the next, where it is wrong.
            use_vmap=bool(self._shortlisted) and not prefix,
            # By default it would cut the source at 1,024 tokens and the translation at 256.
            max_input_length=0,
            max_decoding_length=len(prefix) + limit,
            min_decoding_length=len(prefix) + 1,
            return_end_token=True,
            return_scores=scores or decoding.width > 1,
        )
        found, repeated = {}, []
        for index, result in zip(batch, results, strict=True):
            texts, own = result.hypotheses, decoding.limit(len(sources[index]))
            if not result.scores:  # A greedy search would have begun the same under any limit.
                texts = [texts[0][: len(prefix) + own]]
            elif own < limit and max(map(len, texts)) - len(prefix) >= own:
                repeated.append(index)
            found[index] = self._hypothesis(texts, result.scores, len(prefix), decoding)
        # Under its own limit, no neighbour has a say in a search.
        for again in batches([sources[index] for index in repeated], CPU_BATCH, decoding):
            rows = [repeated[place] for place in again]
            found |= self._batch(sources, decoding, prefix, scores, translator, rows)
        return found

    def _hypothesis(
        self, texts: list[list[str]], scores: list[float], forced: int, decoding: Decoding
    ) -> Hypothesis:
        table, eos, hypotheses = self._vocabulary.ids, self._vocabulary.eos, []
        for tokens, score in zip(texts, scores or [0.0], strict=True):
            ids = [table[token] for token in tokens[forced:]]
            if forced:
                # CTranslate2 takes forced tokens as certain, but counts them in the length.
                score *= (len(tokens) / max(1, len(ids))) ** decoding.length_penalty
            finished = ids[-1:] == [eos]
            hypotheses.append(Hypothesis(ids[:-1] if finished else ids, score, finished))
        return hypotheses[0] if len(hypotheses) == 1 else best_of(hypotheses)

    def _spell(self, ids: Sequence[int]) -> list[str]:
        tokens = self._vocabulary.tokens
        return [tokens[token] for token in ids]


def _gather[T](work: Callable[[T], Found], jobs: Sequence[T], threads: int) -> Found:
    if min(threads, len(jobs)) <= 1:
        parts = list(map(work, jobs))
    else:
        with ThreadPoolExecutor(threads) as pool:
            parts = list(pool.map(work, jobs))
    return {index: hypothesis for part in parts for index, hypothesis in part.items()}


class EnsembleEngine:
    """Models that vote on each token, in PyTorch, on a CUDA GPU if there is one."""

    def __init__(self, members: Sequence[Bundle]) -> None:
        import torch
        from safetensors import SafetensorError

        from tolka.decoding.search import Controls
        from tolka.models.export import load_model

        device = "cuda" if torch.cuda.is_available() else "cpu"
        # PyTorch counts the machine's cores, not those that a container may use.
        torch.set_num_threads(min(torch.get_num_threads(), allowed_cores()))
        self._suppress = members[0].vocabulary.unwritable
        self._controls = Controls.of(members[0].vocabulary)
        # One search takes every core, and a second beside it would only take more memory.
        self._turn = threading.Lock()
        self._models = []
        for member in members:
            try:
                self._models.append(load_model(member).to(device))
            except (OSError, SafetensorError) as error:
                raise damaged(member.weights, error) from error

    def translate(
        self, sources: Rows, decoding: Decoding, prefix: Sequence[int] = (), scores: bool = True
    ) -> list[Hypothesis]:
        from tolka.decoding.search import search

        with self._turn:
            return search(self._models, sources, decoding, self._suppress, prefix, self._controls)

    def score(self, sources: Rows, targets: Rows) -> list[list[float]]:
        from tolka.decoding.search import score_targets

        with self._turn:
            return score_targets(self._models, sources, targets, self._controls)
