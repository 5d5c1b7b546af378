"""Time offbeat beside pyfim and rusket, each in its own process, and check that they agree.

    pip install pyfim rusket pandas
    python -m benchmarks.speed [DATA_FOLDER] [--parts memory file scaling]

Without a folder it runs on generated data. Memory is read from /proc, so it needs Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from statistics import geometric_mean, median

from benchmarks.speed import cases
from benchmarks.tables import print_table

CORES = len(os.sched_getaffinity(0))
PEERS = ("pyfim", "rusket")
PATIENCE = 15  # seconds for a peer's algorithm to show that it is in the running


def algorithms(tool, task):
    """rusket's one miner of closed itemsets, LCM, gives some that are not closed."""
    return ["fpgrowth", "eclat"] if tool == "pyfim" or task == "all" else []


def run(case, tool, threads=CORES, timeout=None, **request):
    """Give what the tool measured, and the seconds that its whole process took."""
    if tool in PEERS and "algorithm" not in request:
        request["algorithm"] = fastest(case, tool)
    request = asdict(case) | {"tool": tool, "threads": threads, "mode": "once"} | request
    pools = dict.fromkeys(["RAYON_NUM_THREADS", "POLARS_MAX_THREADS"], str(threads))
    command = [sys.executable, Path(__file__).with_name("tools.py"), json.dumps(request)]
    start = time.perf_counter()
    output = subprocess.check_output(command, env=os.environ | pools, timeout=timeout)
    return json.loads(output) | {"process": time.perf_counter() - start}


@cache
def fastest(case, tool):
    """Choose the peer's best algorithm for the case, or None."""
    if case.copy_of:
        return fastest(case.copy_of, tool)
    seconds = {}
    for name in algorithms(tool, case.task):
        with suppress(subprocess.TimeoutExpired):
            timed = run(case, tool, timeout=PATIENCE, algorithm=name, mode="time", repeats=1)
            seconds[name] = timed["seconds"][0]
    return min(seconds, key=seconds.get, default=None)


def peers_of(case):
    return [tool for tool in PEERS if fastest(case, tool)]


def mining(case, tool, threads, repeats):
    return median(run(case, tool, threads, mode="time", repeats=repeats)["seconds"])


def in_memory(chosen, repeats):
    ratios = {}
    columns = [("offbeat", 1), ("offbeat", CORES), ("pyfim", 1), ("rusket", 1), ("rusket", CORES)]

    def line(case):
        tools = ["offbeat", *peers_of(case)]
        results = {tool: run(case, tool, mode="compare") for tool in tools}
        if len({result["digest"] for result in results.values()}) > 1:
            sys.exit(f"The tools disagree on {case.name}: {results}")
        seconds = {key: mining(case, *key, repeats) for key in columns if key[0] in tools}
        peer = min(taken for (tool, _), taken in seconds.items() if tool in PEERS)
        ratios.setdefault(case.task, []).append(peer / seconds["offbeat", CORES])
        added = (run(case, tool, mode="memory")["added"] for tool in ("offbeat", "pyfim"))
        return [
            case.name, results["offbeat"]["results"], *(seconds.get(key, "") for key in columns),
            ratios[case.task][-1], "{:.0f} / {:.0f}".format(*added),
            " / ".join(fastest(case, tool) for tool in tools[1:]),
        ]  # fmt: skip

    heads = ["case", "results", *(f"{tool} ×{threads}" for tool, threads in columns), "ratio"]
    heads += ["MB, offbeat / pyfim", "peers' algorithms"]
    print_table("Seconds from memory", heads, map(line, chosen))
    means = (f"{task} {geometric_mean(values):.1f}" for task, values in ratios.items())
    print(f"\nGeometric means of the ratio: {', '.join(means)}")


def from_file(chosen, title="Seconds from file, whole process"):
    columns = [("offbeat", 1), ("offbeat", CORES), ("pyfim", 1), ("rusket", CORES)]

    def line(case):
        seconds, peaks, tools = {}, {}, ["offbeat", *peers_of(case)]
        for tool, threads in (key for key in columns if key[0] in tools):
            runs = [run(case, tool, threads) for _ in range(3)]
            seconds[tool, threads] = median(one["process"] for one in runs)
            peaks[tool] = f"{max(one['peak'] for one in runs):.0f}"
        peer = min(taken for (tool, _), taken in seconds.items() if tool in PEERS)
        times = (seconds.get(key, "") for key in columns)
        return [case.name, *times, peer / seconds["offbeat", CORES], " / ".join(peaks.values())]

    heads = ["case", *(f"{tool} ×{threads}" for tool, threads in columns), "ratio", "peak MB"]
    print_table(title, heads, map(line, chosen))


def scaling(sparse, long, scratch, repeats):
    larger = [cases.tenfold(case, scratch) for case in sparse]

    def growth(*pair):
        small, large = (mining(case, "offbeat", CORES, repeats) for case in pair)
        before, after = (run(case, "offbeat") for case in pair)
        whole = (after[key] / before[key] for key in ("process", "peak"))
        return [pair[0].name, large / small, *whole]

    def speed_up(case):
        one, every = (mining(case, "offbeat", threads, 3) for threads in (1, CORES))
        return [f"{case.name} at {case.min_count}", one, every, one / every]

    heads = ["case", "time to mine", "time from file", "peak memory"]
    print_table("Ten times the rows multiply", heads, map(growth, sparse, larger))
    from_file(larger, "Seconds from file at ten times the rows")
    print_table("Threads", ["case", "×1", f"×{CORES}", "ratio"], map(speed_up, long))


def main():
    parts = ["memory", "file", "scaling"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder = options.folder or scratch
        chosen, sparse, long = (
            [replace(case, file=str(folder / case.file)) for case in some]
            for some in (cases.PUBLIC if options.folder else cases.generated(scratch))
        )
        chosen = [case for case in chosen if options.only in case.name]
        if "memory" in options.parts:
            in_memory(chosen, options.repeats)
        if "file" in options.parts:
            from_file(chosen)
        if "scaling" in options.parts:
            scaling(sparse, long, scratch, options.repeats)


main()
