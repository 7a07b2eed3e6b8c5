"""Choosing where to train, and in which precision."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tolka.cores import allowed_cores
from tolka.errors import InputError

if TYPE_CHECKING:
    import torch

Precision = Literal["float32", "bfloat16"]


@dataclass(frozen=True)
class Device:
    kind: Literal["cpu", "cuda"]
    name: str
    precision: Precision
    threads: int
    gflops: float
    """The measured rate of matrix products, on all of the device."""

    @property
    def dtype(self) -> "torch.dtype":
        import torch

        return torch.bfloat16 if self.precision == "bfloat16" else torch.float32


def choose_device(
    name: Literal["auto", "cpu", "cuda"] = "auto", precision: Precision | Literal["auto"] = "auto"
) -> Device:
    """A CUDA GPU when there is one, and bfloat16 where it is measured to be faster."""
    import torch

    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA GPU. Install a CUDA build of it, or use `cpu`.")
    on_gpu = name != "cpu" and torch.cuda.is_available()
    threads = allowed_cores()
    rates: dict[Precision, float] = {
        candidate: _matmul_gflops(getattr(torch, candidate), on_gpu) * (1 if on_gpu else threads)
        for candidate in ("float32", "bfloat16")
        if precision in ("auto", candidate)
    }
    # Conversions cost something, so a tie goes to float32.
    chosen = max(rates, key=lambda key: rates[key] * (1.2 if key == "float32" else 1.0))
    if on_gpu:
        return Device("cuda", torch.cuda.get_device_name(), chosen, threads, round(rates[chosen]))
    instructions = torch.backends.cpu.get_cpu_capability()
    return Device("cpu", f"CPU ({instructions})", chosen, threads, round(rates[chosen], 1))


def free_memory(device: Device) -> float:
    """The bytes that training may still take there."""
    if device.kind == "cuda":
        import torch

        return torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved()
    return free_main_memory()


def free_main_memory() -> float:
    """The bytes that this process may hold, within a container's limit."""
    import psutil

    limit = Path("/sys/fs/cgroup/memory.max")
    allowed = limit.read_text().strip() if limit.exists() else "max"
    free = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    return free if allowed == "max" else min(free, int(allowed))


def _matmul_gflops(dtype: "torch.dtype", on_gpu: bool) -> float:
    """The best of a few products, on the GPU or on one core, so that other load matters little."""
    import torch

    size = 4096 if on_gpu else 384
    matrix = torch.full((size, size), 0.7, dtype=dtype, device="cuda" if on_gpu else "cpu")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    times: list[float] = []
    while len(times) < 3 or (len(times) < 20 and sum(times[1:]) < 0.05):
        start = time.perf_counter()
        (matrix @ matrix.T)[0, 0].item()
        times.append(time.perf_counter() - start)
    torch.set_num_threads(threads)
    return 2 * size**3 / min(times) / 1e9
