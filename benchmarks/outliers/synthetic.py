"""Synthetic data with planted outliers, for the outlier benchmarks and tests."""

import numpy as np
import polars as pl


def frame(points):
    return pl.DataFrame({f"x{j}": column for j, column in enumerate(np.transpose(points))})


def _clusters(rng, rows, columns, clusters=3):
    centres = rng.normal(0, 2, (clusters, columns))
    shapes = rng.normal(0, 1, (clusters, columns, columns)) / np.sqrt(columns)
    members = rng.integers(clusters, size=rows)
    noise = rng.normal(size=(rows, columns))
    return centres[members] + np.einsum("nij,nj->ni", shapes[members], noise)


def _shifted(rng, rows, ordinary, length, spread):
    """Rows round one point that lies `length` standard deviations from the middle."""
    direction = rng.normal(size=ordinary.shape[1])
    offsets = length * direction / np.linalg.norm(direction)
    offsets = offsets + rng.normal(0, spread, (rows, ordinary.shape[1]))
    return ordinary.mean(axis=0) + offsets * ordinary.std(axis=0)


def scattered(rng):
    ordinary = _clusters(rng, 2_000, 6)
    return ordinary, rng.uniform(ordinary.min(axis=0), ordinary.max(axis=0), (60, 6))


def clumps(rng):
    ordinary = _clusters(rng, 2_000, 8)
    return ordinary, np.vstack([_shifted(rng, 70, ordinary, 4.5, 0.1) for _ in range(3)])


def one_clump(rng):
    ordinary = rng.normal(size=(2_000, 8))
    return ordinary, _shifted(rng, 200, ordinary, 5, 0.3)


def a_third_spread(rng):
    ordinary = _clusters(rng, 1_400, 8)
    return ordinary, _shifted(rng, 700, ordinary, 2, 1.2)


def a_third_apart(rng):
    ordinary = rng.normal(size=(1_400, 8))
    return ordinary, _shifted(rng, 700, ordinary, 6, 1)


def irrelevant_columns(rng):
    ordinary = rng.normal(size=(2_000, 43))
    odd = rng.normal(size=(60, 43))
    odd[:, :3] = rng.choice([-1, 1], (60, 3)) * rng.uniform(2, 4, (60, 3))
    return ordinary, odd


def broken_correlation(rng):
    mixing = rng.normal(size=(3, 10))
    ordinary = rng.normal(size=(2_000, 3)) @ mixing + rng.normal(0, 0.3, (2_000, 10))
    return ordinary, rng.permuted(ordinary[:60], axis=0)


def skewed(rng):
    return rng.lognormal(0, 0.8, (2_000, 8)), rng.lognormal(0.8, 1, (100, 8))


def many_columns(rng):
    mixing = rng.normal(size=(10, 300))
    hidden = np.vstack([rng.normal(size=(1_500, 10)), rng.normal(0.9, 1, (60, 10))])
    return np.split(hidden @ mixing + rng.normal(0, 2, (1_560, 300)), [1_500])


def duplicates(rng):
    """Small counts, most rows equal to many others, and outliers that are copies of five rows."""
    return rng.poisson(0.4, (3_000, 5)), rng.poisson(1.5, (5, 5)).repeat(30, axis=0)


def sparse_flags(rng):
    shares = rng.beta(0.5, 12, 150)
    shifted = np.where(rng.random(150) < 0.1, 0.3, shares)
    return 1.0 * (rng.random((2_000, 150)) < shares), 1.0 * (rng.random((200, 150)) < shifted)


STRESS = [
    scattered,
    clumps,
    one_clump,
    a_third_spread,
    a_third_apart,
    irrelevant_columns,
    broken_correlation,
    skewed,
    many_columns,
    duplicates,
    sparse_flags,
]


def labelled(case, seed):
    """Give a case's rows in random order, and which of them are planted."""
    rng = np.random.default_rng(seed)
    ordinary, odd = case(rng)
    order = rng.permutation(len(ordinary) + len(odd))
    return np.vstack([ordinary, odd])[order], order >= len(ordinary)


def clean(kind, rows, columns, seed):
    """Give independent columns with no outliers: normal, log-normal or categorical."""
    rng = np.random.default_rng(seed)
    if kind == "categorical":
        shares = [rng.dirichlet(np.ones(rng.integers(2, 12))) for _ in range(columns)]
        letters = [rng.choice(list("abcdefghijkl")[: len(p)], rows, p=p) for p in shares]
        return frame(np.transpose(letters))
    points = rng.normal(size=(rows, columns))
    return frame(np.exp(points) if kind == "log-normal" else points)


def premiums():
    """Give premiums that treble past the age of 40. The first row is 60, and pays the low rate."""
    rng = np.random.default_rng(0)
    age = rng.integers(18, 80, 2_000)
    premium = (np.where(age > 40, 300, 100) + rng.normal(0, 10, len(age))).round(2)
    age[0], premium[0] = 60, 100
    return pl.DataFrame({"age": age, "premium": premium})


FRAUDS = {"amount": "amount", "location": "city", "type": "type", "frequency": "time"}
_TYPES = ["food", "fuel", "cafe", "rent", "toys", "taxi", "books", "drugs", "tools", "gems", "bars"]


def accounts(seed, count=300, purchases=(40, 160), frauds=40):
    """Give half a year of card purchases, and the kind of fraud of each ("" for none).

    Each account has its own level and spread of spending, cities, types and hours. Some are big
    spenders, some always pay the same, some roam, and some buy in bursts by habit.
    """
    rng = np.random.default_rng(seed)
    rows = []
    victims = {kind: rng.choice(count, frauds) for kind in FRAUDS}
    for card in range(count):
        size = int(rng.integers(*purchases))
        level = rng.lognormal(3.5, 0.7) * (30 if card % 50 == 1 else 1)
        spread = 0 if card % 50 == 2 else rng.uniform(0.2, 0.55)
        cities = rng.permutation(60)
        types = rng.permutation(_TYPES)
        noon = rng.normal(14, 2)

        def purchase(kind="", at=None, *, card=card, usual=(level, spread, cities, types, noon)):
            level, spread, cities, types, noon = usual
            amount = level * rng.lognormal(0, spread)
            city = cities[int(rng.random() < 0.15)]
            return {
                "card": f"c{card}",
                "time": at or 24 * rng.integers(180) + rng.normal(noon, 2.5),
                "amount": round(level * rng.uniform(8, 20) if kind == "amount" else amount, 2),
                "city": f"city{rng.choice(cities[2:]) if kind == 'location' else city}",
                "type": rng.choice(types[4:] if kind == "type" else types[rng.integers(4) : 4]),
                "shop": f"s{rng.integers(3_000) if card % 10 == 3 else card + rng.integers(4)}",
                "fraud": kind,
            }

        rows += [purchase() for _ in range(size)]
        if card % 50 == 4:
            starts = [row["time"] for row in rows[-size // 3 :]]
            rows += [purchase(at=at + rng.uniform(0, 0.2)) for at in starts for _ in range(3)]
        for kind, cards in victims.items():
            for _ in range((cards == card).sum()):
                rows.append(purchase(kind))
                if kind == "frequency":
                    start, more = rows[-1]["time"], rng.integers(4, 9)
                    rows += [purchase(kind, start + rng.uniform(0, 0.5)) for _ in range(more)]
    seconds = (pl.col("time") * 3_600).cast(pl.Int64) + 1_700_006_400
    table = pl.DataFrame(rows).with_columns(pl.from_epoch(seconds)).sort("time", "card")
    return table.drop("fraud"), table["fraud"].to_numpy()


def _container(rng, is_faulty):
    """One task's log: a short worker's, or now and then a master's, whose threads interleave."""
    if rng.random() < 0.9:
        spills = ["spill", "sort", "merge", "spilled"] * int(rng.choice([2, 7, 7, 7, 8]))
        log = [*(f"start{i}" for i in range(15)), *spills, "flush", "commit", "done"]
        log += ["stop", "stopped"] * int(rng.random() < 0.5)
    else:
        threads = [[f"task{i}" for i in range(12)] for _ in range(int(rng.lognormal(3, 0.5)))]
        threads += [["progress"] * int(rng.lognormal(6, 0.8))]
        times = [rng.random() + 0.05 * np.sort(rng.random(12)) for _ in threads[:-1]]
        times += [rng.random(len(threads[-1]))]
        log = ["master", *np.concatenate(threads)[np.concatenate(times).argsort()].tolist(), "done"]
    if is_faulty:
        at, fault = int(rng.integers(1, len(log))), rng.choice(["killed", "network", "disk"])
        errors = [] if fault == "killed" else [f"{fault}_error", "retry"] * int(rng.integers(1, 9))
        log = log[:at] + errors + (log[at:] if fault == "network" else [])
    return log


def jobs(seed, count, *, faulty=0.0, containers=1):
    """Give logs shaped like Hadoop's: few, and from dozens to thousands of events long.

    Each joins the logs of about so many containers, of which a share is `faulty`.
    """
    rng = np.random.default_rng(seed)
    sizes = rng.integers(containers // 2 + 1, 3 * containers // 2 + 1, count)
    return [[e for _ in range(n) for e in _container(rng, rng.random() < faulty)] for n in sizes]
