"""The small exports of the public data, each with its right reading."""

import pandas as pd
import pytest

import offbeat
from tests.reading.views import counts, kinds, notes, rows

GOODS = {"tea", "jam", "milk", "egg", "ham", "rye", "oat", "fig"}


@pytest.fixture
def exports(public):
    return public / "exports"


@pytest.mark.parametrize(
    "name",
    [
        *("padded_numbered_header.csv", "padded_heading.csv", "row_numbers.csv"),
        *("quantity_pivot.csv", "one_file.zip"),
    ],
)
def test_baskets_in_a_grid(exports, name):
    clean = offbeat.read(exports / "padded.csv")
    assert (len(clean), set(counts(clean))) == (36, GOODS)
    assert rows(offbeat.read(exports / name)) == rows(clean)


@pytest.mark.parametrize("header", [None, 0])
def test_padded_baskets_through_pandas(exports, header):
    frame = pd.read_csv(exports / "padded.csv", header=header)
    assert rows(offbeat.read(frame)) == rows(offbeat.read(exports / "padded.csv"))


def test_nan_as_padding(exports):
    frame, clean = pd.read_csv(exports / "padded.csv", header=None), exports / "padded.csv"
    lists = [[str(cell) for cell in row] for row in frame.to_numpy()]
    for source in (lists, pd.DataFrame(lists)):
        assert rows(offbeat.read(source)) == rows(offbeat.read(clean))


@pytest.mark.parametrize(
    ("name", "column"),
    [("multiselect.csv", "Which do you buy?"), ("list_cells.csv", "Description")],
)
def test_cells_that_list_values(exports, name, column):
    data = offbeat.read(exports / name)
    baskets = offbeat.read(exports / "padded.csv")
    assert data.table[column].to_list() == rows(baskets)
    assert {f"{column}={item}": n for item, n in counts(baskets).items()}.items() <= counts(
        data
    ).items()


@pytest.mark.parametrize(
    ("name", "n_rows", "some"),
    [
        ("order_titles.csv", 30, {"items": "text", "date": "date"}),
        ("survey_two_headers.csv", 36, {"Do you cook?": "category", "Which do you buy?": "list"}),
        ("survey_response_row.csv", 38, {"Do you ski?": "category"}),
        (
            "survey_three_headers.csv",
            37,
            {"Do you cook?": "category", "How old are you?": "number"},
        ),
        ("notes_above.csv", 33, {"tmax": "number", "sun": "number"}),
        ("section_line.csv", 30, {"Date": "date", "Amount": "number"}),
        ("footnotes.csv", 12, {"2010": "number"}),
        ("payments.csv", 30, {"amount": "number"}),
        ("ratings.csv", 31, {"timestamp": "date"}),
        ("zip_question.csv", 39, {"In what ZIP code is your home located?": "category"}),
        ("signed_amounts.csv", 39, {"Amount (total)": "number"}),
        ("mangled_amounts.csv", 39, {"Total_Cost": "number"}),
        ("pending_dates.csv", 39, {"Date": "date"}),
        ("durations.csv", 39, {"wait": "number"}),
        ("multiselect.csv", 36, {"Timestamp": "date", "Age group": "category"}),
    ],
)
def test_tables(exports, name, n_rows, some):
    frame = pd.read_csv(exports / name, sep=";" if name[:4] in ("foot", "mang") else ",")
    for data in map(offbeat.read, (exports / name, frame)):
        assert (data.layout, len(data)) == ("table", n_rows)
        assert some.items() <= kinds(data).items()
        assert not any(item.endswith("=Response") for item in counts(data))


@pytest.mark.parametrize(
    ("name", "key", "item"),
    [("shop_orders.csv", "Name", "Lineitem sku"), ("invoice_lines.csv", "InvoiceId", "TrackId")],
)
def test_roles(exports, name, key, item):
    for data in map(offbeat.read, (exports / name, pd.read_csv(exports / name))):
        assert (len(data), data.mined[:2]) == (13, (key, item))


def test_ratings_get_an_offer_that_works(exports):
    assert "`basket='userId'`, `item='movieId'`" in notes(offbeat.read(exports / "ratings.csv"))
    assert len(offbeat.read(exports / "ratings.csv", basket="userId", item="movieId")) == 13


@pytest.mark.parametrize("name", ["signed_amounts.csv", "mangled_amounts.csv"])
def test_the_odd_amount_is_flagged(exports, name):
    [found] = offbeat.find_outliers(exports / name)
    assert (found["row"], "9000." in found["text"].replace(",", "")) == (21, True)


def test_counts(public):
    counted, whole = (public / f"tables/berkeley{end}.csv" for end in ("_counts", ""))
    assert "give `weight='Freq'`" in notes(offbeat.read(counted))
    texts = [one["text"] for one in offbeat.scan(counted, weight="Freq")]
    assert texts
    assert texts == [one["text"] for one in offbeat.scan(whole)]


def test_spmf(exports):
    baskets = rows(offbeat.read(exports / "padded.csv"))
    assert rows(offbeat.read(exports / "spmf_names.txt")) == baskets[:25]
    numbered = offbeat.read(exports / "spmf_utility.txt")
    assert (set(counts(numbered)), numbered.rows.lengths.tolist()) == (
        set("12345678"),
        list(map(len, baskets)),
    )


def test_cyrillic(exports):
    given = offbeat.read(exports / "cyrillic.csv", encoding="cp1251")
    assert rows(offbeat.read(exports / "cyrillic.csv")) == rows(given)


def test_codes_and_clock_times_of_the_public_data(public):
    cards = kinds(offbeat.read(public / "cards/corporate.csv.gz"))
    assert cards["MERCHZIP"] == cards["CARDNUM"] == "category"
    flights = kinds(offbeat.read(pd.read_csv(public / "tables/flights.csv.gz", nrows=5000)))
    assert [flights[name] for name in ("flight", "dep_time", "air_time")] == [
        "category",
        "date",
        "number",
    ]
