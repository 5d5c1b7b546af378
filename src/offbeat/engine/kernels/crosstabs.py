"""Count rows, and total their scores, by the groups of two columns at once."""

import numpy as np

from offbeat.engine.kernels.compiling import Array, kernel, step

_NARROWER = 0.85  # each of two spans must leave no more of the other, or the news is the rest
_BLOCK = 1 << 15  # rows at a time, whose codes then stay in the processor's cache


@kernel
def place(tops: Array, numbers: Array, out: Array) -> None:
    """Count the `tops` below each number. Their number, with padding, is a power of two."""
    for row in range(len(numbers)):
        found, stride = 0, len(tops) >> 1
        while stride:  # with no branch to mispredict, this is several times as fast as NumPy's
            found += stride * (tops[np.uint64(found + stride - 1)] < numbers[row])
            stride >>= 1
        out[row] = found


@kernel
def add_up(codes: Array, rows: Array, weights: Array, tables: Array, out: Array) -> None:
    """Add the weights of these rows to tables: (first column, second, its width, start in `out`).

    A table whose width is 0 has only a first column.
    """
    block = np.empty((len(codes), min(_BLOCK, len(rows))), np.uint16)
    for start in range(0, len(rows), _BLOCK):
        some, own = rows[start : start + _BLOCK], weights[start : start + _BLOCK]
        for column in range(len(codes)):
            for i in range(len(some)):
                block[column, i] = codes[column, np.uint64(some[i])]
        for table in range(len(tables)):
            first, second = block[tables[table, 0]], block[tables[table, 1]]
            width, cells = tables[table, 2], out[tables[table, 3] :]
            if width:
                for i in range(len(own)):
                    cells[np.uint64(first[i] * width + second[i])] += own[i]
            else:
                for i in range(len(own)):
                    cells[np.uint64(first[i])] += own[i]


@kernel
def best_cell(
    counts: Array, totals: Array, firsts: Array, seconds: Array, least: int, most: int, top: float
) -> tuple[float, int, int]:
    """Find the two spans whose rows differ most, in one direction, from the rest of each span.

    `counts` and `totals` are cumulative along both axes, and no score is above `top`. Gives the
    smaller of the two squared differences, in standard errors, and the spans' places.
    """
    best, best_first, best_second = 0.0, -1, -1
    last_row, last = counts.shape[0] - 1, counts.shape[1] - 1
    for i in range(len(firsts)):
        above, below = firsts[i, 0], firsts[i, 1]
        n_first = counts[below, last] - counts[above, last]
        of_first = totals[below, last] - totals[above, last]
        for j in range(len(seconds)):
            left, right = seconds[j, 0], seconds[j, 1]
            n = counts[below, right] - counts[above, right]
            n -= counts[below, left] - counts[above, left]
            n_second = counts[last_row, right] - counts[last_row, left]
            smaller = min(n_first, n_second)
            if n < least or n > min(smaller - least, _NARROWER * smaller, most):
                continue
            total = totals[below, right] - totals[above, right]
            total -= totals[below, left] - totals[above, left]
            in_first = _signed_square(n, total / top, n_first, of_first / top)
            if abs(in_first) > best:
                of_second = totals[last_row, right] - totals[last_row, left]
                in_second = _signed_square(n, total / top, n_second, of_second / top)
                if in_first * in_second > 0 and abs(in_second) > best:
                    best, best_first, best_second = min(abs(in_first), abs(in_second)), i, j
    return best, best_first, best_second


@step
def _signed_square(n: int, total: float, n_all: int, total_all: float) -> float:
    """The variance is that of a share a third of the way to the group's, as Bernstein's is."""
    excess = total * n_all - total_all * n
    share = (total_all + excess / (3 * n)) / n_all
    return excess * abs(excess) / (max(share * (1 - share), 1e-12) * n * n_all * (n_all - n))
