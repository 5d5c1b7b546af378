"""The test of a near-perfect rule, such as "husbands are male" or "a printer comes with a cable".

Tables and baskets count their subgroups in different ways, and both bring the counts here.
"""

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.outliers.fences import ALPHA

# Significance alone would flag every weak association in large data, so a rule must be strong too.
_SHORTFALL = 20  # a value must be this many times rarer in the subgroup than expected
_MOST_BREAKING = 0.01  # the share of a subgroup that may break its rule
_ROOT_DIVISOR = 6  # nor may more than √size / 6, since hundreds of exceptions are a kind of row


def is_scarce(count: Ints, expected: Floats) -> Bools:
    """Mark the values that fall far enough short in their subgroup to be worth `breach`."""
    return np.asarray(expected > _SHORTFALL * np.maximum(count, 1))


def breach(count: Ints, expected: Floats, breaking: Ints, size: Ints, tests: int) -> Floats:
    """Weigh a value that `count` of a subgroup's `size` rows hold, where `expected` would.

    It is over 1 where few rows are `breaking` the rule, and the shortfall is large and passes a
    one-sided Poisson test with Bonferroni's correction.
    """
    from scipy.special import pdtr

    held = np.maximum(count, 1)  # a new row is judged as if it were among the old
    allowed = np.minimum(_MOST_BREAKING * size, np.sqrt(size) / _ROOT_DIVISOR)
    room = allowed / np.maximum(breaking, 1)
    shortfall = np.log(np.maximum(expected / held, 1)) / np.log(_SHORTFALL)
    ruled = (room >= 1) & (pdtr(held, expected) <= ALPHA / tests)
    return np.asarray(np.where(ruled, shortfall, np.minimum(np.minimum(room, shortfall), 1)))
