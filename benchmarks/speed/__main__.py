"""Time offbeat beside pyfim and rusket, each in its own process, and check that they agree.

    pip install pyfim rusket pandas
    python benchmarks/speed [DATA_FOLDER] [--parts memory file scaling startup]

Without a folder it runs on generated data. Memory is read from /proc, so it needs Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean, median

import cases

CORES = len(os.sched_getaffinity(0))
PEERS = {
    "pyfim": lambda case: True,
    "rusket": lambda case: case.task == "all",
}


def run(case, folder, tool, threads=CORES, **request):
    """Give what the tool measured, and the seconds that its whole process took."""
    request = asdict(case) | {"repeats": 0, "compare": False, "warm_up_count": 0} | request
    request |= {"tool": tool, "threads": threads, "file": str(folder / case.file)}
    pools = dict.fromkeys(["RAYON_NUM_THREADS", "POLARS_MAX_THREADS"], str(threads))
    command = [sys.executable, Path(__file__).with_name("tools.py"), json.dumps(request)]
    start = time.perf_counter()
    output = subprocess.check_output(command, env=os.environ | pools)
    return json.loads(output) | {"process": time.perf_counter() - start}


def peers_of(case):
    return [name for name, can_run in PEERS.items() if can_run(case)]


def print_table(title, heads, lines):
    print(f"\n## {title}\n\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}", flush=True)
    for cells in lines:
        texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
        print(f"| {' | '.join(texts)} |", flush=True)


def in_memory(chosen, folder, repeats):
    ratios = {}

    def line(case):
        results, seconds = {}, {}
        for tool in ["offbeat", *peers_of(case)]:
            for threads in [1] if tool == "pyfim" else [1, CORES]:
                measured = run(case, folder, tool, threads, repeats=repeats, compare=threads == 1)
                seconds[tool, threads] = median(measured["seconds"])
                results.setdefault(tool, measured)
        if len({measured.get("digest") for measured in results.values()}) > 1:
            sys.exit(f"The tools disagree on {case.name}: {results}")
        peer = min(taken for (tool, _), taken in seconds.items() if tool != "offbeat")
        ratios.setdefault(case.task, []).append(peer / seconds["offbeat", CORES])
        every = (folder / case.file).read_bytes().count(b"\n")
        added = [
            run(
                case,
                folder,
                tool,
                warm_up_count=every // 2 if case.min_count < every // 4 else every * 19 // 20,
            )["added"]
            for tool in ("offbeat", "pyfim")
        ]
        columns = [
            ("offbeat", 1),
            ("offbeat", CORES),
            ("pyfim", 1),
            ("rusket", 1),
            ("rusket", CORES),
        ]
        return [
            case.name, f"{results['offbeat']['results']:,}", *(seconds.get(c, "") for c in columns),
            ratios[case.task][-1], "{:.0f} / {:.0f}".format(*added),
        ]  # fmt: skip

    heads = ["case", "results", "offbeat, 1 thread", f"offbeat, {CORES}", "pyfim", "rusket, 1"]
    heads += [f"rusket, {CORES}", "ratio", "MB added, offbeat / pyfim"]
    print_table("Seconds from memory", heads, map(line, chosen))
    means = (f"{task} {geometric_mean(values):.1f}" for task, values in ratios.items())
    print(f"\nGeometric means of the ratio: {', '.join(means)}")


def from_file(chosen, folder, repeats, title="Seconds from file, whole process"):
    def line(case):
        seconds, peaks = {}, {}
        for tool, threads in [("offbeat", 1), *((t, CORES) for t in ["offbeat", *peers_of(case)])]:
            runs = [run(case, folder, tool, threads) for _ in range(min(repeats, 3))]
            seconds[tool, threads] = median(one["process"] for one in runs)
            peaks[tool] = round(max(one["peak"] for one in runs))
        peer = min(seconds[tool, CORES] for tool in peers_of(case))
        return [
            case.name, seconds["offbeat", 1], *(seconds.get((t, CORES), "") for t in ["offbeat", *PEERS]),
            peer / seconds["offbeat", CORES], " / ".join(map(str, peaks.values())),
        ]  # fmt: skip

    heads = ["case", "offbeat, 1 thread", f"offbeat, {CORES}", *PEERS, "ratio", "peak MB, in turn"]
    print_table(title, heads, map(line, chosen))


def scaling(sparse, long, folder, scratch, repeats):
    larger = [cases.tenfold(case, folder, scratch) for case in sparse]

    def growth(*pair):
        small, large = (run(case, folder, "offbeat", repeats=repeats) for case in pair)
        seconds = median(large["seconds"]) / median(small["seconds"])
        return [pair[0].name, seconds, large["peak"] / small["peak"]]

    def speed_up(case):
        one, every = (run(case, folder, "offbeat", n, repeats=3)["seconds"] for n in (1, CORES))
        return [
            f"{case.name} at {case.min_count}",
            median(one),
            median(every),
            median(one) / median(every),
        ]

    heads = ["case", "time to mine", "peak memory"]
    print_table("Ten times the rows multiply", heads, map(growth, sparse, larger))
    from_file(larger, folder, repeats, "Seconds from file at ten times the rows")
    print_table("Threads", ["case", "1 thread", f"{CORES}", "ratio"], map(speed_up, long))


def startup(table, scratch, repeats):
    def seconds(*arguments, **environment):
        command = [sys.executable, "-m", "offbeat", *arguments]
        start = time.perf_counter()
        subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
        return time.perf_counter() - start

    cache = {"NUMBA_CACHE_DIR": str(scratch / "cache")}
    lines = [
        ["`--help`", median(seconds("--help") for _ in range(repeats))],
        [f"`anomalies {table.name}`, first run ever", seconds("anomalies", table, **cache)],
        ["the same, warm", median(seconds("anomalies", table, **cache) for _ in range(repeats))],
    ]
    print_table("Start-up", ["command", "seconds"], lines)


def main():
    parts = ["memory", "file", "scaling", "startup"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder = options.folder or scratch
        if options.folder:
            chosen, sparse, long = cases.PUBLIC, cases.PUBLIC_SPARSE, cases.PUBLIC_LONG
            table = folder / "tables/nursery.csv"
        else:
            chosen, sparse, long = cases.generated(scratch)
            table = Path(__file__).parents[2] / "examples/clinic.csv"
        chosen = [case for case in chosen if options.only in case.name]
        if "memory" in options.parts:
            in_memory(chosen, folder, options.repeats)
        if "file" in options.parts:
            from_file(chosen, folder, options.repeats)
        if "scaling" in options.parts:
            scaling(sparse, long, folder, scratch, options.repeats)
        if "startup" in options.parts:
            startup(table, scratch, options.repeats)


main()
