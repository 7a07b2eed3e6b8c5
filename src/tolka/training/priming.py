"""First weights that are read off the corpus, so that a model starts as a crude dictionary.

From random weights, a model spends its first thousand steps on finding out that the source matters.
A token and its translation occur in the same pairs, so latent semantic analysis of the pairs gives
them nearly the same embedding. Cross-attention that looks for what is like its query, and passes on
what it finds, then raises the scores of the source's translations through the tied output layer.
"""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from tolka.models.transformer import CrossAttention, Transformer
from tolka.subwords.lattice import Longs
from tolka.tasks.examples import Examples
from tolka.tasks.stream import Stream
from tolka.training.device import on_threads

_EXAMPLES, _TOKENS = 100_000, 6_000_000
_ITERATIONS, _RIDGE = 3, 0.01
# How loud a cross-attention's output is at first, beside the embedding that it is added to.
_PASSED_ON = 0.5


def prime_on(model: Transformer, stream: Stream, share: float, threads: int) -> None:
    with on_threads(threads):
        prime(model, stream.survey(_EXAMPLES, _TOKENS), share)


@torch.no_grad()
def prime(model: Transformer, examples: Examples, share: float) -> None:
    """`share` of each seen token's embedding, by variance, comes from the examples."""
    table, width = model.embedding, model.architecture.width
    if len(examples) <= width:
        return
    directions = token_directions(examples, len(table), width)
    length = table.norm(dim=1).mean()
    mixed = share**0.5 * length * directions + (1 - share) ** 0.5 * table
    table.copy_(mixed.where(directions.any(1, keepdim=True), table))
    for block in model.decoder.blocks:
        if isinstance(block, CrossAttention):
            values = torch.nn.init.orthogonal_(torch.empty(width, width))
            block.key_value.weight.copy_(torch.cat([block.query.weight, values]))
            block.output.weight.copy_(_PASSED_ON * values.T)


def token_directions(examples: Examples, size: int, width: int) -> Tensor:
    """Unit rows [size, width], alike for tokens of the same pairs and zero for unseen ones.

    A few rounds of subspace iteration. Unlike singular vectors, its result does not turn with the
    rounding, so machines agree on it.
    """
    sides = examples.source_lengths, examples.target_lengths
    pair = np.concatenate([np.repeat(np.arange(len(examples)), lengths) for lengths in sides])
    token = np.concatenate([examples.source, examples.target])
    cells, counts = np.unique(pair * size + token, return_counts=True)
    pair, token = np.divmod(cells, size)
    # A long pair says less about any two of its tokens.
    weight = counts / np.sqrt(np.add(*sides))[pair]
    # Every token has the same say, however frequent.
    say = weight / np.bincount(token, weight**2)[token]
    to_tokens, to_pairs = (
        _sparse(token, pair, weight, size),
        _sparse(pair, token, say, len(examples)),
    )

    pairs = torch.randn(len(examples), width)
    for _ in range(_ITERATIONS):
        pairs = to_pairs(to_tokens(pairs - pairs.mean(0)))
        pairs = _decorrelate(pairs - pairs.mean(0))
    return F.normalize(to_tokens(pairs), dim=1)


def _decorrelate(columns: Tensor) -> Tensor:
    """Nearly orthonormal ones. QR would fill a tiny corpus's missing directions with rounding."""
    gram = columns.T @ columns
    gram.diagonal().add_(_RIDGE * gram.diagonal().mean() + 1e-6)
    return columns @ torch.linalg.cholesky(gram, upper=True).inverse()


def _sparse(
    rows: Longs, columns: Longs, values: NDArray[np.float64], height: int
) -> Callable[[Tensor], Tensor]:
    """Multiplies by a sparse matrix, several times as fast as PyTorch's sparse tensors do."""
    ordered, order = torch.from_numpy(rows).int().sort(stable=True)
    starts = torch.searchsorted(ordered, torch.arange(height))
    indices, weights = torch.from_numpy(columns)[order], torch.from_numpy(values).float()[order]
    return lambda dense: F.embedding_bag(
        indices, dense.contiguous(), starts, mode="sum", per_sample_weights=weights
    )
