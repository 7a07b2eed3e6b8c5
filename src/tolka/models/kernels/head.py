"""What attention does to one head of one sentence, in a float32 work area.

Scores are held as [key, query], in rows of `span`: the softmax then runs down the lanes.
"""

from tolka.models.kernels.lanes import (
    LANES,
    Flat,
    exp,
    if_positive,
    kernel,
    lane_numbers,
    load,
    load_one,
    maximum,
    splat,
    store,
    swap_neighbours,
    transpose_block,
)


@kernel
def gather(
    source: Flat, at: int, stride: int, rows: int, size: int, rotary: Flat, work: Flat, to: int
) -> None:
    """Copies one head's rows into the work area, turned by their positions if there is a table."""
    for row in range(rows):
        for i in range(0, size, LANES):
            x = load(source, at + row * stride + i)
            if rotary.size:
                angle = 2 * row * size + i
                x = x * load(rotary, angle) + swap_neighbours(x) * load(rotary, angle + size)
            store(work, to + row * size + i, x)


@kernel
def scatter(
    out: Flat, to: int, stride: int, rows: int, size: int, rotary: Flat, work: Flat, at: int
) -> None:
    """The transpose of `gather`."""
    for row in range(rows):
        for i in range(0, size, LANES):
            x = load(work, at + row * size + i)
            if rotary.size:
                angle = 2 * row * size + i
                x = x * load(rotary, angle) - swap_neighbours(x) * load(rotary, angle + size)
            store(out, to + row * stride + i, x)


@kernel
def product(
    work: Flat, a: int, down: int, across: int, b: int, out: int, rows: int, inner: int, size: int
) -> None:
    """out [rows, size] = a [rows, inner] @ b [inner, size]; `down` and `across` are a's strides.

    Rows are rounded up to a multiple of four. The extra ones are never read.
    """
    for row in range(0, rows, 4):
        for column in range(0, size, LANES):
            sum0 = sum1 = sum2 = sum3 = splat(0)
            for k in range(inner):
                x = load(work, b + k * size + column)
                at = a + row * down + k * across
                sum0 += load_one(work, at) * x
                sum1 += load_one(work, at + down) * x
                sum2 += load_one(work, at + 2 * down) * x
                sum3 += load_one(work, at + 3 * down) * x
            at = out + row * size + column
            store(work, at, sum0)
            store(work, at + size, sum1)
            store(work, at + 2 * size, sum2)
            store(work, at + 3 * size, sum3)


@kernel
def transpose(work: Flat, at: int, rows: int, size: int, to: int) -> None:
    for row in range(0, rows, LANES):
        for i in range(0, size, LANES):
            transpose_block(work, at + row * size + i, size, work, to + i * rows + row, rows)


@kernel
def fold(work: Flat, at: int, keys: int, extra: int, span: int, outward: bool) -> None:
    """Adds each distance's row to the keys at that distance or, outward, sums them into it."""
    limit = extra // 2
    if outward:
        for i in range(keys * span, (keys + extra) * span):
            work[at + i] = 0
    for key in range(keys):
        for query in range(keys):
            real = at + key * span + query
            shared = at + (keys + limit + max(-limit, min(limit, key - query))) * span + query
            if outward:
                work[shared] += work[real]
            else:
                work[real] += work[shared]


@kernel
def softmax(work: Flat, at: int, keys: int, span: int, scale: float, causal: bool) -> None:
    for column in range(0, span, LANES):
        first, end = at + column, at + keys * span
        # Above zero in the lanes whose query may see the key.
        sight = lane_numbers() + (column + 0.5 if causal else keys)
        peak = hidden = splat(-1e30)
        for i in range(first, end, span):
            x = if_positive(sight, load(work, i) * scale, hidden)
            store(work, i, x)
            peak = maximum(peak, x)
            sight = sight - 1
        mass = splat(0)
        for i in range(first, end, span):
            x = exp(load(work, i) - peak)
            store(work, i, x)
            mass += x
        inverse = 1 / mass
        for i in range(first, end, span):
            store(work, i, load(work, i) * inverse)


@kernel
def softmax_backward(work: Flat, p: int, d: int, keys: int, span: int, scale: float) -> None:
    for column in range(0, span, LANES):
        mean = splat(0)
        for i in range(column, keys * span, span):
            mean += load(work, p + i) * load(work, d + i)
        for i in range(column, keys * span, span):
            store(work, d + i, load(work, p + i) * (load(work, d + i) - mean) * scale)


@kernel
def add_bias(
    work: Flat, at: int, keys: int, span: int, bias: Flat, centre: int, factor: float
) -> None:
    """Adds factor * bias[centre + query - key] to each score."""
    for key in range(keys):
        for query in range(0, span, LANES):
            i = at + key * span + query
            store(work, i, load(work, i) + load(bias, centre + query - key) * factor)


@kernel
def add_bias_backward(
    work: Flat, at: int, keys: int, span: int, d_bias: Flat, centre: int, factor: float
) -> None:
    """There are as many queries as keys. The lanes past them hold what an earlier head left."""
    for query in range(0, span, LANES):
        real = (keys - query - 0.5) - lane_numbers()
        for key in range(keys):
            d = if_positive(real, load(work, at + key * span + query) * factor, splat(0))
            store(d_bias, centre + query - key, load(d_bias, centre + query - key) + d)
