"""Time the gate against a saved history, beside only reading the batch, and beside pandera.

python -m benchmarks.gate.speed DATA_FOLDER
"""

import subprocess
import sys
import tempfile
from datetime import timedelta
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from timeit import repeat

import polars as pl

import offbeat
from benchmarks.gate.feeds import load
from benchmarks.tables import print_table

PANDERA = "import pandas, pandera.pandas as pa, pickle, sys"
VALIDATE = "pickle.load(open(schema, 'rb')).validate(pandas.read_csv(batch), lazy=True)"


def best(work, setup="pass", **names):
    return f"{min(repeat(work, setup, number=1, repeat=5, globals=names)):.2f} s"


def process(*arguments):
    return best(
        partial(subprocess.run, [sys.executable, *arguments], capture_output=True, check=True)
    )


def row(name, batches, folder):
    batch, saved, schema = (str(folder / one) for one in ("batch.csv", "saved.json", "schema.pkl"))
    batches[-1].write_csv(batch)
    pl.concat(batches[:-1]).write_csv(past := folder / "past.csv")
    # A rule that fails keeps the batch itself out of the history.
    learning = partial(offbeat.gate, batch, history=past, time="date", save_history=saved)
    [learnt] = repeat(partial(learning, require="distance<0"), number=1, repeat=1)
    times = [
        f"{learnt:.1f} s",
        best(partial(offbeat.read, batch, layout="table")),
        best(partial(offbeat.gate, batch, history=saved)),
        process("-c", f"import offbeat; offbeat.read({batch!r}, layout='table')"),
        process("-m", "offbeat", "gate", batch, "--history", saved),
    ]
    if find_spec("pandera"):
        infer = "pa.infer_schema(pandas.read_csv(batch))"  # of the batch, so that it passes
        names = f"{PANDERA}; batch, schema = {batch!r}, {schema!r}"
        process("-c", f"{names}; pickle.dump({infer}, open(schema, 'wb'))")
        times += [best(VALIDATE, names), process("-c", f"{names}; {VALIDATE}")]
    return [f"{name}, {len(batches[-1]):,} rows", f"{len(batches) - 1}", *times]


def main():
    feed = load("flights", Path(sys.argv[1]))
    days = list(feed.batches)
    # Nine tenths of the year's flights stand in for one day of a large feed.
    large = [
        feed.table.sample(fraction=0.9, seed=n).with_columns(
            date=pl.lit(str(days[0] + timedelta(n)))
        )
        for n in range(5)
    ]
    cases = {"a day": [feed.batches[one] for one in days[:290]], "a large day": large}
    with tempfile.TemporaryDirectory() as folder:
        rows = [row(name, batches, Path(folder)) for name, batches in cases.items()]
    heads = ["batch", "earlier", "learning", "`read`", "`gate`", "`read`, whole process"]
    heads += ["`gate`, whole process", "pandera", "pandera, whole process"]
    print_table("Judging against a saved history", heads[: len(rows[0])], rows)


if __name__ == "__main__":
    main()
