"""Updates on a CUDA GPU, replayed from graphs.

A small model's step is a thousand kernels that take less time to run than to launch. So each shape
of batch is recorded once, and the host never waits for a result inside a step.
"""

from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor

from tolka.models.context import MaskedContext, attention_bias
from tolka.models.network import Network
from tolka.models.transformer import Transformer
from tolka.tasks.examples import Examples
from tolka.training.batches import Batch, pack_grid
from tolka.training.device import Device
from tolka.training.loss import backpropagate
from tolka.training.optimiser import Optimiser
from tolka.training.prior import Guide, Teacher
from tolka.training.settings import Training
from tolka.training.steps import Stepper

# The host runs at most this many steps ahead, so that its clock tells the device's time.
_LEAD = 3


def masked_contexts(
    model: Network, batch: Batch, dropout: float
) -> tuple[MaskedContext, MaskedContext]:
    """Contexts in which each token sees only its own sentence."""

    def same(queries: Tensor, keys: Tensor) -> Tensor:
        return queries[2, :, :, None] == keys[2, :, None, :]

    shape, dtype = model.architecture, model.output[0].dtype
    source, target = batch.source, batch.target
    within_source, within_target, across = (
        attention_bias(allowed, dtype)
        for allowed in (same(source, source), same(target, target).tril(), same(target, source))
    )
    return (
        MaskedContext(shape, source[1], within_source, dropout=dropout),
        MaskedContext(shape, target[1], within_target, across, dropout),
    )


def masked_guide(teacher: Teacher, batch: Batch, decoding: MaskedContext) -> Guide:
    """Of the whole batch, under the decoder's mask: a graph's shapes cannot follow the tasks."""
    context = MaskedContext(teacher.model.architecture, decoding.positions, decoding.bias)
    return teacher.guide(batch, context)


class CudaStepper(Stepper[Optimiser]):
    def __init__(
        self,
        model: Transformer,
        settings: Training,
        device: Device,
        tasks: int,
        teacher: Teacher | None = None,
    ) -> None:
        optimiser = Optimiser(model, settings, Tensor.cuda, device.dtype)
        super().__init__(optimiser, settings, device, tasks, teacher, workers=1)
        self.model = model
        self._gradient = torch.zeros_like(self.optimiser.master)
        self._step_tally = torch.zeros_like(self.tally)
        self._rates = self.tally.new_zeros(3)
        self._stream = torch.cuda.Stream()
        self._pool = torch.cuda.graph_pool_handle()
        self._gradient_graphs: dict[torch.Size, tuple[Batch, torch.cuda.CUDAGraph]] = {}
        self._update_graph: torch.cuda.CUDAGraph | None = None
        self._in_flight: deque[torch.cuda.Event] = deque()

    def close(self) -> None:
        self._gradient_graphs.clear()
        self._update_graph = None
        torch.cuda.empty_cache()

    def _accumulate(self, micro_batches: list[Examples], seed: str) -> None:
        self._gradient.zero_()
        self._step_tally.zero_()
        for examples in micro_batches:
            batch = pack_grid(examples)
            if known := self._gradient_graphs.get(batch.weights.shape):
                inputs, graph = known
                for to, tensor in zip(inputs.tensors(), batch.tensors(), strict=True):
                    to.copy_(tensor.pin_memory(), non_blocking=True)
                graph.replay()
            else:
                self._add_new_shape(Batch(*(tensor.cuda() for tensor in batch.tensors())))

    def _add_new_shape(self, batch: Batch) -> None:
        def add_gradient() -> None:
            contexts = masked_contexts(self.model, batch, self.settings.dropout)
            parameters, smoothing = self.optimiser.parameters, self.settings.label_smoothing
            guide = masked_guide(self.teacher, batch, contexts[1]) if self.teacher else None
            gradient, tally = backpropagate(
                self.model, parameters, batch, contexts, smoothing, self.tally.size(1), guide=guide
            )
            self._gradient += gradient
            self._step_tally += tally

        self._gradient_graphs[batch.weights.shape] = batch, self._run_and_record(add_gradient)

    def _update(self, rates: Tensor) -> None:
        self._rates.copy_(rates.pin_memory(), non_blocking=True)
        if self._update_graph:
            self._update_graph.replay()
        else:
            self._update_graph = self._run_and_record(self._apply)
        self._in_flight.append(torch.cuda.current_stream().record_event())
        if len(self._in_flight) > _LEAD:
            self._in_flight.popleft().synchronize()

    def _apply(self) -> None:
        finite = self._gradient.sum().isfinite()
        gradient, rates = self._gradient.where(finite, 0), self._rates * finite
        for part in self.optimiser.shares[0]:
            self.optimiser.update(part, gradient[part.span], rates)
        self.tally += self._step_tally.where(finite, 0)
        self.failures.add_(1).mul_(~finite)

    def _run_and_record(self, work: Callable[[], None]) -> torch.cuda.CUDAGraph:
        """The real run also warms the libraries up, which recording needs."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            work()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, self._stream):
            work()
        torch.cuda.current_stream().wait_stream(self._stream)
        return graph
