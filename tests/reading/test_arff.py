from datetime import datetime

import polars as pl
import pytest

from offbeat import InputError
from tests.reading.views import counts, rows

ARFF = """% made up
@relation r
@attribute 'a b' {x,'y, z'}
@ATTRIBUTE n real
@attribute k {1,2}
@data
"""


@pytest.fixture
def column(read_text):
    """Read the cells of one attribute, beside a second."""

    def read(declared, *cells):
        body = "".join(f"{cell},1\n" for cell in cells)
        text = f"@relation r\n@attribute a {declared}\n@attribute n real\n@data\n{body}"
        return read_text(text, "a.arff", layout="table").table["a"].to_list()

    return read


@pytest.mark.parametrize(
    "body",
    [
        "x,0,2\n% remark\n'y, z', 1.5, 1\n?,0,1\n",
        "{2 2}\n{0 'y, z', 1 1.5}\n{0 ?}\n",
        'x,0,2\n{0 "y, z",1 1.5,}\n?,0,1\n',
        "x\t0\t2\n'y, z'\t1.5\t1\n? 0 1\n",
        "x,0,2,\n'y, z',1.5,1,\n?,0,1,\n",
        "x,0,2 % it's a remark, with a comma\n'y, z',1.5,1%\n{0 ?} % {1 2}\n",
        "x,0,2,{1}\n{0 'y, z', 1 1.5}, {1}\n?,0,1\n",
    ],
    ids=["dense", "sparse", "mixed", "tabs", "trailing commas", "remarks", "weights of 1"],
)
def test_every_way_of_writing_rows(read_text, body):
    data = read_text(ARFF + body, "d.arff")
    assert rows(data) == [
        ["a b=x", "n=0", "k=2"],
        ["a b=y, z", "n=1.5", "k=1"],
        ["a b=?", "n=0", "k=1"],
    ]
    assert data.table["k"].dtype == pl.String


@pytest.mark.parametrize(
    "body", ["x,0,1\nx,0\n", "{0 x}\n{3 1}\n", "{0 x}\n{0}\n", "{0 x}\nx,0\n", "{}\nx,0,1,{5}\n"]
)
def test_a_malformed_line_is_named(read_text, body):
    with pytest.raises(InputError, match="Line 8 "):
        read_text(ARFF + body, "a.arff")


def test_quotes_and_escapes(column):
    cells = r"'C:\\new'", r"'it\'s'", r"'50\%'", "'5% off'", r'"a\tb"', r"'\101'", "a'b"
    assert column("string", *cells) == [r"C:\new", "it's", "50%", "5% off", "a b", "A", "a'b"]


def test_declared_values_stay_apart(column):
    assert column("{AA,Aa,aa}", "AA", "Aa", "aa", "AA") == ["AA", "Aa", "aa", "AA"]
    assert column("string", "250.1", "250.10", "7", "7.0") == ["250.1", "250.10", "7", "7.0"]


def test_a_sparse_row_leaves_out_the_first_value(read_text):
    text = (
        '@relation r\n@attribute a {"a,b",z} % a remark\n@attribute n real\n@data\n{1 5}\n{0 z}\n'
    )
    assert rows(read_text(text, "a.arff")) == [["a=a,b", "n=5"], ["a=z", "n=0"]]


def test_bare_spaces_and_empty_cells_between_commas(column):
    assert column("string", "New York", "", "Oslo") == ["New York", None, "Oslo"]


@pytest.mark.parametrize(
    ("declared", "cell", "instant"),
    [
        ('date "yy.MM.dd"', "24.01.13", datetime(2024, 1, 13)),
        ("date 'MM/dd/yyyy hh:mm a'", "'01/02/2024 06:05 PM'", datetime(2024, 1, 2, 18, 5)),
        ("date \"yyyy-MM-dd'T'HH:mmZ\"", "2024-01-02T23:00-0500", datetime(2024, 1, 2, 23)),
        ("date yyyy-MM", "2024-03", datetime(2024, 3, 1)),
        ("date HH:mm", "18:05", datetime(1970, 1, 1, 18, 5)),
        ("date", "2024-01-02T18:05:00", datetime(2024, 1, 2, 18, 5)),
    ],
)
def test_dates_follow_their_format(column, declared, cell, instant):
    assert column(declared, cell, "?") == [instant, None]


def test_a_date_in_another_format_is_named(column):
    with pytest.raises(InputError, match="Line 6 has '13/01/24'"):
        column("date yy.MM.dd", "24.01.13", "13/01/24")


def test_mixed_rows_of_marks_are_baskets(read_text):
    text = "@relation r\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n1,1\n{1 1}\n0,0\n"
    data = read_text(text, "a.arff")
    assert (rows(data), counts(data)) == ([["a", "b"], ["b"], []], {"a": 1, "b": 2})
