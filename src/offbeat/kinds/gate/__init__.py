"""The gate: is a new batch of a feed like the earlier ones?

`learning` cuts the history into batches, and `tallies` counts each. `forecasts` and `departures`
find the new batch's unusual figures, `wording` says them, and `causes` tells each cause once.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

MARK = "gate_history"  # the key of a saved history's version


def is_saved(source: Any) -> bool:
    """Whether it is the path of a saved history, though that may be damaged."""
    with suppress(OSError, ValueError, RuntimeError):
        if isinstance(source, str | os.PathLike) and (path := Path(source).expanduser()).is_file():
            with path.open("rb") as file:
                start = file.read(64)
                rest = file.read() if b'"checksum"' in start else b""  # its keys were sorted
            return f'"{MARK}":'.encode() in start + rest
    return False
