"""A synthetic export with bad cells of every sort, each sort in a column of its own."""

import random
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

import polars as pl

N_ROWS = 1000
PRICES = {"pen": 3, "mug": 12, "lamp": 45, "desk": 260, "sofa": 1500, "van": 21000}


class Fault(NamedTuple):
    form: str
    relation: str | None
    good: Callable  # gives a good cell, from a random generator
    bad: list[tuple[str, str | None]]  # each cell, and its likely value


def day(rng):
    return date(2022, 1, 1) + timedelta(rng.randrange(1000))


def between(low, high, places=2):
    return lambda rng: f"{rng.uniform(low, high):.{places}f}"


def one_of(*values):
    return lambda rng: rng.choice(values)


def _beside_the_heap(rng):
    return between(*rng.choices([(50, 490), (500, 900)], [440, 400])[0])(rng)


FAULTS = {
    "kg": Fault(
        "format",
        "number",
        between(10, 30, 1),
        [("ring Orla Venwick", None)] * 2 + [("12..5", "12.5"), ("l8.2", "18.2"), ("-", None)],
    ),
    "load": Fault(
        "format", "unit", lambda rng: f"{rng.randint(20, 90)} kg", [("44 lb", None), ("7 t", None)]
    ),
    "span": Fault("format", "unit", between(20, 90), [("44 cm", None)]),
    "depth": Fault("format", "number", between(2, 9), [("4,25", "4.25")]),
    "due": Fault(
        "format",
        "date",
        lambda rng: str(day(rng)),
        [("2023-02-30", None), ("ask Petra Lundaby", None), ("20230517", "2023-05-17")],
    ),
    "paid": Fault(
        "format",
        "date style",
        lambda rng: str(day(rng)),
        [("25/03/2023", "2023-03-25"), ("14 May 2023", "2023-05-14"), ("04/05/2023", None)],
    ),
    "ticket": Fault(
        "format",
        "shape",
        lambda rng: f"TK-{rng.randrange(10**7):08}",
        [
            ("TK00770011", "TK-00770011"),
            ("TK-770022", "TK-00770022"),
            ("tk-00770033", "TK-00770033"),
            ("see Ivo Tarnwick", None),
        ],
    ),
    "gene": Fault(
        "format",
        "made a date",
        one_of("TP53", "BRCA1", "SEPT9", "MARCH5", "CDK4", "EGFR"),
        [("2-Sep", None), ("2-Sep", None), ("1-Mar", None)],
    ),
    "city": Fault(
        "format",
        "encoding",
        one_of("München", "Zürich", "São Paulo", "Oslo"),
        [("MÃ¼nchen", "München"), ("MÃ¼nchen", "München"), ("K\ufffdln", None)],
    ),
    "town": Fault(
        "spelling",
        None,
        one_of("Pittsburgh", "St. Albans", "Málaga", "Leeds"),
        [(one, "Pittsburgh") for one in ("PITTSBURGH", "PITTSBURGH", "Pittsburgh ", "Pitsburgh")]
        + [("Pittsbrugh", "Pittsburgh"), ("St Albans", "St. Albans"), ("Malaga", "Málaga")],
    ),
    "insured": Fault(
        "spelling",
        None,
        one_of("Y", "N"),
        [("yes", "Y"), ("TRUE", "Y"), ("1", "Y"), ("no", "N"), ("n", "N")],
    ),
    "sex": Fault("spelling", None, one_of("male", "female"), [("M", "male"), ("F", "female")]),
    "trade": Fault(
        "spelling",
        None,
        one_of("carpenter", "electrician", "plasterer"),
        [("carpeenter", "carpenter"), ("electrcian", "electrician"), ("plastarer", "plasterer")],
    ),
    "fee": Fault("range", "sign", between(20, 90), [("-55.25", "55.25"), ("-71.5", "71.5")]),
    "debit": Fault(
        "range", "sign", between(-90, -20), [(f"{n}.5", f"-{n}.5") for n in range(50, 55)]
    ),
    "month": Fault(
        "range", "bounds", lambda rng: str(rng.randint(1, 12)), [("13", None), ("14", None)]
    ),
    "latitude": Fault("range", "bounds", between(-80, 80, 3), [("95.125", None)]),
    "age": Fault("range", "bounds", lambda rng: str(rng.randint(1, 80)), [("-2", None)]),
    "fare": Fault("range", "scale", between(8, 30), [("1299", "12.99"), ("21500", "21.5")]),
    "ratio": Fault("range", "infinite", between(1, 3), [("inf", None), ("-inf", None)]),
    "seen": Fault(
        "range",
        "far",
        lambda rng: str(day(rng)),
        [("1923-06-05", "2023-06-05"), ("2203-04-09", "2023-04-09"), ("2087-01-05", None)],
    ),
    "claim": Fault(
        "range",
        "heap",
        _beside_the_heap,
        [(f"{490.1 + i / 7:.2f}", None) for i in range(65)],
    ),
    "payment": Fault("range", "cap", between(100, 749), [("750.00", None)] * 60),
}
OVER_THE_CAP = [f"{760.5 + 11 * i}" for i in range(12)]
# Each is ordinary in its column, and a hundred times too large for its product.
SLIPPED = [("pen", "310", "3.1"), ("mug", "1150", "11.5")]


NAMES = [*FAULTS, "price"]
SORTS = {name: fault[:2] for name, fault in FAULTS.items()} | {"price": ("range", "scale")}


def export(seed=0, names=NAMES, *, times=1, n=N_ROWS):
    """Give a table of text, and by column the likely value for the place of each bad cell.

    Each bad cell is there so many `times`. A row's `place` is to be ignored.
    """
    columns, planted = {}, {}
    for name in names:
        rng = random.Random(f"{name} {seed}")
        if name == "price":
            products = columns["product"] = rng.choices(list(PRICES), k=n)
            cells = [f"{PRICES[one] * rng.uniform(0.8, 1.25):.2f}" for one in products]
            bad = [one[1:] for one in SLIPPED] * times
        else:
            cells, bad = [FAULTS[name].good(rng) for _ in range(n)], FAULTS[name].bad * times
        if name == "payment":
            cells[: len(OVER_THE_CAP)] = OVER_THE_CAP
        places = rng.sample(range(len(OVER_THE_CAP), n), len(bad))
        for i, (place, (text, _)) in enumerate(zip(places, bad, strict=True)):
            cells[place] = text
            if name == "price":
                products[place] = SLIPPED[i % len(SLIPPED)][0]
        columns[name] = cells
        planted[name] = {place: likely for place, (_, likely) in zip(places, bad, strict=True)}
    return pl.DataFrame(columns).with_row_index("place"), planted
