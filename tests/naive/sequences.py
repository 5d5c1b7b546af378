"""Runs, motifs and ordered anomalies, straight from their definitions. None is an unknown event."""

from collections import Counter, defaultdict
from fractions import Fraction

END = "(end)"


def runs(sequences, length):
    windows = (tuple(s[i : i + length]) for s in sequences for i in range(len(s) - length + 1))
    return Counter(window for window in windows if None not in window)


def motifs(sequences, length):
    """Give each run that its parts could make, with its count and its expected count."""
    whole, parts = runs(sequences, length), runs(sequences, length - 1)
    middles = runs(sequences, length - 2) if length > 2 else {(): parts.total()}
    return {
        a + b[-1:]: (whole[a + b[-1:]], parts[a] * parts[b] / middles[a[1:]])
        for a in parts
        for b in parts
        if a[1:] == b[:-1]
    }


def anomalies(sequences, min_count, confidence, least, longest):
    """Give (X, Y, A) with the counts of X Y, of X and not Y, and of X A, and A's sequences."""
    after, holders = defaultdict(Counter), defaultdict(set)
    for number, sequence in enumerate(sequences):
        events = [*sequence, END]
        for stop in range(1, len(events)):
            for start in range(max(stop - longest, 0), stop):
                if None not in events[start : stop + 1]:
                    after[tuple(events[start:stop])][events[stop]] += 1
                    holders[tuple(events[start : stop + 1])].add(number)
    return {
        (x, y, a): (usual, other, odd, len(holders[(*x, a)]))
        for x, following in after.items()
        for y, usual in following.items()
        for a, odd in following.items()
        if a != y
        and usual >= min_count
        and odd >= least
        and Fraction(usual, following.total()) >= confidence
        and Fraction(odd, other := following.total() - usual) >= confidence
    }


def positions(sequence, run):
    events = [*sequence, END]
    return [i + 1 for i in range(len(events)) if events[i : i + len(run)] == list(run)]
