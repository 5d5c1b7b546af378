from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import offbeat
from offbeat import InputError
from tests.reading.views import counts, rows

COLUMNS = {
    "kind": ["a", None, "b"],
    "n": [1.5, 2, None],
    "ok": [True, False, True],
    "day": [date(2024, 1, 1)] * 3,
}


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pl.DataFrame,
        pl.LazyFrame,
        pd.DataFrame,
        pa.table,
        pa.record_batch,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pd.DataFrame(columns).set_index("kind"),
        lambda columns: iter(pl.DataFrame(columns).to_dicts()),
    ],
)
def test_frames(make):
    day = ["day.month=January", "day.weekday=Monday"]
    assert rows(offbeat.read(make(COLUMNS))) == [
        ["kind=a", "n=1.5", "ok=True", *day],
        ["kind=?", "n=2", "ok=False", *day],
        ["kind=b", "n=?", "ok=True", *day],
    ]


def test_unusual_column_types():
    frame = pd.DataFrame(
        {
            0: [1, "x"],
            "grade": pd.Categorical([1, 2]),
            "wait": pd.to_timedelta([90, 1], "s"),
            "price": [Decimal("1.50"), None],
            "small": np.array([0.1, np.inf], np.float32),
            "big": [2**62 + 1, 2**62],
            "at": pd.to_datetime(["2024-01-01"] * 2).tz_localize("Asia/Tokyo"),
        }
    )
    assert offbeat.read(frame).table.row(0)[: frame.shape[1]] == (
        *("1", "1", 90, 1.5, 0.1, str(2**62 + 1), datetime(2024, 1, 1)),
    )


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        pl.Series,
        pd.Series,
        pa.array,
        lambda baskets: (set(basket) for basket in baskets),
        lambda baskets: np.array(baskets, object),
    ],
)
def test_baskets(make):
    assert rows(offbeat.read(make([[2, 1], [], [2]]))) == [["1", "2"], [], ["2"]]


@pytest.mark.parametrize(
    "make", [np.array, sparse.csr_array, sparse.coo_matrix, lambda m: np.array(m, bool)]
)
def test_matrices(make):
    data = offbeat.read(make([[1, 0, 1], [0, 0, 0]]))
    assert (data.layout, rows(data)) == ("onehot", [["column_1", "column_3"], []])


def test_a_sparse_matrix_is_never_made_dense():
    matrix = sparse.csr_array(([1, 0, 2], ([0, 1, 5], [7, 8, 10**6 - 1])), shape=(10**5, 10**6))
    assert counts(offbeat.read(matrix)) == {"column_1000000": 1, "column_8": 1}
    assert matrix.nnz == 3
    assert counts(offbeat.read(pd.get_dummies(list("aba"), sparse=True))) == {"a": 2, "b": 1}


def test_numeric_rows_are_a_table():
    for source in (np.array([[1.5, 2], [np.nan, 3]]), [[1.5, 2], [None, 3]]):
        assert offbeat.read(source).table.rows() == [(1.5, 2), (None, 3)]
    assert rows(offbeat.read([(1, "a"), (1, "b")], layout="long")) == [["a", "b"]]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (["milk,bread", "tea"], "list of items, not the string 'milk,bread'"),
        ([["milk"], "tea"], "not the string 'tea'"),
        ([1, 2], "not int"),
        (["absent.csv"], "no file at absent.csv"),
        (5, "Cannot read int"),
        ({"t1": {"a"}, "t2": {"b"}}, "mapping.values"),
        (np.zeros((2, 2, 2)), "dimensions"),
        (pl.DataFrame(), "no columns"),
    ],
)
def test_what_cannot_be_read_says_why(source, said):
    with pytest.raises(InputError, match=said):
        offbeat.read(source)
