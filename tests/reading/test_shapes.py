"""Random tables and baskets, dressed as people export them, give what the clean data gives."""

import csv
import io
import random

import pandas as pd
import polars as pl
import pytest

import offbeat
from tests.reading.views import rows

WORDS = "pear kale leek plum corn mint sage lime bean rice salt yam cod brie soda tofu".split()  # noqa: SIM905
TITLES = ["Quarterly figures", "Report for the board, second draft", "Exported by Finance"]
REMARKS = ["Source: our own records.", "Figures are provisional", "* Counted at the year's end."]
COLUMNS = {
    "region": lambda rng: rng.choice(["north", "south", "east"]),
    "channel": lambda rng: rng.choice(["Web", "Phone", "Shop", "Post"]),
    "returning": lambda rng: rng.choice(["yes", "no"]),
    "insured": lambda rng: rng.choice(["yes", "no"]),
    "visits": lambda rng: str(rng.randint(1, 9)),
    "age": lambda rng: str(rng.randint(18, 90)),
    "spend": lambda rng: f"{rng.uniform(1, 500):.2f}",
    "joined": lambda rng: f"2023-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
    "coupon": lambda rng: rng.choice(["", "", "SAVE", "FREE"]),
}
NUMERIC = {"visits", "age", "spend"}


def random_table(rng):
    names = rng.sample(list(COLUMNS), rng.randint(3, 7))
    names.sort(key=lambda name: name == "coupon")
    return names, [[COLUMNS[name](rng) for name in names] for _ in range(rng.choice([25, 90, 700]))]


def dressed_table(rng, names, body):
    header, below = [list(names)], []
    if rng.random() < 0.3:
        header[0].insert(0, "")
        body = [[str(number), *row] for number, row in enumerate(body, rng.randint(0, 1))]
    extra = rng.choice(["", "", "units", "survey", "section"])
    if extra == "units" and NUMERIC & set(names):
        header.append(["units" * (name in NUMERIC) for name in header[0]])
    elif extra == "survey" and NUMERIC & set(names) and header[0][0]:
        header.insert(0, [f"Q{number}" for number in range(1, len(names) + 1)])
        header.append([f'{{"ImportId":"QID{number}"}}' for number in range(len(names))])
    elif extra == "section":
        header.append(["Settled this month"])
    if rng.random() < 0.5:
        below = [[]] * rng.randint(0, 1) + [
            [text] for text in rng.sample(REMARKS, rng.randint(1, 3))
        ]
    return [*titles(rng), *header, *body, *below]


def titles(rng):
    lines = [[text] for text in rng.sample(TITLES, rng.choice([0, 0, 1, 2]))]
    return lines + [[]] * rng.randint(0, bool(lines))


def random_baskets(rng):
    goods = rng.choice([WORDS[:8], WORDS, [str(number) for number in range(101, 140)]])
    least = rng.randint(1, 2)
    sizes = [rng.randint(least, least + 4) for _ in range(rng.choice([30, 90, 700]))]
    return [rng.choice([sorted, list])(rng.sample(goods, size)) for size in sizes]


def dressed_baskets(rng, baskets):
    width = max(map(len, baskets))
    if padding := rng.choice(["", "", "nan"]):
        baskets = [basket + [padding] * (width - len(basket)) for basket in baskets]
    header = rng.choice(
        [
            [],
            ["itemList"],
            [str(place) for place in range(width)],
            [f"Item {place + 1}" for place in range(width)],
            [f"V{place + 1}" for place in range(width)],
        ]
    )
    if rng.random() < 0.3:
        baskets = [[str(number), *basket] for number, basket in enumerate(baskets, 1)]
        header = header and ["", *header]
    below = [[text] for text in rng.sample(REMARKS, rng.choice([0, 0, 1, 2]))]
    return [*titles(rng), *[header] * bool(header), *baskets, *below]


def as_text(lines, separator=",", *, padded):
    width, text = max(map(len, lines)) * padded, io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        one + [""] * (width - len(one)) for one in lines
    )
    return text.getvalue()


def sources(rng, lines, path):
    """The same lines as a file, with and without padding, and as the frames made of it."""
    for padded in (False, True):
        path.write_text(as_text(lines, rng.choice(",;\t"), padded=padded), newline="")
        yield f"file, {padded=}", path
    text = as_text([line for line in lines if line], padded=True)
    yield "pandas", pd.read_csv(io.StringIO(text))
    yield "pandas, no header", pd.read_csv(io.StringIO(text), header=None)
    yield "polars", pl.read_csv(text.encode(), has_header=False, infer_schema=False)


def outcomes(rng, lines, path):
    for way, source in sources(rng, lines, path):
        try:
            yield way, offbeat.read(source)
        except offbeat.InputError as error:
            yield way, str(error)


@pytest.mark.parametrize("seed", range(60))
def test_a_dressed_table_is_the_clean_one(seed, tmp_path):
    rng = random.Random(seed)
    names, body = random_table(rng)
    clean = offbeat.read(dict(zip(names, zip(*body, strict=True), strict=True)), layout="table")
    for way, data in outcomes(rng, dressed_table(rng, names, body), tmp_path / "table.csv"):
        assert not isinstance(data, str), way
        assert (data.layout, rows(data)) == ("table", rows(clean)), way


@pytest.mark.parametrize("seed", [*range(60), 1039])  # that one fits both readings
def test_dressed_baskets_are_the_clean_ones(seed, tmp_path):
    rng = random.Random(seed)
    baskets = random_baskets(rng)
    for way, data in outcomes(rng, dressed_baskets(rng, baskets), tmp_path / "baskets.csv"):
        if isinstance(data, str):
            assert "could be baskets" in data, way
        else:
            assert (data.layout, rows(data)) == ("baskets", list(map(sorted, baskets))), way
