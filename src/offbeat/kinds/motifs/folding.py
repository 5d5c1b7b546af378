"""Fold the motifs that only echo another.

Where GGCGCC is avoided, GGCGC must go on in other ways, so GGCGCT looks favoured. And a favoured
word makes its own pieces common. So each motif's excess is taken out of the tables of the runs that
share its middle or lie inside it. One that has then lost half its effect is folded.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.kinds.motifs.tables import log_odds_ratio

Word = tuple[int, ...]


def leaders_of(strands: Sequence[Sequence[Word]], cells: Floats) -> Ints:
    """Give each of the ranked motifs the one that accounts for it, or itself.

    `strands` has each motif's distinct spellings, and `cells` a column with its 2×2 table.
    """
    leader_of, effects = np.arange(len(strands)), log_odds_ratio(cells)
    # By middle: the first event, the last, the excess on one strand, and whose it is.
    excesses = defaultdict[Word, list[tuple[int, int, float, int]]](list)
    # Only a run that is at least as long can change a table's odds ratio.
    for i in sorted(range(len(strands)), key=lambda i: -len(strands[i][0])):
        (first, *middle, last), own = strands[i][0], cells[:, i].tolist()
        blame = defaultdict[int, float](float)
        for x, y, excess, other in excesses.get(tuple(middle), ()):
            cell = 2 * (x != first) + (y != last)
            blame[other] += abs(excess) / (cells[cell, i] + 1)
            own[cell] -= excess * len(strands[i])
        a, b, c, d = (max(cell, 0) for cell in own)
        if blame and log_odds_ratio(np.array([a, b, c, d])) / effects[i] < 1 / 2:
            leader_of[i] = max(blame, key=blame.__getitem__)
            continue
        excess = (a - min(b * c / max(d, 1), a + b + c + d)) / len(strands[i])
        for word in strands[i]:
            for start in range(len(word) - 1):
                for end in range(start + 1, len(word)):
                    excesses[word[start + 1 : end]].append((word[start], word[end], excess, i))
    return leader_of
