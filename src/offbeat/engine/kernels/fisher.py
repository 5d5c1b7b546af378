"""Fisher's test and Poisson's tails, in logarithms, since the p-values that matter underflow."""

import math

from offbeat.engine.kernels.compiling import Array, hot_step, kernel, step

# A screen lets through a log p this far above the critical value. That is far more than `lgamma`
# rounds by, so it never drops what the full test would keep.
LOG_SLACK = 1e-3
_NEGLIGIBLE = 1e-17  # a term this much smaller than a sum is below the precision of a float


@step
def log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)


@step
def log_chance(a: int, b: int, c: int, d: int) -> float:
    """The chance of exactly the table [[a, b], [c, d]], given its margins."""
    return log_choose(a + b, a) + log_choose(c + d, c) - log_choose(a + b + c + d, a + c)


@hot_step
def may_be_significant(
    count: int, covered: int, total: int, known: int, log_critical: float, log_rows: float
) -> bool:
    """Is it too early to say that `count` of `covered` is no higher than `total` of `known`?"""
    excess = float(count * known - covered * total)
    if excess <= 0:
        return False
    # Two floors under Fisher's p: exp(-χ²) / rows, which is cheap, and the table's own chance.
    chi_squared = excess * excess * known / covered / total / (known - covered) / (known - total)
    if -chi_squared - log_rows > log_critical + LOG_SLACK:
        return False
    rest = total - count
    return (
        log_chance(count, covered - count, rest, known - covered - rest) <= log_critical + LOG_SLACK
    )


@step
def _log_tail(a: int, b: int, c: int, d: int) -> float:
    total = term = 1.0
    for i in range(min(b, c)):
        term *= (b - i) * (c - i) / ((a + i + 1.0) * (d + i + 1.0))
        total += term
        if term < _NEGLIGIBLE * total:
            break
    return log_chance(a, b, c, d) + math.log(total)


@kernel
def log_p_values(tables: Array, out: Array) -> None:
    """For each row `a, b, c, d`: the chance of an `a` at least this large."""
    for i in range(len(tables)):
        a, b, c, d = tables[i, 0], tables[i, 1], tables[i, 2], tables[i, 3]
        if a == 0 or d == 0:
            out[i] = 0.0
        elif a * d > b * c:
            out[i] = min(_log_tail(a, b, c, d), 0.0)
        else:  # the other tail is the short one
            out[i] = math.log1p(-math.exp(_log_tail(b + 1, a - 1, d - 1, c + 1)))


@kernel
def log_poisson_tails(counts: Array, means: Array, upper: bool, out: Array) -> None:
    """Give the chance of at most each count, or with `upper` of at least that many."""
    for i in range(len(counts)):
        count, mean = counts[i], means[i]
        # Terms shrink away from the mean, so where the tail holds it, the other tail is summed.
        rises = count > mean if upper else count >= mean
        k = count if rises == upper else count + (1 if rises else -1)
        if k < 0 or (mean == 0 and k > 0):
            short = -math.inf
        else:
            short = (k * math.log(mean) if k else 0.0) - mean - math.lgamma(k + 1.0)
            total = term = 1.0
            while term > _NEGLIGIBLE * total and (rises or k > 0):
                term *= mean / (k + 1.0) if rises else k / mean
                k += 1 if rises else -1
                total += term
            short += math.log(total)
        out[i] = short if rises == upper else math.log1p(-math.exp(short))
