"""Say a series as a few flat or sloping pieces, unless drifting noise explains it as well.

Noise is AR(1), up to a random walk, plus independent error. Each model is weighed by its marginal
likelihood over all such noises, so there is no penalty to set.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Floats

_BLOCKS = 128  # a longer series is judged by the averages of so many stretches
_MOST_PIECES = 7
_LEFT = 0.15  # of a series' variation. Pieces that leave less are there for anyone to see
_UNSEEN, _GAIN = 0.05, 0.08  # a misfit that the eye passes over, and what a piece must take off it
_SURE = float(np.log(200))  # odds
_STEADY = 0.95  # the most autocorrelation of noise that is said to keep to a level
_EXACT = 1e-9  # of the series' variance. A closer fit is only rounding
# Each noise: its autocorrelation, and the share of independent error in its changes. A level that
# wanders far and slowly under much error has really changed, so that is not among them.
_NOISES = np.array(
    [(0, 0.999), (0, 0.8), (0, 0)]
    + [(phi, share) for phi in (0.3, 0.5, 0.7, 0.8, 0.9) for share in (0, 0.5, 0.8)]
    + [(phi, share) for phi in (0.95, 0.98, 0.995, 0.9999) for share in (0, 0.3)]
    + [(0.95, 0.7)]
).T
_LOG_PRIORS = np.where(_NOISES[0] == 0, np.log(3), 0)  # most series are about independent
# A segment has lost what it shares with the other rows, so there even less wandering is a change.
_OF_SEGMENTS = np.where((_NOISES[0] >= 0.8) & (_NOISES[1] >= 0.7), -np.inf, _LOG_PRIORS)
_AVERAGING = 0.27  # the moving average that a random walk gains from being averaged (Working, 1960)


class Piece(NamedTuple):
    start: int
    stop: int
    is_sloped: bool


Model = tuple[Piece, ...]


class Fit(NamedTuple):
    pieces: Model
    log_odds: float  # against no change at all
    ends: list[tuple[float, float]]  # each piece's level at its first point and at its last
    noise: float  # the standard deviation of a block about its piece
    is_plain: bool  # the pieces account for nearly all of it, whatever made it so
    log_odds_steady: float  # against noise that keeps to one level, as a random walk does not


def fitted(times: Floats, values: Floats, weights: Floats, *, is_segment: bool) -> Fit | None:
    """None means that the series is best said to have one level."""
    centre = np.average(values, weights=weights)
    scale = float(np.abs(values - centre).max())
    if len(values) < 6 or not scale > 1e-12 * abs(centre):
        return None
    spread = 2 * (times - times[0]) / (times[-1] - times[0]) - 1
    line = _Line(
        spread,
        (values - centre) / scale,
        weights / weights.mean(),
        _OF_SEGMENTS if is_segment else _LOG_PRIORS,
    )
    flat: Model = (Piece(0, len(values), False),)
    models = line.promising(flat)
    if not models:
        return None

    def earned(model: Model) -> float:
        """Segments are many, so each cut and each slope of one must be sure by itself."""
        return line.evidence(model) - _SURE * (len(model) + sum(one.is_sloped for one in model))

    likeliest = _best(models, earned if is_segment else line.evidence)
    plainest = likeliest if is_segment else _best(models, line.plainness)
    log_odds = line.evidence(likeliest) - line.evidence(flat)
    n_free = 1 - 3 * len(plainest) / len(line.means)  # any short series is a few pieces
    is_plain = line.misfit(plainest) <= _LEFT * line.variation * n_free
    steady = np.logaddexp.reduce(line.evidences(flat)[_NOISES[0] <= _STEADY])
    best = plainest if is_plain or likeliest == flat else likeliest
    if best == flat or not (is_plain or line.evidence(likeliest) > steady):
        return None
    ends = [(float(centre + scale * a), float(centre + scale * b)) for a, b in map(line.ends, best)]
    noise = scale * np.sqrt(line.misfit(best) / len(values))
    return Fit(best, log_odds, ends, float(noise), is_plain, line.evidence(likeliest) - steady)


def _best(models: list[Model], worth: Callable[[Model], float]) -> Model:
    """Take the best, and then take from it whatever it is as good without."""
    best = max(models, key=worth)
    while (simpler := max([*_simpler(best), best], key=worth)) != best:
        best = simpler
    return best


def _simpler(model: Model) -> list[Model]:
    """Give those with one slope less, or one cut less."""
    levelled = [
        (*model[:i], one._replace(is_sloped=False), *model[i + 1 :])
        for i, one in enumerate(model)
        if one.is_sloped
    ]
    joined = [
        (*model[:i], Piece(a.start, b.stop, a.is_sloped or b.is_sloped), *model[i + 2 :])
        for i, (a, b) in enumerate(pairwise(model))
    ]
    return levelled + joined


@dataclass(eq=False)
class _Line:
    """A series on a standard scale, with its times from -1 to 1."""

    times: Floats
    values: Floats
    weights: Floats
    log_priors: Floats  # of the noises

    def __post_init__(self) -> None:
        t, y, w, n = self.times, self.values, self.weights, len(self.times)
        self.sums = np.zeros((6, n + 1))
        np.cumsum([w, w * t, w * t * t, w * y, w * t * y, w * y * y], 1, out=self.sums[:, 1:])
        self.bounds = np.linspace(0, n, min(n, _BLOCKS) + 1).round().astype(np.int64)
        self.sizes, totals = np.diff(self.sums[[0, 3]][:, self.bounds])
        self.means = totals / self.sizes
        self.variation = float(self.sizes @ self.means**2) + 1e-300
        self.phis = _NOISES[0] ** (n / len(self.means))  # from one block to the next
        self.misfits: dict[Model, float] = {}
        self.weighed: dict[Model, Floats] = {}

    def promising(self, flat: Model) -> list[Model]:
        """Give the best model of each size, if it would stand were the noise independent."""
        from offbeat.engine.kernels.series import partition  # Numba is slow to import

        models, n = list[Model](), len(self.means)
        for is_sloped in (False, True):
            cuts = np.zeros((_MOST_PIECES, _MOST_PIECES + 1), np.int64)
            partition(self.sums, self.bounds, 2 + is_sloped, is_sloped, cuts)
            each = (own[: k + 2] for k, own in enumerate(cuts.tolist()) if own[k + 1])
            models += (tuple(Piece(*ends, is_sloped) for ends in pairwise(own)) for own in each)
        gains = {
            one: n * np.log(self.variation / self.misfit(one)) - (2 * len(one) - 1) * np.log(n)
            for one in models
        }
        # Noise that is not independent favours fewer pieces, and never more.
        most = len(max(gains, key=gains.__getitem__))
        return [one for one, gain in gains.items() if gain > 0 and one != flat and len(one) <= most]

    def ends(self, piece: Piece) -> tuple[float, float]:
        w, t, tt, y, ty, _ = self.sums[:, piece.stop] - self.sums[:, piece.start]
        slope = (ty - t * y / w) / max(tt - t * t / w, 1e-12) if piece.is_sloped else 0.0
        first, last = y / w + slope * (self.times[[piece.start, piece.stop - 1]] - t / w)
        return first, last

    def misfit(self, model: Model) -> float:
        """Give the residual sum of squares of the blocks."""
        if model not in self.misfits:
            cuts = [0, *(one.stop for one in model)]
            w, t, tt, y, ty, _ = np.diff(self.sums[:, cuts])
            slopes = (ty - t * y / w) / np.maximum(tt - t * t / w, 1e-12)
            slopes *= [one.is_sloped for one in model]
            weights, times = self._within(model)
            totals = (y - slopes * t) / w @ weights + slopes @ times
            misfit = float(self.sizes @ (self.means - totals / self.sizes) ** 2)
            self.misfits[model] = misfit + _EXACT * self.variation
        return self.misfits[model]

    def _within(self, model: Model) -> tuple[Floats, Floats]:
        """Give each piece's weight in each block, and its weighted sum of times there."""
        cuts = np.array([0, *(one.stop for one in model)])
        places = np.minimum(np.maximum(self.bounds, cuts[:-1, None]), cuts[1:, None])
        return np.diff(self.sums[0][places]), np.diff(self.sums[1][places])

    def plainness(self, model: Model) -> float:
        """In a smooth series any bend is sure, so a piece must be large enough to see."""
        n_terms = len(model) + sum(one.is_sloped for one in model) / 2
        n, left = len(self.means), self.misfit(model) / self.variation
        return float(-np.log(left + _UNSEEN) - n_terms * (_GAIN + np.log(n) / n))

    def evidence(self, model: Model) -> float:
        """Give the log marginal likelihood, with each cut as likely at one block as at another."""
        return float(np.logaddexp.reduce(self.evidences(model)))

    def evidences(self, model: Model) -> Floats:
        """Give its part from each noise."""
        from offbeat.engine.kernels.series import weigh

        if model not in self.weighed:
            n, (weights, times) = len(self.means), self._within(model)
            middles = times.sum(1, keepdims=True) / weights.sum(1, keepdims=True)
            lengths = np.array([[self.times[b - 1] - self.times[a]] for a, b, _ in model])
            slopes = ((times - middles * weights) / lengths)[[one.is_sloped for one in model]]
            # The first column is the common level, of which nothing is assumed.
            levels = weights if len(model) > 1 else weights[:0]
            columns = np.vstack([self.sizes, levels, 3 * slopes, self.means * self.sizes])
            columns = np.ascontiguousarray((columns / self.sizes).T)
            # Beforehand, a level is expected to differ from the mean as much as the series does.
            prior, (lower, pivots, log_sizes) = self.variation / len(self.times), self._factors
            n_terms, out = columns.shape[1] - 2, np.empty((2, len(lower)))
            ridges = np.full((len(lower), n_terms + 1), 1e-9)
            weigh(columns, self.phis, lower, pivots, ridges, out)
            variances = out[1].clip(0) / (n - 1) + _EXACT * prior
            ridges[:, 1:] = (variances / prior)[:, None]
            weigh(columns, self.phis, lower, pivots, ridges, out)
            misfits = out[1].clip(0) + _EXACT * prior
            each = n_terms * np.log(variances / prior) - log_sizes - out[0]
            each = (each - (n - 1) * np.log(misfits)) / 2 + self.log_priors
            n_cuts = len(model) - 1
            places = np.log((n - np.arange(n_cuts)) / np.arange(1, n_cuts + 1)).sum()
            self.weighed[model] = each - places
        return self.weighed[model]

    @cached_property
    def _factors(self) -> tuple[Floats, Floats, Floats]:
        """Factor each filtered noise's covariance as LDLᵀ. Last come the log determinants."""
        phi, share = self.phis[:, None], _NOISES[1, :, None]
        theta = _AVERAGING * phi * (share == 0) * (1 - len(self.means) / len(self.times) / 2)
        errors = share / 2 * np.median(self.sizes) / self.sizes
        moving = (1 - share) * (1 + phi) / 2
        pivots = moving * (1 + theta**2) + errors + phi**2 * np.roll(errors, 1, 1)
        pivots[:, :1] = moving * (1 + 2 * phi * theta + theta**2) / (1 - phi**2) + errors[:, :1]
        beside, lower = moving * theta - phi * errors, np.zeros_like(pivots)
        for t in range(1, len(self.sizes)):
            lower[:, t] = beside[:, t - 1] / pivots[:, t - 1]
            pivots[:, t] -= lower[:, t] * beside[:, t - 1]
        return lower, pivots, np.log(pivots).sum(1)
