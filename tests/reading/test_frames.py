"""Typed columns keep their meaning, whichever library or file they come from."""

import random
import uuid
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import offbeat
from offbeat import InputError
from tests.pipeline.views import is_as_saved
from tests.reading.views import counts, kinds, notes, rows

SIZE = 12


def near(rng, low, high):
    """Whole numbers that differ as little as they can, around one that may be at an extreme."""
    start = rng.choice([low, high - SIZE, max(low, 0), rng.randint(low, high - SIZE)])
    return list(range(start, start + SIZE))


def integers(kind, low=None, high=None):
    bits = kind.bit_width
    unsigned = pa.types.is_unsigned_integer(kind)
    least, most = (0, 2**bits - 1) if unsigned else (1 - 2 ** (bits - 1), 2 ** (bits - 1) - 1)
    storage = getattr(pa, f"{'u' * unsigned}int{bits}")()
    edges = least if low is None else low, most if high is None else high
    return lambda rng: pa.array(near(rng, *edges), storage).view(kind)


def floats(kind):
    def make(rng):
        width = f"{kind.bit_width // 8}"
        first = np.array(rng.uniform(-1000, 1000), f"f{width}").view(f"u{width}")
        return pa.array((first + np.arange(SIZE, dtype=f"u{width}")).view(f"f{width}"))

    return make


def decimals(kind):
    most = 10**kind.precision - 1
    return lambda rng: pa.array(
        [Decimal(f"{n}E{-kind.scale}") for n in near(rng, -most, most)], kind
    )


def binaries(kind, size=None):
    def make(rng):
        alike = [b"a", b"A", b"a ", b"\0a", b"\xff", b"\xfe", b"0xff", b"1", b"1.0"]
        values = [] if size else alike
        values += [rng.randbytes(size or 8) for _ in range(SIZE - len(values))]
        return pa.array(values, kind)

    return make


def strings(kind):
    return lambda rng: pa.array([f"é{n}" for n in near(rng, 0, 10**6)], kind)


def lists(make_type, inner):
    def make(rng):
        values = inner(rng)
        kind = make_type(values.type)
        starts = np.arange(SIZE + 1, dtype="i8" if "large" in str(kind)[:5] else "i4")
        if pa.types.is_fixed_size_list(kind):
            return pa.FixedSizeListArray.from_arrays(values, 1)
        buffers = [starts[:-1], np.diff(starts)] if "list_view" in str(kind)[:15] else [starts]
        return pa.Array.from_buffers(
            kind, SIZE, [None, *map(pa.py_buffer, buffers)], children=[values]
        )

    return make


def union(dense):
    def make(rng):
        parts = [integers(pa.int8())(rng), strings(pa.string())(rng)]
        which = pa.array([0, 1] * (SIZE // 2), pa.int8())
        if dense:
            return pa.UnionArray.from_dense(which, pa.array(range(SIZE), pa.int32()), parts)
        return pa.UnionArray.from_sparse(which, parts)

    return make


PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
FLAT = {
    "null": lambda rng: pa.nulls(1),
    "bool": lambda rng: pa.array([True, False]),
    **{
        f"{u}int{bits}": integers(getattr(pa, f"{u}int{bits}")())
        for u in ("", "u")
        for bits in (8, 16, 32, 64)
    },
    **{str(kind): floats(kind) for kind in (pa.float16(), pa.float32(), pa.float64())},
    **{
        str(kind): decimals(kind)
        for kind in (
            *(pa.decimal32(9, 2), pa.decimal64(18, 0), pa.decimal128(38, 0), pa.decimal128(38, 18)),
            *(pa.decimal128(5, -3), pa.decimal256(76, 0), pa.decimal256(60, 50)),
        )
    },
    **{str(kind): strings(kind) for kind in (pa.string(), pa.large_string(), pa.string_view())},
    **{str(kind): binaries(kind) for kind in (pa.binary(), pa.large_binary(), pa.binary_view())},
    "fixed binary": binaries(pa.binary(3), 3),
    "uuid": lambda rng: pa.ExtensionArray.from_storage(pa.uuid(), binaries(pa.binary(16), 16)(rng)),
    "json": lambda rng: pa.array([f"[{n}]" for n in near(rng, 0, 99)], pa.json_()),
    "date32": integers(pa.date32(), -719_162, 2_932_896),
    "far date32": integers(pa.date32()),
    "date64": lambda rng: integers(pa.date32(), -9000, 9000)(rng).cast(pa.date64()),
    **{
        f"time {unit}": integers((pa.time32, pa.time64)[size > 1000](unit), 0, 86_400 * size)
        for unit, size in PER_SECOND.items()
    },
    **{
        f"timestamp {unit} {zone}": integers(
            pa.timestamp(unit, zone), -(10**9) * size, 10**9 * size
        )
        for unit, size in PER_SECOND.items()
        for zone in (None, "Asia/Tokyo", "+05:30")
    },
    **{f"far timestamp {unit}": integers(pa.timestamp(unit)) for unit in PER_SECOND},
    **{f"duration {unit}": integers(pa.duration(unit)) for unit in PER_SECOND},
    "interval": lambda rng: pa.array([pa.MonthDayNano([1, 2, n]) for n in near(rng, 0, 10**12)]),
    "period": lambda rng: pa.array(pd.period_range("2024-01", periods=SIZE, freq="M").array),
    "pandas interval": lambda rng: pa.array(pd.interval_range(0, SIZE).array),
}
WRAPPERS = {
    "struct": lambda inner: lambda rng: pa.StructArray.from_arrays([inner(rng)], ["f"]),
    "dictionary": lambda inner: (
        lambda rng: pa.DictionaryArray.from_arrays(np.arange(SIZE), inner(rng))
    ),
    "runs": lambda inner: (
        lambda rng: pa.RunEndEncodedArray.from_arrays(np.arange(SIZE) + 1, inner(rng))
    ),
    "map": lambda inner: (
        lambda rng: pa.MapArray.from_arrays(range(SIZE + 1), ["k"] * SIZE, inner(rng))
    ),
    "list": lambda inner: lists(pa.list_, inner),
    "large list": lambda inner: lists(pa.large_list, inner),
    "list view": lambda inner: lists(pa.list_view, inner),
    "large list view": lambda inner: lists(pa.large_list_view, inner),
    "fixed list": lambda inner: lists(lambda kind: pa.list_(kind, 1), inner),
}
INNER = [
    "int64",
    "string",
    "binary",
    "uuid",
    "timestamp ns +05:30",
    "duration ns",
    "decimal256(76, 0)",
]
TYPES = {
    **FLAT,
    **{
        f"{outer} of {name}": wrap(FLAT[name]) for outer, wrap in WRAPPERS.items() for name in INNER
    },
    "dense union": union(dense=True),
    "sparse union": union(dense=False),
}
MAY_BE_REFUSED = ("far ", "duration s")  # they hold values that no calendar or clock has


def sources(table, folder):
    yield table
    try:
        pq.write_table(table, folder / "saved.parquet")
        pq.ParquetFile(folder / "saved.parquet").read()
    except (pa.ArrowException, OSError):  # Parquet lacks some of Arrow's types
        return
    yield folder / "saved.parquet"


def items_of(source):
    """Give each row's items with every value kept as it is, or the reason for a refusal."""
    try:
        data = offbeat.read(source, layout="table")
        return data.table, rows(
            offbeat.read(source, layout="table", categorical=data.source_columns)
        )
    except InputError as error:
        return None, str(error)


@pytest.mark.parametrize("name", TYPES)
def test_every_arrow_type_keeps_its_values_apart_or_is_refused_by_name(name, tmp_path):
    for seed in range(3):
        values = TYPES[name](random.Random(f"{name} {seed}"))
        size, cells = len(values), pa.chunked_array([values, values[:1], values[1:]])
        for source in sources(pa.table({"the_cells": cells, "other": ["p"] * 2 * size}), tmp_path):
            table, items = items_of(source)
            if table is None:
                assert "'the_cells'" in items
                assert name.startswith(MAY_BE_REFUSED), items
                continue
            assert table.n_unique() == len(set(map(tuple, items))) == size
            assert table[:size].equals(table[size:])


def through_parquet(frame, folder):
    (frame.to_parquet if hasattr(frame, "iloc") else frame.write_parquet)(folder / "a.parquet")
    return folder / "a.parquet"


@pytest.mark.parametrize("form", ["uuid", "uuid objects", "16 bytes", "8 bytes"])
def test_binary_keys_make_one_basket_each(form, tmp_path):
    rng = random.Random(0)
    keys = [rng.randbytes(8 if form == "8 bytes" else 16) for _ in range(1000)] * 2
    lines = {"order_id": keys, "item": ["tea"] * 1000 + ["jam"] * 1000}
    if form == "uuid objects":
        lines["order_id"] = [uuid.UUID(bytes=key) for key in keys]
    elif form == "uuid":
        lines["order_id"] = pa.ExtensionArray.from_storage(pa.uuid(), pa.array(keys, pa.binary(16)))
    given = (
        [pd.DataFrame(lines)] if form == "uuid objects" else [*sources(pa.table(lines), tmp_path)]
    )
    for source in given + [lines, pl.DataFrame(lines)] * ("bytes" in form):
        data = offbeat.read(source)
        assert (len(data), counts(data)) == (1000, {"jam": 1000, "tea": 1000})


def test_long_decimals_are_codes_and_short_ones_amounts():
    ids = pa.array([Decimal(10**17 + n) for n in range(3)], pa.decimal128(38, 0))
    prices = pa.array([Decimal("1.50")] * 3, pa.decimal256(50, 2))
    data = offbeat.read(pa.table({"n": ids, "price": prices}))
    assert rows(data) == [[f"n={10**17 + n}", "price=1.5"] for n in range(3)]


@pytest.mark.parametrize(
    "indexed",
    [
        lambda frame: frame[frame["n"] % 3 > 0],
        lambda frame: frame.set_index("kind"),
        lambda frame: frame.rename_axis("line"),
    ],
    ids=["filtered", "named", "counting"],
)
def test_a_pandas_frame_is_the_same_from_parquet(indexed, tmp_path):
    frame = pd.DataFrame({"n": np.arange(60) ** 2 % 17, "kind": list("abc") * 20})
    frame["grade"] = pd.Categorical(np.arange(60) % 15)
    frame["month"] = pd.period_range("2024-01", periods=4, freq="M").repeat(15)
    frame["span"] = pd.interval_range(0.5, 2.5, closed="left").repeat(30)
    frame = indexed(frame)
    expected = offbeat.read(frame)
    assert {"grade=14", "month.month=February", "span=[0.5, 1.5)"} <= set(counts(expected))
    for source in (through_parquet(frame, tmp_path), pa.Table.from_pandas(frame)):
        assert offbeat.read(source).table.equals(expected.table)
    through_polars = offbeat.read(pl.read_parquet(tmp_path / "a.parquet"), categorical="grade")
    assert counts(through_polars).items() <= counts(expected).items()


@pytest.mark.parametrize(
    "zone",
    [ZoneInfo("America/New_York"), timezone(timedelta(hours=5.5)), timezone(timedelta(hours=-3.5))],
)
@pytest.mark.parametrize("missing", [None, "n/a"])
def test_a_zoned_time_keeps_its_clock(zone, missing, tmp_path):
    at = [datetime(2024, 1, 1, 23, tzinfo=zone)]
    frame = pd.DataFrame({"at": at, "n": 2})
    for source in (
        frame,
        pa.Table.from_pandas(frame),
        through_parquet(frame, tmp_path),
        {"at": at},
    ):
        data = offbeat.read(source, missing=missing)
        assert rows(data)[0][:3] == ["at.month=January", "at.weekday=Monday", "at.hour=23"]


def test_a_placeholder_among_typed_dates():
    at = [datetime(1900, 1, 1, tzinfo=UTC), datetime(2024, 1, 1, tzinfo=UTC)]
    data = offbeat.read(pl.DataFrame({"at": at}), missing="1900-01-01")
    assert data.table["at"].to_list() == [None, datetime(2024, 1, 1)]


@pytest.mark.parametrize("dtype", [pl.Enum([str(n) for n in range(40)]), pl.Categorical])
@pytest.mark.parametrize("repeats", [1, 10])
def test_declared_categories_are_not_binned(dtype, repeats, tmp_path):
    frame = pl.DataFrame({"x": pl.Series([str(n) for n in range(40)] * repeats, dtype=dtype)})
    for source in (frame, frame.to_arrow(), through_parquet(frame, tmp_path)):
        assert counts(offbeat.read(source)) == {f"x={n}": repeats for n in range(40)}


def test_names_are_identifiers_even_as_a_declared_category():
    frame = pd.DataFrame({"email": pd.Categorical([f"p{n}@example.com" for n in range(40)])})
    assert kinds(offbeat.read(frame)) == {"email": "identifier"}


def test_repeated_arrow_names(tmp_path):
    table = pa.table([["x"], ["y"]], names=["a", "a"])
    for source in sources(table, tmp_path):
        assert rows(offbeat.read(source)) == [["a=x", "a_2=y"]]


@pytest.fixture
def waits():
    minutes = np.random.default_rng(0).integers(10, 100, 400).tolist()
    lengths = [timedelta(seconds=300_000), *(timedelta(minutes=n) for n in minutes[1:])]
    return {
        "wait": lengths,
        "late": ["yes" if one > timedelta(hours=1) else "no" for one in lengths],
    }


@pytest.mark.parametrize("make", [dict, pl.DataFrame, pd.DataFrame, pa.table])
def test_durations_are_said_with_their_unit(waits, make):
    data = offbeat.read(make(waits))
    assert "wait<=30 min" in counts(data)
    assert "durations: 'wait'" in notes(data)
    assert (
        "wait is 3 days 11 h 20 min, where it is usually 1"
        in offbeat.find_outliers(data)[0]["text"]
    )
    cut = offbeat.read(make(waits), cuts={"wait": ["1 h", 5400]})
    assert list(counts(cut))[:3] == ["wait<=1 h", "1 h<wait<=1 h 30 min", "wait>1 h 30 min"]
    for edge in ("1 h", "60 min", "1:00", "3600"):
        assert offbeat.check(data, f"wait>{edge} -> late=yes")[0]["confidence"] == 1


def test_durations_survive_a_csv_file_and_saved_findings(waits, read_text, tmp_path):
    frame = pd.DataFrame(waits)
    frame.loc[1, "wait"] = -timedelta(hours=12)
    data = read_text(frame.to_csv(index=False))
    assert data.table.equals(offbeat.read(frame).table)
    assert data.table["wait"][1] == -43_200
    found = offbeat.find_rules(data)
    found.save(tmp_path / "found.json")
    assert is_as_saved(offbeat.check(frame, tmp_path / "found.json"))
