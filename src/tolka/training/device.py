"""Choosing where to train, and in which precision."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tolka.cores import allowed_cores
from tolka.errors import InputError
from tolka.training.ranks import this_rank

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)

Kind = Literal["cpu", "cuda", "mps"]
DeviceName = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["float32", "bfloat16"]

# Guesses, in bytes a second: a GPU's PCIe link, and a network of 10 Gbit/s.
_GPU_LINK, _NETWORK = 10e9, 1e9


@dataclass(frozen=True)
class Device:
    """What one rank trains on."""

    kind: Kind
    name: str
    precision: Precision
    threads: int
    gflops: float
    """The measured rate of matrix products, on all of the device."""
    ranks: int = 1
    """How many such devices share each batch."""

    @property
    def is_gpu(self) -> bool:
        return self.kind != "cpu"

    @property
    def dtype(self) -> "torch.dtype":
        import torch

        return torch.bfloat16 if self.precision == "bfloat16" else torch.float32

    def describe(self) -> str:
        times = f"{self.ranks} × " if self.ranks > 1 else ""
        threads = "" if self.is_gpu else f", {self.threads} threads"
        return f"{times}{self.name}{threads}, {self.precision}"

    def summing_seconds(self, weights: int) -> float:
        """A guess at adding up the ranks' float32 gradients, which go round a ring twice."""
        return 2 * 4 * weights * (1 - 1 / self.ranks) / (_GPU_LINK if self.is_gpu else _NETWORK)


def choose_device(
    name: DeviceName = "auto", precision: Precision | Literal["auto"] = "auto"
) -> Device:
    """A GPU when there is one, and bfloat16 where it is measured to be faster."""
    import torch

    kind, threads = _kind(name), own_cores()
    if kind == "cuda":
        take_gpu()
        title = torch.cuda.get_device_name()
    elif kind == "mps":
        title, precision = "Apple GPU", "float32" if precision == "auto" else precision
    else:
        title = f"CPU ({torch.backends.cpu.get_cpu_capability()})"
    rates: dict[Precision, float] = {
        each: _matmul_gflops(getattr(torch, each), kind) * (threads if kind == "cpu" else 1)
        for each in ("float32", "bfloat16")
        if precision in ("auto", each)
    }
    # Conversions cost something, so a tie goes to float32.
    chosen = max(rates, key=lambda key: rates[key] * (1.2 if key == "float32" else 1.0))
    return Device(kind, title, chosen, threads, round(rates[chosen], 1), this_rank().count)


def own_cores() -> int:
    """This rank's share of its machine's cores."""
    if "SLURM_CPUS_PER_TASK" in os.environ and "TORCHELASTIC_RUN_ID" not in os.environ:
        return allowed_cores()  # Each rank is a task, with cores of its own.
    return max(1, allowed_cores() // this_rank().local_count)


@contextmanager
def on_threads(count: int) -> Iterator[None]:
    """Holds PyTorch to `count` threads. By itself it knows nothing of a container's quota."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def take_gpu() -> None:
    """Makes `cuda` mean this rank's own GPU."""
    import torch

    rank, found = this_rank(), torch.cuda.device_count()
    if rank.local_count > found:
        raise InputError(
            f"This machine has {rank.local_count} training processes and {found} CUDA GPUs."
            " Start one for each GPU, with `torchrun --nproc-per-node gpu`."
        )
    if rank.count > 1:
        torch.cuda.set_device(rank.local_number)


def free_memory(device: Device) -> float:
    """The bytes that one rank's training may still take there."""
    import torch

    if device.kind == "cuda":
        return torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved()
    if device.kind == "mps":
        return min(free_main_memory(), torch.mps.recommended_max_memory())
    return free_main_memory() / this_rank().local_count


def free_main_memory() -> float:
    """The bytes that this process may hold, within a container's or a Slurm job's limit."""
    import psutil

    limit = Path("/sys/fs/cgroup/memory.max")
    allowed = limit.read_text().strip() if limit.exists() else "max"
    free = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    names = "SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE"
    per_node, per_cpu, cpus = (int(os.environ.get(name, 0)) for name in names)
    if megabytes := per_node or per_cpu * cpus:
        free = min(free, megabytes << 20)
    return free if allowed == "max" else min(free, int(allowed))


def _kind(name: DeviceName) -> Kind:
    import torch

    if name in ("auto", "cuda") and torch.cuda.is_available():
        return "cuda"
    if name == "cuda":
        raise InputError("PyTorch finds no CUDA GPU. Install a CUDA build of it, or use `cpu`.")
    if name == "cpu":
        return "cpu"
    # No backend of `torch.distributed` takes its tensors.
    if not (torch.backends.mps.is_available() and this_rank().count == 1):
        if name == "mps":
            raise InputError("`mps` needs a Mac with an Apple GPU, and no `torchrun`. Use `cpu`.")
        return "cpu"
    from tolka.training.probe import fault_of

    if name == "auto" and (fault := fault_of("mps")):
        log.warning(f"Training on the CPU, as the Apple GPU failed a trial: {fault}")
        return "cpu"
    return "mps"


def _matmul_gflops(dtype: "torch.dtype", kind: Kind) -> float:
    """The best of a few products, on the GPU or on one core, so that other load matters little."""
    import torch

    size = 384 if kind == "cpu" else 4096
    matrix = torch.full((size, size), 0.7, dtype=dtype, device=kind)
    times: list[float] = []
    with on_threads(1):
        while len(times) < 3 or (len(times) < 20 and sum(times[1:]) < 0.05):
            start = time.perf_counter()
            (matrix @ matrix.T)[0, 0].item()
            times.append(time.perf_counter() - start)
    return 2 * size**3 / min(times) / 1e9
