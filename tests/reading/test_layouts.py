import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat import InputError, OptionError
from tests.reading.views import counts, notes, rows

GOODS = ["milk", "bread", "eggs", "tea", "jam", "ham", "rice", "oil"]
INVOICES = """InvoiceNo,StockCode,Description,Quantity
1,A1,Mug,2
1,B2,Bowl,1
2,A1,mug?,1
1,A1,Mug,1
C3,B2,Bowl,-1
2,C3,Mug,0
4,C3,Mug,
,B2,Bowl,1
"""


def _baskets(least, most):
    rng = np.random.default_rng(1)
    return [
        list(rng.choice(GOODS, rng.integers(least, most + 1), replace=False)) for _ in range(60)
    ]


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("sizes", [(1, 5), (3, 3), (1, 2)])
def test_basket_lines_are_recognised(read_text, separator, sizes):
    baskets = _baskets(*sizes)
    data = read_text("".join(separator.join(basket) + "\n" for basket in baskets), "b.txt")
    assert rows(data) == [sorted(basket) for basket in baskets]


@pytest.mark.parametrize("above", ["", "Item 1,Item 2,Item 3,Item 4\n", "# Exported in May\n"])
def test_padding_cells_are_not_items(read_text, above):
    baskets = _baskets(1, 4)
    lines = [",".join(basket + [""] * (4 - len(basket))) for basket in baskets]
    data = read_text(above + "\n".join(lines))
    assert rows(data) == [sorted(basket) for basket in baskets]
    assert data.source["items"].to_list() == baskets


def test_even_fimi_lines_are_baskets(read_text):
    assert rows(read_text("1 3 5 \n1 4  5 \n", "f.dat")) == [["1", "3", "5"], ["1", "4", "5"]]


def test_items_are_distinct_as_typed(read_text):
    data = read_text('007,7,12E3\nNA,None,?\n7,"a,b",x=1\n7\n')
    assert set(counts(data)) == {"007", "7", "12E3", "NA", "None", "?", "a,b", "x=1"}
    assert counts(data)["7"] == 3


def test_a_repeated_item_counts_once():
    data = offbeat.read([["tea", " tea", "Tea", "café"], ["cafe\u0301", "tea"]])
    assert rows(data) == [["café", "tea"], ["café", "tea"]]
    assert "repeats it (2 times)" in notes(data)


def test_codes_keep_their_case_and_are_named():
    data = offbeat.read([["85A", "85a", "x", "X"]])
    assert rows(data) == [["85A", "85a", "X", "x"]]
    assert "differ only in letter case" in notes(data)
    assert rows(offbeat.read([["Tea", "tea"]], keep_case=True)) == [["Tea", "tea"]]


@given(st.lists(st.lists(st.sampled_from([*GOODS, "7", "007", "", None]))))
def test_baskets_are_their_sorted_sets(baskets):
    data = offbeat.read(baskets)
    assert rows(data) == [sorted(set(filter(None, basket))) for basket in baskets]
    assert (data.rows.offsets.dtype, data.rows.values.dtype) == (np.int64, np.int32)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("name,age\nAnn,30\n", ["name", "age"]),
        ("a,b\nx,y\nx,z\nw,y\n", ["a", "b"]),
        ("from,to\nx,y\ny,x\nx,y\ny,x\n", ["from", "to"]),
        ("land,2019,2020\nDE,5,6\nFR,7,8\n", ["land", "2019", "2020"]),
        ("city\nNew York\nLos Angeles\nParis\n", ["city"]),
        ("# of visits,kind\n1,a\n2,b\n", ["# of visits", "kind"]),
        ("a,a, b \n1,2,3\n", ["a", "a_2", "b"]),
        (",a\n0,x\n1,y\n", ["row", "a"]),
        ('"a"\t"b"\n"1"\t"x"\t5\n"2"\t"y"\t6\n', ["row", "a", "b"]),
        (
            "39, Private, 2.5\n50, State, 1.5\n38, Private, 0.5\n",
            ["column_1", "column_2", "column_3"],
        ),
    ],
)
def test_headers(read_text, text, names):
    data = read_text(text, "t.txt")
    assert (data.layout, data.table.columns) == ("table", names)
    assert data.n_rows == text.count("\n") - (names[0] != "column_1")


def test_doubtful_files_name_the_options(read_text):
    text = "kind,red\n" + "x,red\ny,blue\n" * 2
    with pytest.raises(InputError, match="`header=True` or `no_header=True`"):
        read_text(text)
    assert read_text(text, header=True).n_rows == 4
    assert read_text(text, no_header=True).n_rows == 5
    with pytest.raises(InputError, match="`layout='baskets'` or `layout='table'`"):
        read_text("a,b\na,c\nb,c\n")


def test_an_invoice_export_needs_no_option(read_text):
    data = read_text(INVOICES)
    assert rows(data) == [["A1", "B2"], ["A1"], ["C3"]]
    assert data.row_of_record.tolist() == [0, 0, 1, 0, -1, 1, 2, -1]  # a return has its basket
    assert "2 lines where 'Quantity' is 0 or less" in notes(data)
    assert "1 line with no 'InvoiceNo'" in notes(data)
    assert read_text(INVOICES, layout="table").n_rows == 8
    assert read_text(INVOICES, columns="Description,Quantity").layout == "table"
    assert read_text(INVOICES, ignore="Quantity").n_rows == 4


def test_labels_are_the_commonest_description_and_stay_distinct(read_text):
    data = read_text(INVOICES, label="Description")
    assert data.items.labels.to_list() == ["Mug (A1)", "Bowl", "Mug (C3)"]


def test_missing_drops_placeholders(read_text):
    data = read_text("Transaction,Item\n1,NONE\n1,tea\n2,NONE\n3,NA\n", missing="NONE")
    assert rows(data) == [["tea"], ["NA"]]
    assert rows(offbeat.read([["NONE", "tea"]], missing=["NONE"])) == [["tea"]]


def test_a_key_of_several_columns(read_text):
    text = "Member,Day,Product\n1,21-07-2015,a\n1,22-07-2015,b\n01,21-07-2015,c\n1,21-07-2015,d\n"
    with pytest.raises(InputError, match="`basket='Member,Day'`, `item='Product'`"):
        read_text(text)
    assert rows(read_text(text, basket="Member,Day")) == [["a", "d"], ["b"], ["c"]]


def test_a_quantity_can_be_named_and_must_be_a_number():
    frame = {"k": [1, 1, 2], "v": ["a", "b", "a"], "n": ["1", "-2", "3"], "w": ["1", "two", "3"]}
    assert rows(offbeat.read(frame, basket="k", item="v", quantity="n")) == [["a"], ["a"]]
    with pytest.raises(InputError, match="'two' in record 2"):
        offbeat.read(frame, basket="k", item="v", quantity="w")


@pytest.mark.parametrize("header", ["", "ticket_ref,wat\n"])
def test_long_data_is_noticed_by_its_values(read_text, header):
    lines = [f"{100 + i},{item}\n" for i, basket in enumerate(_baskets(1, 5)) for item in basket]
    with pytest.raises(
        InputError,
        match=r"`basket=\S+`, `item=\S+` +\(60 baskets and 8 items\)\n +`layout='table'`",
    ):
        read_text(header + "".join(lines))
    assert read_text(header + "".join(lines), layout="long").n_rows == 60


def test_card_purchases_and_single_line_orders_are_tables():
    rng = np.random.default_rng(0)
    customers = np.sort(rng.integers(0, 50, 200))
    cards = {
        "customer_id": customers,
        "day": np.datetime64("2024-01-01") + rng.integers(0, 300, 200),
        "merchant": [f"shop {n}" for n in rng.integers(0, 90, 200)],
    }
    orders = {"order_id": range(200), "customer": customers, "product": rng.choice(GOODS, 200)}
    assert offbeat.read(cards).layout == offbeat.read(orders).layout == "table"


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("True", "False"), ("t", "?"), ("x", "")])
def test_only_a_yes_is_bought(read_text, yes, no):
    data = read_text(
        f"id,tea,jam,oil\nT1,{yes},{no},{no}\nT2,{no},{no},{no}\nT3,{yes},{yes},{no}\n"
    )
    assert (data.layout, rows(data)) == ("onehot", [["tea"], [], ["jam", "tea"]])


def test_answers_with_a_no_are_a_table(read_text):
    assert rows(read_text("a,b\nyes,no\nno,?\n"))[1] == ["a=no", "b=?"]
    assert rows(read_text("a,b\n1,0\n0,0\n", layout="table"))[1] == ["a=0", "b=0"]
    assert read_text("a,b,age\n1,0,30\n0,0,41\n").layout == "table"


def test_quantities_in_a_matrix(read_text):
    assert rows(read_text("a,b\n2,0\n-1,1\n", layout="onehot")) == [["a"], ["b"]]
    with pytest.raises(InputError, match="'maybe' in record 2"):
        read_text("a,b\n1,0\nmaybe,1\n", layout="onehot")


def test_a_category_among_ticks_keeps_its_column():
    data = offbeat.read({f"p{i}": ["t", None] for i in range(10)} | {"total": ["low", "high"]})
    assert rows(data)[1] == ["total=high"]
    assert data.items.variable[-1] == data.items.variable[-2]
    assert rows(data.recode([data.items[10]])) == [[], ["total=high"]]


def test_a_column_of_lists(read_text):
    data = read_text("id,items,paid\n1,\"tea, jam\",3\n2,\"['tea', 'oil']\",4\n")
    assert rows(data) == [["jam", "tea"], ["oil", "tea"]]
    assert data.table["paid"].to_list() == [3, 4]
    frame = pl.DataFrame({"who": ["a"], "what": ["x;y"]})
    assert rows(offbeat.read(frame, layout="baskets", item="what")) == [["x", "y"]]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"colums": "a"}, "Did you mean 'columns'"),
        ({"layout": "wide"}, "`layout` takes one of"),
        ({"columns": "agee"}, "Did you mean 'age'"),
        ({"ignore": "age,sex"}, "no column to mine"),
        ({"bins": 1}, "`bins` must be"),
        ({"cuts": ["age"]}, "COLUMN=EDGE"),
        ({"cuts": "age=old"}, "'old' is not a number"),
        ({"cuts": {"sex": [1]}}, "needs numbers or dates"),
        ({"cuts": "age=1", "categorical": "age"}, "both"),
        ({"layout": "table", "basket": "age"}, "`basket` needs `layout='long'`"),
        ({"basket": "age", "item": "age"}, "both `basket` and `item`"),
        ({"header": True, "no_header": True}, "not both"),
        ({"separator": "::"}, "one character"),
        ({"encoding": "klingon"}, "`encoding`"),
        ({"sheet": "1"}, "for workbooks"),
    ],
)
def test_bad_options(read_text, options, said):
    with pytest.raises(OptionError, match=said):
        read_text("age,sex\n30,f\n41,m\n", **options)


def test_a_dataset_passes_through():
    data = offbeat.read([["a"]])
    assert offbeat.read(data, layout=None, no_header=False, cuts=[]) is data
    with pytest.raises(OptionError, match="already read"):
        offbeat.read(data, bins=3)


@given(st.lists(st.lists(st.sampled_from(["7", "07", "+7", "0", "-0", "10", "9", "2"]))))
def test_numbered_items_are_distinct_as_typed(baskets):
    assert rows(offbeat.read(baskets)) == [sorted(set(basket)) for basket in baskets]


def test_baskets_are_tidied_alike_across_blocks(monkeypatch):
    monkeypatch.setattr("offbeat.reading.layouts.vocabulary._BLOCK", 7)
    rng = np.random.default_rng(0)
    lists = [[str(i) for i in rng.integers(0, 30, size)] for size in rng.integers(1, 25, 200)]
    lists[5] = lists[-1] = ["", ""]
    data = offbeat.read(lists, layout="baskets")
    read = [[data.items.names[int(i)] for i in data.rows[row]] for row in range(len(data))]
    assert read == [sorted(set(one) - {""}) for one in lists]
