"""The time and peak memory of whole commands with default options, reading included.

python -m benchmarks.commands DATA_FOLDER [startup|defaults|scan]

Each figure is the median of three runs, after one that fills the cache of compiled kernels.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.tables import print_table

COLUMNS = {
    "members.csv": "--basket Member_number,Date --item itemDescription",
    "handbook.csv.gz": "--by CUSTOMER_ID --time TX_DATETIME --ignore TX_FRAUD,TX_FRAUD_SCENARIO",
}
MINED = [
    *("baskets/groceries.csv", "tables/census.csv", "tables/mushrooms.csv"),
    *("fimi/retail.dat", "fimi/connect.dat", "baskets/online_retail.csv.gz"),
]
MINERS = ("rules", "anomalies", "exceptions", "rare", "negative")


def once(*arguments, status=0, interrupt_after=None, **environment):
    """Give the seconds, from the start or from Ctrl-C, and the peak megabytes."""
    command = [sys.executable, "-m", "offbeat", *map(str, arguments)]
    start = time.perf_counter()
    quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    process = subprocess.Popen(command, env=os.environ | environment, **quiet)
    if interrupt_after:
        time.sleep(interrupt_after)
        process.send_signal(signal.SIGINT)
        start = time.perf_counter()
    _, ended, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(ended)
    if process.returncode != status:
        raise subprocess.CalledProcessError(process.returncode, command)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, round(megabytes)


def warm(*arguments, **settings):
    seconds, megabytes = np.median([once(*arguments, **settings) for _ in range(4)][1:], axis=0)
    return seconds, round(megabytes)


def startup(folder, scratch):
    nursery, chess = folder / "tables/nursery.csv", folder / "fimi/chess.dat"
    endless = ["itemsets", folder / "fimi/connect.dat", "--kind", "maximal", "--min-count", 200]
    lines = {
        "`--help`": warm("--help"),
        "`anomalies nursery.csv`": warm("anomalies", nursery),
        "the same, first run ever": once("anomalies", nursery, NUMBA_CACHE_DIR=f"{scratch}/a"),
        "`scan nursery.csv`, first run ever": once("scan", nursery, NUMBA_CACHE_DIR=f"{scratch}/b"),
        "`itemsets chess.dat --min-support 0.01`, until it is refused": warm(
            "itemsets", chess, "--min-support", 0.01, status=2
        ),
        "from Ctrl-C in a search to the exit": warm(*endless, status=130, interrupt_after=4),
    }
    print_table("Start-up", ["command", "seconds", "MB"], ([a, *b] for a, b in lines.items()))


def defaults(folder, _):
    def line(name):
        runs = (warm(miner, folder / name) for miner in MINERS)
        return [Path(name).name, *("{:.1f} s, {:,} MB".format(*run) for run in runs)]

    print_table("Miners", ["file", *MINERS], map(line, MINED))


def scan(folder, scratch):
    def line(path):
        options = COLUMNS.get(path.name, "").split()
        return [path.name, *warm("scan", path, *options, "-o", f"{scratch}/report.html")]

    paths = (
        p for kind in ("tables", "baskets", "cards", "fimi") for p in (folder / kind).iterdir()
    )
    print_table("Scan, with its report", ["file", "seconds", "MB"], map(line, sorted(paths)))


def main(folder, *chosen):
    with tempfile.TemporaryDirectory() as scratch:
        for part in (startup, defaults, scan):
            if part.__name__ in chosen or not chosen:
                part(Path(folder), scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
