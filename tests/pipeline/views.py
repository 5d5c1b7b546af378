"""How tests compare findings with their recount."""


def is_as_saved(checked):
    """Whether there are findings, and each was recounted to the counts that were saved."""
    pairs = [
        (one[name], one[name.removeprefix("saved_")])
        for one in checked
        for name in one
        if name.startswith("saved_") and name.endswith("count")
    ]
    return bool(pairs) and all(then == now for then, now in pairs)
