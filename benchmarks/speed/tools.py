"""Run one tool on one case in this process, and print what was measured as JSON.

Each tool has three steps: prepare its own input, mine, and list (items, count) for comparison.
"""

import csv
import gc
import json
import sys
import tempfile
import time
import zlib
from pathlib import Path
from types import SimpleNamespace


def offbeat_prepare(case):
    import offbeat

    return offbeat.read(case.file, ignore=case.ignore)


def offbeat_mine(data, case):
    import offbeat

    options = {"min_count": case.min_count, "threads": case.threads}
    if not case.confidence:
        return offbeat.find_itemsets(data, kind=case.task, **options)
    miner = offbeat.find_rules if case.task == "rules" else offbeat.find_anomalies
    length = case.max_antecedent
    return miner(data, all=True, min_confidence=case.confidence, max_antecedent=length, **options)


def offbeat_list(found, case):
    frame = found.to_polars()
    if case.task != "rules":
        return frame.select("items", "count").iter_rows()
    rules = frame.select("antecedent", "consequent", "count").iter_rows()
    return (([*x, f">{y}"], count) for x, [y], count in rules)


def pyfim_prepare(case):
    with Path(case.file).open() as file:
        if case.file.endswith(".dat"):
            return [line.split() for line in file]
        left_out = (case.ignore or "").split(",")
        return [
            [
                f"{name}={value}"
                for name, value in row.items()
                if value != "?" and name not in left_out
            ]
            for row in csv.DictReader(file)
        ]


def pyfim_mine(baskets, case):
    import fim

    miner, options = getattr(fim, case.algorithm), {"supp": -case.min_count, "report": "a"}
    if not case.confidence:
        return miner(baskets, target={"all": "s"}.get(case.task, case.task[0]), **options)
    if case.max_antecedent:
        options["zmax"] = case.max_antecedent + 1
    return miner(baskets, target="r", conf=100 * case.confidence, mode="o", zmin=2, **options)


def pyfim_list(found, case):
    return (([*x, f">{y}"], count) for y, x, count in found) if case.task == "rules" else found


def rusket_prepare(case):
    import numpy as np
    from scipy.sparse import csr_matrix

    baskets = pyfim_prepare(case)
    ids = np.array([item for basket in baskets for item in basket], np.int32)
    matrix = csr_matrix((np.ones(len(ids), bool), ids, np.cumsum([0, *map(len, baskets)])))
    matrix.sum_duplicates()
    return matrix


def rusket_mine(matrix, case):
    import rusket

    # Half a row under the threshold, or rounding loses the itemsets that are exactly at it.
    support = (case.min_count - 0.5) / matrix.shape[0]
    return getattr(rusket, case.algorithm)(matrix, min_support=support)


def rusket_list(found, case):
    counts = (found["support"] * found.attrs["num_itemsets"]).round().astype(int)
    return zip(found["itemsets"], counts, strict=True)


def digest(results, case):
    """Sum up results in any order. pyfim leaves out itemsets that are in every basket."""
    n_rows = Path(case.file).read_bytes().count(b"\n")
    kept = (f"{sorted(map(str, items))}{count}" for items, count in results if count < n_rows)
    return sum(zlib.crc32(text.encode()) for text in kept)


def megabytes(field):
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def measure(case):
    prepare, mine, list_ = (
        globals()[f"{case.tool}_{step}"] for step in ("prepare", "mine", "list")
    )
    data = prepare(case)
    if case.mode == "memory":
        with tempfile.NamedTemporaryFile("w", suffix=".dat") as tiny:  # to load the code
            print("1 2\n" * 99 + "1 3 4", file=tiny, flush=True)
            trivial = SimpleNamespace(
                **vars(case) | {"file": tiny.name, "min_count": 2, "ignore": None}
            )
            mine(prepare(trivial), trivial)
        Path("/proc/self/clear_refs").write_text("5")  # restarts the peak from the present
        before = megabytes("VmRSS")
        mine(data, case)
        return {"added": megabytes("VmHWM") - before}
    found = mine(data, case)
    measured = {"results": len(found), "peak": megabytes("VmHWM"), "seconds": []}
    if case.mode == "compare":  # no peer finds anomalies, so theirs are plain rules
        measured["digest"] = case.task == "anomalies" or digest(list_(found, case), case)
    kept = [found]  # so that freeing a result is not timed
    del found
    for _ in range(case.repeats if case.mode == "time" else 0):
        kept.clear()
        gc.collect()
        start = time.perf_counter()
        kept.append(mine(data, case))
        measured["seconds"].append(time.perf_counter() - start)
    return measured


if __name__ == "__main__":
    print(json.dumps(measure(SimpleNamespace(**json.loads(sys.argv[1])))))
