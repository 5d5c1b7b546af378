"""How much less rows tell when several belong to one customer (Kish's design effect).

A link between x and y is summed up by two Gram matrices of the terms (1, x, y, xy): one over the
rows, and one over each unit's sums. Both add up over partitions that keep a unit together.
"""

import numpy as np

from offbeat.data.arrays import Floats


def gram(terms: Floats) -> Floats:
    """Take links × 4 terms × cases."""
    return np.asarray(terms @ terms.swapaxes(-1, -2))


def gram_of_counts(counts: Floats) -> Floats:
    """Give the Gram matrices over rows, where x and y are 0 or 1, from the sums of the terms."""
    return counts[:, np.arange(4)[:, None] | np.arange(4)]


def design_effects(of_rows: Floats, of_units: Floats) -> Floats:
    """Give by how many times the rows overstate each link's evidence.

    It is the larger of two estimates. Scott and Holt's (1982) comes from how alike a unit's rows
    are in x and in y. The sandwich estimate also sees a few units that supply a whole link.
    """
    n = of_rows[:, 0, 0].clip(1)
    x, y, xy = (of_rows[:, 0, term] / n for term in (1, 2, 3))
    zero, one = np.zeros(len(n)), np.ones(len(n))

    def squares(*weights: Floats) -> tuple[Floats, Floats]:
        w = np.stack(weights, axis=1)
        rows, units = (np.einsum("li,lij,lj->l", w, matrix, w) for matrix in (of_rows, of_units))
        return rows.clip(1e-6), units

    others = (of_units[:, 0, 0] / n - 1).clip(1e-9)  # in a row's unit, on average
    scott_holt = others
    for rows, units in (squares(-x, one, zero, zero), squares(-y, zero, one, zero)):
        scott_holt = scott_holt * ((units / rows - 1) / others).clip(0, 1)
    rows, units = squares(2 * x * y - xy, -y, -x, one)
    return np.asarray(np.maximum(1 + scott_holt, units / rows))
