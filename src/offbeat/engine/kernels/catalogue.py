"""Binary search in a catalogue of itemsets; see engine/search.py."""

from offbeat.engine.kernels.compiling import Array, step


@step
def look_up(offsets: Array, ranks: Array, key: Array) -> int:
    """Give the place of `key` in a catalogue, or -1."""
    low, high = 0, len(offsets) - 1
    while low < high:
        middle = (low + high) >> 1
        start, length = offsets[middle], offsets[middle + 1] - offsets[middle]
        difference = 0
        for i in range(min(length, len(key))):
            difference = ranks[start + i] - key[i]
            if difference:
                break
        if difference == 0:
            difference = length - len(key)
        if difference == 0:
            return middle
        low, high = (middle + 1, high) if difference < 0 else (low, middle)
    return -1
