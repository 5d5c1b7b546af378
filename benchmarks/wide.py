"""Whole commands on wide tables that have one planted exception.

python -m benchmarks.wide
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import offbeat
from benchmarks.commands import once
from benchmarks.tables import print_table

COMMANDS = "scan rules anomalies exceptions rare negative itemsets constraints reversals outliers"
PLANTED = "outcome=well", {"drug=given", "liver=weak"}
SEEDS = 10


def table(n_rows, n_columns, seed=0):
    """A quarter each of answers, rare flags, grades and numbers, in blocks of related columns."""
    rng, columns = np.random.default_rng(seed), {}
    for place in range(n_columns - 3):
        if place % 10 == 0:
            trait = rng.normal(size=n_rows)
        x = 0.6 * trait + 0.8 * rng.normal(size=n_rows)
        columns[f"c{place}"] = [
            np.where(x > 0, "yes", "no"),
            np.where(x > 1.3, "yes", "no"),
            np.array(list("abcd"))[np.digitize(x, [-0.8, 0, 0.8])],
            (50 + 10 * x).round(1),
        ][place % 4]
    # Weak livers must do well on the whole, or "unless" would not be an exception by definition.
    given, weak = rng.random(n_rows) < 0.35, rng.random(n_rows) < 0.2
    well = rng.random(n_rows) < np.where(
        given, np.where(weak, 0.03, 0.97), np.where(weak, 0.95, 0.7)
    )
    columns["drug"] = np.where(given, "given", "none")
    columns["liver"] = np.where(weak, "weak", "sound")
    columns["outcome"] = np.where(well, "well", "ill")
    return pl.DataFrame(columns)


def is_told(found):
    """Whether the exception is listed as it was planted. Its X and I may be swapped."""
    return any(
        (one["usual"], {*one["antecedent"], *one["unless"]}) == PLANTED
        for one in found
        if one["kind"] == "exceptions"
    )


def recovery(n_rows, n_columns):
    tables = [offbeat.read(table(n_rows, n_columns, seed)) for seed in range(SEEDS)]
    finders = offbeat.find_exceptions, offbeat.scan
    return [f"{n_rows} × {n_columns:,}", *(sum(is_told(f(one)) for one in tables) for f in finders)]


def main():
    sizes, lines = [(500, 100), (500, 1000), (34, 352)], []
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{rows}x{columns}.csv") for rows, columns in sizes]
        for path, size in zip(paths, sizes, strict=True):
            table(*size).write_csv(path)
        saved = Path(scratch, "found.json")
        once("scan", paths[0])  # fills the cache
        for command in COMMANDS.split():
            cells = ("{:.1f} s, {} MB".format(*once(command, path, "-o", saved)) for path in paths)
            lines.append([command, *cells])
        for command, option in [("compare", "--baseline"), ("check", "--findings")]:
            cells = []
            for path, size in zip(paths, sizes, strict=True):
                table(*size, seed=1).write_csv(earlier := Path(scratch, "earlier.csv"))
                if command == "check":
                    once("scan", earlier, "-o", earlier := saved)
                cells.append("{:.1f} s, {} MB".format(*once(command, path, option, earlier)))
            lines.append([command, *cells])
    print_table("Wide tables", ["command", *(f"{r} × {c:,}" for r, c in sizes)], lines)
    print_table(
        f"Tables, of {SEEDS}, whose planted exception is listed",
        ["size", "exceptions", "scan"],
        [recovery(*size) for size in sizes[:2]],
    )


if __name__ == "__main__":
    main()
