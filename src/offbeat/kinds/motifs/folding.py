"""Fold the motifs that only echo another.

Where GGCGCC is avoided, GGCGC must go on in other ways, so GGCGCT looks favoured. And a favoured
word makes its own pieces common. So each motif's excess is taken out of the tables of the runs that
share its middle or lie inside it. One that has then lost half its effect is folded.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.kinds.motifs.tables import log_odds_ratio

Word = tuple[int, ...]
Key = tuple[Word, int | None, int | None]  # a middle, and the events before and after it, or any


def leaders_of(strands: Sequence[Sequence[Word]], cells: Floats) -> Ints:
    """Give each of the ranked motifs the one that accounts for it, or itself.

    `strands` has each motif's distinct spellings, and `cells` a column with its 2×2 table.
    """
    leader_of, effects = np.arange(len(strands)), log_odds_ratio(cells)
    excesses = defaultdict[Key, float](float)  # on one strand
    largest: dict[Key, tuple[float, int]] = {}  # the most that one motif adds to that, and which
    # Only a run that is at least as long can change a table's odds ratio.
    for i in sorted(range(len(strands)), key=lambda i: -len(strands[i][0])):
        keys, own = _keys(strands[i][0]), cells[:, i]
        both, first, last, every = (excesses.get(key, 0) * len(strands[i]) for key in keys)
        taken = np.array([both, first - both, last - both, every - first - last + both])
        left = (own - taken).clip(0)
        if keys[3] in largest and log_odds_ratio(left) / effects[i] < 1 / 2:
            most_changed = keys[int((abs(taken) / (own + 1)).argmax())]
            leader_of[i] = largest.get(most_changed, largest[keys[3]])[1]
            continue
        a, b, c, d = left.tolist()
        excess = (a - min(b * c / max(d, 1), a + b + c + d)) / len(strands[i])
        for word in strands[i]:
            for start, end in combinations(range(len(word)), 2):
                for key in _keys(word[start : end + 1]):
                    excesses[key] += excess
                    largest[key] = max(largest.get(key, (0, i)), (abs(excess), i))
    return leader_of


def _keys(word: Word) -> list[Key]:
    return [(word[1:-1], first, last) for first in (word[0], None) for last in (word[-1], None)]
