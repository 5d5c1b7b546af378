"""The command: options in, one library call, text out."""

import gc
import os
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and give its exit status: 0, 1 for a failed batch, or 2 for an error."""
    is_process = arguments is None
    if is_process:
        gc.set_threshold(100_000)  # imports make many objects and little garbage
    try:
        from offbeat.cli.app import run

        status = run(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        status = 130
    if status == 130:
        if helpers := sys.modules.get("offbeat.engine.cache"):
            helpers.stop_helpers()
        os._exit(status)  # an ordinary exit would wait for a thread that is compiling
    if is_process:
        gc.freeze()  # spares a last collection as Python exits
    return status
