"""Titles, settings, units and types above a table's body."""

import io
import random

import polars as pl
import pytest

import offbeat
from tests.reading.views import notes, rows


def table(width, height=25):
    rng = random.Random(0)
    header = ["probe", *(f"level {n}" for n in range(1, width))]
    body = [
        [rng.choice(["north", "south", "east"]), *(f"{rng.uniform(0, 50):.1f}" for _ in header[1:])]
        for _ in range(height)
    ]
    # Over two columns, only a name above numbers tells a setting from a record.
    return [line[::-1] if width == 2 else line for line in (header, *body)]


def text(lines, width=0, separator=","):
    return "".join(separator.join(line + [""] * (width - len(line))) + "\n" for line in lines)


PREAMBLES = {
    "titles": lambda n: [f"Plant {n}"],
    "settings": lambda n: [f"Setting {n}", f"value {3 * n}"],
    "numbers": lambda n: [f"Gain of channel {n}", str(n)],
    "comments": lambda n: [f"# key_{n}: {n}"],
    "mixed": lambda n: [[f"[Part {n}]"], [f"Operator {n}", "Ann", "Lab"], [], [f"k{n}", "7"]][
        n % 4
    ],
}


@pytest.mark.parametrize("kind", PREAMBLES)
@pytest.mark.parametrize(
    ("width", "length"), [(2, 35), (3, 3), (3, 35), (3, 700), (30, 3), (30, 35), (300, 60)]
)
@pytest.mark.parametrize("is_padded", [False, True])
def test_a_preamble_of_any_length_over_any_width(read_text, kind, width, length, is_padded):
    above = [PREAMBLES[kind](n)[:width] for n in range(length)]
    data = read_text(text(above + table(width), width * is_padded))
    assert data.source.equals(read_text(text(table(width))).source)
    assert f"starts on line {length + 1}" in notes(data)


@pytest.mark.parametrize("separator", ["\t", ";"])
@pytest.mark.parametrize("line", ["Setting {0}: value {0}", "Setting {0}, on", "k{0}={0}"])
@pytest.mark.parametrize("length", [40, 300])
def test_the_body_decides_the_separator(read_text, separator, line, length):
    above = text([[line.format(n)] for n in range(length)])
    data = read_text(above + text(table(4, 8), separator=separator))
    assert data.source.equals(read_text(text(table(4, 8))).source)


@pytest.mark.parametrize(("width", "length"), [(30, 3), (3, 35), (30, 400)])
def test_a_preamble_in_a_sheet_or_a_frame(read_text, width, length):
    padded = text([[f"Plant {n}"] for n in range(length)] + table(width), width).encode()
    sheet = io.BytesIO()
    pl.read_csv(padded, has_header=False).write_excel(sheet, include_header=False)
    clean = rows(read_text(text(table(width))))
    assert rows(read_text(sheet.getvalue(), "a.xlsx")) == clean
    pandas = pytest.importorskip("pandas")
    assert rows(offbeat.read(pandas.read_csv(io.BytesIO(padded)))) == clean


@pytest.mark.parametrize(
    "below",
    [
        "name,Bft,0/1,okta",
        "name,m2,1-5,W/m2",
        "units,mm,mm,mm",
        ",,,m3",
        "-,[m],[m],[m]",
        "discrete,continuous,continuous,continuous\nclass,,,",
        "d,c,c,c\n,,,class",
        "string,float64,float64,float64",
    ],
)
@pytest.mark.parametrize("length", [0, 40])
def test_units_and_types_are_no_data(read_text, below, length):
    above = text([PREAMBLES["settings"](n) for n in range(length)])
    clean = text(table(4))
    data = read_text(above + clean.replace("\n", f"\n{below}\n", 1))
    assert data.source.equals(read_text(clean).source)
    assert "below the header" in notes(data)


@pytest.mark.parametrize("types", ["discrete\tdiscrete\tdiscrete", "d\td\td"])
def test_types_over_categories_alone(read_text, types):
    body = "".join(f"{'rgb'[n % 3]}\t{'SM'[n % 2]}\t{'xy'[n % 5 > 0]}\n" for n in range(40))
    assert len(read_text(f"colour\tsize\tkind\n{types}\n\t\tclass\n{body}", "a.tab")) == 40


@pytest.mark.parametrize(
    "early", ["north,,,", "north,1.5,,", "north,pending,pending,pending", ",,,4.5", "west,,,"]
)
@pytest.mark.parametrize("length", [6, 40])
def test_incomplete_first_rows_are_no_preamble(read_text, early, length):
    clean = text(table(4, 60))
    assert len(read_text(clean.replace("\n", "\n" + f"{early}\n" * length, 1))) == 60 + length


@pytest.mark.parametrize("width", [2, 3])
def test_a_table_is_no_preamble_to_a_wider_one(read_text, width):
    assert len(read_text(text(table(width, 60) + table(width + 1, 12), width + 1))) >= 72
