"""Speed and quality on sequences.

    python -m benchmarks.sequences [speed] [trust] [hdfs] [jobs]

Counting is timed beside Jellyfish, if that is installed.
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

import offbeat
from benchmarks.outliers import synthetic

DATA = Path(os.environ["OFFBEAT_DATA"]) / "sequences"
LETTERS = np.array(list("ACGT"))
REAL_SHARE = 0.029  # of HDFS's blocks are abnormal


def walks(rng, transitions, n, length):
    """Give n walks of a Markov chain, as a matrix."""
    edges, steps = transitions.cumsum(axis=1), np.zeros((length, n), np.int16)
    steps[0] = rng.integers(len(edges), size=n)
    for i in range(1, length):
        steps[i] = (rng.random(n)[:, None] > edges[steps[i - 1], :-1]).sum(axis=1)
    return steps.T


def genome(rng, size, order=1):
    """DNA from a random chain, whose state is its last bases."""
    edges = rng.dirichlet([8] * 4, 4**order).cumsum(axis=1)[:, :-1].tolist()
    state, made = 0, []
    for draw in rng.random(size).tolist():
        a, b, c = edges[state]
        made.append((draw > a) + (draw > b) + (draw > c))
        state = (4 * state + made[-1]) % 4**order
    return LETTERS[made]


def best_time(work, times=3):
    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(times))


def whole_process(*words):
    """Give the seconds and the peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def speed():
    folder, coli = Path(tempfile.mkdtemp()), DATA / "ecoli_536.fna.gz"
    data = offbeat.read(coli)
    for label, work in {
        "reading": lambda: offbeat.read(coli),
        "the default list": lambda: offbeat.find_motifs(data),
        "all motifs up to 8": lambda: offbeat.find_motifs(data, all=True),
        "all of length 8": lambda: offbeat.find_motifs(data, all=True, length=8),
    }.items():
        print(f"E. coli, {label}: {best_time(work):.2f} s")
    if shutil.which("jellyfish"):
        (folder / "x.fa").write_bytes(gzip.decompress(coli.read_bytes()))

        def count(*lengths):
            for k in lengths:
                options = f"count -m {k} -s {2 * 4**k} -t {os.cpu_count()} -o x.jf x.fa"
                subprocess.run(["jellyfish", *options.split()], cwd=folder, check=True)

        print(f"Jellyfish, lengths 1 to 8: {best_time(lambda: count(*range(1, 9))):.2f} s")
        print(f"Jellyfish, length 8: {best_time(lambda: count(8)):.2f} s")
        dump = subprocess.check_output(["jellyfish", "dump", "-c", "x.jf"], cwd=folder, text=True)
        ours = offbeat.find_motifs(data, all=True, length=8)
        counts = {f"{''.join(one['run'])} {one['count']}" for one in ours if one["count"]}
        print("The counts agree:", counts == set(dump.splitlines()))
    rng = np.random.default_rng(0)
    for label, skew in (("a process", 0.05), ("noise", 50)):
        transitions = rng.dirichlet([skew] * 50, 50)
        for size in (1_000_000, 10_000_000):
            path = folder / "log.txt"
            np.savetxt(path, walks(rng, transitions, size // 25, 25), "e%d")
            for name in ("anomalies", "motifs", "outliers", "scan"):
                words = sys.executable, "-m", "offbeat", name, path, "-q", "--layout=sequences"
                seconds, memory = whole_process(*words)
                print(f"{size:,} events of {label}, {name}: {seconds:.1f} s, {memory:,.0f} MB")
    shutil.rmtree(folder)


def trust():
    for order, both in ((0, False), (1, False), (2, False), (3, False), (1, True)):
        alarms = 0
        for seed in range(200):
            dna = "".join(genome(np.random.default_rng(seed), 50_000, order))
            found = offbeat.find_motifs([dna], both_strands=both, top=1000)
            alarms += any(len(one["run"]) > order + 1 for one in found)
        print(f"Order {order}{', both strands' * both}: a longer motif in {alarms} of 200")
    for order in (0, 1):
        for times in (50, 100, 500):
            first = 0
            for seed in range(50):
                rng = np.random.default_rng(seed)
                dna, word = genome(rng, 100_000, order), rng.choice(LETTERS, 7)
                for start in rng.choice(len(dna) // 10, times, replace=False) * 10:
                    dna[start : start + 7] = word
                found = offbeat.find_motifs(["".join(dna)], top=1)
                first += [one["run"] for one in found] == [word.tolist()]
            print(f"A word planted {times} times, order {order}: first in {first} of 50")
    print(f"A planted ordered anomaly: first in {sum(map(_anomaly_is_first, range(50)))} of 50")


def _anomaly_is_first(seed):
    """In a random process, two events come to be followed by a third, and in 2% by a fourth."""
    rng = np.random.default_rng(seed)
    logs = walks(rng, rng.dirichlet([0.5] * 12, 12), 3000, 20)
    a, b, usual, odd = rng.choice(12, 4, replace=False)
    logs[np.arange(3000), rng.integers(17, size=3000) + np.arange(2)[:, None]] = [[a], [b]]
    for i in range(18):
        has = (logs[:, i] == a) & (logs[:, i + 1] == b)
        logs[has, i + 2] = np.where(rng.random(has.sum()) < 0.02, odd, usual)
    lists = [
        [f"e{e}" for e in log[: 20 - (log[-2] == a and log[-1] == b)]] for log in logs.tolist()
    ]
    found = offbeat.find_anomalies(lists, layout="sequences", top=1)
    return [(one["usual"], one["anomaly"]) for one in found] == [(f"e{usual}", f"e{odd}")]


def hdfs():
    normal, abnormal = (
        [line.split() for line in (DATA / f"hdfs_{name}.txt").read_text().splitlines()]
        for name in ("normal", "abnormal")
    )

    def judged(logs, **options):
        return offbeat.find_outliers(logs, layout="sequences", all=True, **options).to_polars()

    rows, odds = [], REAL_SHARE / (1 - REAL_SHARE)
    for seed in range(10):
        rng, half = np.random.default_rng(seed), len(normal) // 2
        mixed = [normal[i] for i in rng.permutation(len(normal))]
        flagged = judged(abnormal + mixed[half:], baseline=mixed[:half])["flagged"]
        recall, alarms = flagged[: len(abnormal)].mean(), flagged[len(abnormal) :].sum()
        real = odds * (len(normal) - half)
        some = [abnormal[i] for i in rng.choice(len(abnormal), round(odds * len(normal)), False)]
        scores = judged(some + normal)["score"]
        precision = average_precision_score(np.arange(len(scores)) < len(some), scores)
        rows.append(
            (recall, alarms, 2 * recall * real / (recall * real + alarms + real), precision)
        )
    names = "recall", "false alarms", "F1", "average precision with no baseline"
    for name, figures in zip(names, np.array(rows).T, strict=True):
        print(f"HDFS, {name}: {figures.mean():.3f} ({figures.min():.3f} to {figures.max():.3f})")
    print(f"HDFS, normal alone: {judged(normal)['flagged'].sum()} of {len(normal):,} flagged")


def jobs():
    """Rank few and long sessions, beside a count of the steps that the baseline never took."""

    def steps(log):
        return set(pairwise([None, *log, None]))

    for name, containers, faulty in (("containers", 1, 0.3), ("applications", 16, 0.1)):
        for size in (5, 17, 50):
            aucs = []
            for seed in range(0, 30, 3):
                baseline = synthetic.jobs(seed, size, containers=containers)
                logs = synthetic.jobs(seed + 1, 100, containers=containers, faulty=faulty)
                logs += synthetic.jobs(seed + 2, 100, containers=containers)
                found = offbeat.find_outliers(logs, baseline=baseline, layout="sequences", all=True)
                taken = set().union(*map(steps, baseline))
                scores = found.to_polars()["score"], [len(steps(log) - taken) for log in logs]
                aucs.append([roc_auc_score(np.arange(200) < 100, one) for one in scores])
            ours, counted = np.mean(aucs, axis=0)
            print(f"A baseline of {size} {name}: AUC {ours:.3f}, by new steps {counted:.3f}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["speed", "trust", "hdfs", "jobs"]:
        {"speed": speed, "trust": trust, "hdfs": hdfs, "jobs": jobs}[name]()
