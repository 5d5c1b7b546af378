"""What is mined, and generated stand-ins for the public files."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Case:
    task: str  # all, closed, maximal, rules or anomalies
    file: str
    min_count: int
    confidence: float = 0
    max_antecedent: int | None = None
    ignore: str | None = None
    copy_of: "Case | None" = None

    @property
    def name(self):
        return f"{self.task} {Path(self.file).stem}"


def _fimi(task, confidence=(0,) * 5, **counts):
    pairs = zip(counts.items(), confidence, strict=False)
    return [Case(task, f"fimi/{name}.dat", count, c) for (name, count), c in pairs]


_NUMERIC = "age,fnlwgt,education-num,capital-gain,capital-loss,hours-per-week"
_CASES = [
    *_fimi("all", chess=1598, mushroom=813, connect=54046, retail=9, T10I4D100K=10),
    *_fimi("closed", chess=1598, mushroom=9, connect=33779, retail=9, T10I4D100K=10),
    *_fimi("maximal", chess=1598, mushroom=9, connect=33779, retail=9, T10I4D100K=10),
    *_fimi("rules", (0.9, 0.9, 0.5, 0.5), chess=2557, mushroom=813, retail=45, T10I4D100K=100),
    Case("anomalies", "tables/mushrooms.csv", 407, 0.9, 4),
    Case("anomalies", "tables/census.csv", 489, 0.9, ignore=_NUMERIC),
]
_LONG = [Case("closed", "fimi/chess.dat", 900), Case("maximal", "fimi/chess.dat", 200)]
# All cases; the sparse, for scaling with rows; and runs of over a second, for threads.
PUBLIC = _CASES, _CASES[3:5], _LONG


def generated(folder):
    """Write synthetic dense and sparse baskets. Give their cases, in the form of `PUBLIC`."""
    rng = np.random.default_rng(0)
    types = rng.integers(0, 3, (12, 26)) * (rng.random((12, 26)) < 0.4)
    values = types[rng.zipf(1.6, 20_000) % 12]
    values = np.where(rng.random(values.shape) < 0.04, rng.integers(0, 3, values.shape), values)
    _write(folder / "dense.dat", (values + 3 * np.arange(26)).tolist())

    habits = [rng.zipf(1.15, rng.integers(1, 7)) % 3000 for _ in range(3000)]
    odds = rng.exponential(size=len(habits))
    picks = rng.choice(len(habits), (100_000, 3), p=odds / odds.sum())
    baskets = [{i for h in pick for i in habits[h] if rng.random() < 0.85} or {0} for pick in picks]
    _write(folder / "sparse.dat", baskets)

    files = [("dense.dat", 8000), ("sparse.dat", 12)]
    cases = [Case(task, *file) for task in ("all", "closed", "maximal") for file in files]
    cases += [Case("rules", "dense.dat", 10000, 0.9), Case("rules", "sparse.dat", 60, 0.5)]
    return cases, cases[1:2], [Case("maximal", "dense.dat", 6000)]


def tenfold(case, folder):
    """Give the case on ten copies of its rows, where the same itemsets are frequent."""
    path = folder / f"{Path(case.file).stem}x10.dat"
    path.write_bytes(Path(case.file).read_bytes() * 10)
    return replace(case, file=str(path), min_count=10 * case.min_count, copy_of=case)


def _write(path, baskets):
    path.write_text("".join(" ".join(map(str, sorted(basket))) + "\n" for basket in baskets))
