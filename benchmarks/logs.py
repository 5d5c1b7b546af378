"""Raw logs: how well messages are grouped, whether planted incidents are told, and the speed.

python -m benchmarks.logs grouping|planted|quiet|speed DATA_FOLDER
"""

import gzip
import re
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

import offbeat
from benchmarks.tables import print_table

# How each system writes a line.
SYSTEMS = {
    "apache": "[{time:%a %b %d %H:%M:%S %Y}] [{lower}] {message}",
    "bgl": "- 1120000000 {time:%Y.%m.%d} R02-M1-N0 {time:%Y-%m-%d-%H.%M.%S.%f} R02-M1-N0 "
    "RAS KERNEL {level} {message}",
    "hadoop": "{time:%Y-%m-%d %H:%M:%S},000 {level} [main] org.apache.hadoop.ipc.Client: {message}",
    "hdfs": "{time:%y%m%d %H%M%S} 35 {level} dfs.DataNode: {message}",
    "linux": "{time:%b %d %H:%M:%S} combo sshd[{n}]: {message}",
}
INCIDENTS = {
    "a new error": ("ERROR", ["write to volume {n} failed: no space left on device"]),
    "a new plain message": ("INFO", ["exported table t{n} to the archive"]),
    "guessed passwords": ("WARN", ["Failed password for u{n} from 203.0.113.9 port {n} ssh2"]),
    "a known message, in a burst": ("INFO", None),
    "four new messages": (
        "ERROR",
        ["link {n} is down", "lost peer {n}", "queue has {n} waiting", "replica {n} lags behind"],
    ),
}
SIZE, LENGTHS = 40, (5, 40, 120, 600)  # lines, and the seconds that they take
TRIALS = 5


def lines_of(data, system):
    return gzip.decompress((data / "logs" / f"{system}.log.gz").read_bytes()).decode().splitlines()


def messages_of(lines, system):
    end = {"apache": r"\] \[\w+\] ", "bgl": " (?:INFO|WARNING|ERROR|SEVERE|FATAL) "}.get(
        system, ": "
    )
    end = re.compile(end)
    return [end.split(line, maxsplit=1)[-1] for line in lines]


def accuracy(groups, events):
    """The share of lines whose group is exactly that of their event (Zhu et al., 2019)."""
    frame = pl.DataFrame({"group": groups, "event": events})
    group, event = pl.col("group"), pl.col("event")
    is_exact = (event.n_unique().over(group) == 1) & (group.n_unique().over(event) == 1)
    return frame.select(is_exact.mean()).item()


def by_drain3(lines, masks=()):
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    config = TemplateMinerConfig()
    config.masking_instructions = list(masks)
    miner = TemplateMiner(config=config)
    return [miner.add_log_message(line)["cluster_id"] for line in lines]


def grouping(data):
    print("| log | offbeat | drain3 | drain3, with masks |\n|---|---|---|---|")
    for system in SYSTEMS:
        events = (data / "logs" / f"{system}_events.txt").read_text().split()
        own = offbeat.read(data / "logs" / f"{system}.log.gz").source["template"]
        lines = lines_of(data, system)
        each = own, by_drain3(lines), by_drain3_for_the_job(lines, system)
        print(f"| {system} | " + " | ".join(f"{accuracy(one, events):.1%}" for one in each) + " |")


def plant(lines, system, incident, start, seconds):
    """Give the lines with an incident among them, each in its place in time."""
    level, messages = INCIDENTS[incident]
    messages = messages or [
        messages_of(lines, system)[start.second * 30].replace("{", "").replace("}", "")
    ]
    times = offbeat.read(lines, layout="log").source["time"].cum_max()
    planted = list(lines)
    for n in reversed(range(SIZE)):
        moment = start + timedelta(seconds=seconds * n // SIZE)
        message = messages[n % len(messages)].format(n=1000 + n)
        line = SYSTEMS[system].format(
            time=moment, level=level, lower=level.lower(), message=message, n=1000 + n
        )
        planted.insert(times.search_sorted(moment, "right"), line)
    return planted


def rank_of(planted, original, start):
    """Give the rank of the finding that is mostly the planted lines and has their time, if any."""
    found, known = offbeat.scan(planted, layout="log"), set(original)
    for i, one in enumerate(found):
        texts = found.rows(i)["text"]
        n_planted = sum(text not in known for text in texts)
        late = abs(datetime.fromisoformat(one["start"]) - start)
        if 2 * n_planted > max(len(texts), SIZE) and late <= timedelta(minutes=1):
            return one["rank"]
    return None


def planted(data, seed=20):
    random = np.random.default_rng(int(seed))
    print("| among the first three | " + " | ".join(SYSTEMS) + " |\n|---" + "|---" * 5 + "|")
    for incident in INCIDENTS:
        cells = []
        for system in SYSTEMS:
            lines = lines_of(data, system)
            times = offbeat.read(lines, layout="log").source["time"].dt.truncate("1s")
            ranks = []
            for seconds in LENGTHS * TRIALS:
                seconds = min(seconds, (times.max() - times.min()).total_seconds() // 4)
                start = times[int(random.integers(200, 1800))]
                ranks.append(rank_of(plant(lines, system, incident, start, seconds), lines, start))
            cells.append(f"{sum(rank in (1, 2, 3) for rank in ranks)} of {len(ranks)}")
        print(f"| {incident} | " + " | ".join(cells) + " |", flush=True)


def quiet(data, seed=20):
    """Shuffle each log's messages over random times, so that nothing happens in it."""
    random, n_logs, n_alarmed = np.random.default_rng(int(seed)), 0, 0
    for system in list(SYSTEMS) * 20:
        log = offbeat.read(lines_of(data, system), layout="log").source
        seconds = np.sort(random.integers(0, 86_400, log.height)) + 1_700_000_000
        frame = log.select("template").sample(fraction=1, shuffle=True, seed=n_logs)
        frame = frame.select(message="template", time=pl.from_epoch(pl.Series(seconds)))
        found = offbeat.find_incidents(frame)
        n_logs += 1
        n_alarmed += any(one["form"] in ("new", "burst", "silence") for one in found)
    print(f"A burst, a new message or a silence in {n_alarmed} of {n_logs} logs.")


def million(data, system):
    """Repeat a sample with fresh times and long numbers, so that hardly any line comes twice."""
    random, lines = np.random.default_rng(0), []
    messages = messages_of(lines_of(data, system), system)
    forms = [re.sub(r"\d{4,}", "%d", one.replace("%", "")) for one in messages]
    for n in range(1_000_000):
        form = forms[n % len(forms)]
        message = form % tuple(random.integers(1000, 10**7, form.count("%d")).tolist())
        moment = datetime(2024, 3, 1) + timedelta(seconds=n * 0.37)
        own = {"level": "INFO", "lower": "notice", "message": message, "n": n % 30_000}
        lines.append(SYSTEMS[system].format(time=moment, **own))
    return "\n".join(lines)


def seconds_of(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def by_drain3_for_the_job(lines, system):
    """With the time and the level taken off by a pattern, and numbers and addresses masked."""
    from drain3.masking import MaskingInstruction

    masks = {"IP": r"(?<!\w)\d{1,3}(\.\d{1,3}){3}(?!\w)", "HEX": r"(?<!\w)0x[0-9a-f]+(?!\w)"}
    masks["NUM"] = r"(?<![A-Za-z0-9])[-+]?\d+(?![A-Za-z0-9])"
    masks = [MaskingInstruction(pattern, name) for name, pattern in masks.items()]
    return by_drain3(messages_of(lines, system), masks)


def speed(data):
    def figures(path, system):
        path.write_text(million(data, system))
        own = min(seconds_of(offbeat.read, path) for _ in range(3))
        bare = seconds_of(lambda: by_drain3(path.read_text().splitlines()))
        whole = seconds_of(lambda: by_drain3_for_the_job(path.read_text().splitlines(), system))
        scan = seconds_of(offbeat.scan, path)
        return system, path.stat().st_size // 10**6, own, scan, bare, whole, bare / own, whole / own

    offbeat.scan(data / "logs" / "linux.log.gz")  # imports are not timed
    heads = ["log", "MB", "`read`", "`scan`", "drain3", "with masks", "times as fast", "with masks"]
    with tempfile.TemporaryDirectory() as folder:
        each = (figures(Path(folder, "large.log"), system) for system in SYSTEMS)
        print_table("A million lines, in seconds", heads, each)


if __name__ == "__main__":
    job = {one.__name__: one for one in (grouping, planted, quiet, speed)}[sys.argv[1]]
    job(Path(sys.argv[2]), *sys.argv[3:])
