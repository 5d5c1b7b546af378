"""Exports that are easily misread."""

import json
import random

import polars as pl
import pytest

import offbeat
from tests.reading.views import counts, notes, rows

BODY = "".join(f"{'rgb'[i % 3]},{'SM'[i % 2]},{i % 5 + 1}\n" for i in range(60))
TABLE = "colour,size,amount\n" + BODY


def invoices(header, line, order=lambda lines: lines):
    rng = random.Random(0)
    lines = [(n, item) for n in range(80) for item in rng.sample(range(10), rng.randint(1, 5))]
    return "\n".join([header, *(line(n, item) for n, item in order(lines))])


@pytest.mark.parametrize(
    "above", ["Sales,,\nPeriod,2024,\n,,\n", "Sales\nPeriod,2024\n", "Report,Sales,North\n\n"]
)
def test_details_above_the_header(read_text, above):
    assert counts(read_text(above + TABLE)) == counts(read_text(TABLE))


@pytest.mark.parametrize(
    "below",
    [
        "Total,,180\n,,\nPrepared by Finance,,\n",
        "Total,,180\nAverage,,3\n",
        "Total (EUR),,180\n",
        "TOTAL 2024,,180\n",
        "Total,60 items,180\n",
        ',,"180,00"\n',
    ],
)
def test_totals_below(read_text, below):
    assert counts(read_text(TABLE + below)) == counts(read_text(TABLE))


@pytest.mark.parametrize("last", ["Average,,3\n", "Total Greek,,3\n"])
def test_a_last_row_that_only_sounds_like_a_total(read_text, last):
    assert len(read_text(TABLE + last)) == 61


def test_lines_that_are_quoted_whole(read_text):
    wrapped = "".join(f'"{line}"\n' for line in TABLE.splitlines())
    assert counts(read_text(wrapped)) == counts(read_text(TABLE))
    assert len(read_text('name\n"Doe, J"\n"Roe, R"\n"Doe, J"\n').columns) == 1


def test_stray_quotes_swallow_no_rows(read_text):
    with pytest.raises(offbeat.InputError, match="lines 3 and 6"):
        read_text('a,b\nx,p\ny,"\nx,q\ny,p\nx,"\ny,q\n')
    with pytest.raises(offbeat.InputError, match="lines 2 and 6"):
        read_text('a,b\n"c\na\nb,c\na,b\nd"\na\n', layout="baskets")
    assert len(read_text('a,b\nx,"one\ntwo\nthree"\ny,q\n', layout="table")) == 2


def test_a_round_sum_is_no_debit(read_text):
    assert set(counts(read_text("sum;k\n" + "12,-;a\n7,50;a\n3-;a\n" * 9))) == {
        *("sum=12", "sum=7.5", "sum=-3", "k=a")
    }


@pytest.mark.parametrize(
    "text",
    [
        invoices("Order,Part,Qty", lambda n, i: f"{9000 + n},{1000 + i},1"),
        invoices("VBELN;MATNR;MENGE", lambda n, i: f"{9000 + n};{1000 + i};1"),
        invoices(
            "Document,Description,Qty",
            lambda n, i: f"INV-{n},thing {'abcdefghij'[i]},1",
            lambda lines: sorted(lines, key=lambda line: line[1]),
        ),
        invoices("Store,Receipt No,Product", lambda n, i: f"S{n // 20},{n % 20},p{i}"),
        invoices("Date,Receipt,Product", lambda n, i: f"2024-01-1{n // 20} 9:0{i},{n % 20},p{i}"),
    ],
    ids=["numbers", "sap", "sorted", "stores", "days"],
)
def test_invoice_lines_are_never_mined_by_a_guess(read_text, text):
    with pytest.raises(offbeat.InputError, match=r"`basket=.* `item="):
        read_text(text)


def test_merged_invoice_cells(read_text):
    with pytest.raises(offbeat.InputError, match="merged cells"):
        read_text("Invoice,Product\n" + "".join(f"{n},tea\n,jam\n" for n in range(30)))


@pytest.mark.parametrize("name", ["Qty Shipped", "Quantity (pcs)", "Net Qty", "Qté"])
def test_returns_under_other_names(read_text, name):
    text = invoices(f"InvoiceNo,Product,{name}", lambda n, i: f"{n},p{i},{-1 if i else 1}")
    assert set(counts(read_text(text))) == {"p0"}


def test_numbered_columns_with_another_after_them(read_text):
    survey = "".join(f"{n},{n % 7},{n % 7 + 1},{'ok' * (n % 2)}\n" for n in range(60))
    assert read_text("id,Item1,Item2,Comment\n" + survey).layout == "table"
    orders = read_text("Who,Product 1,Product 2,Total\n" + "c,tea,jam,3\nd,jam,,\ne,egg,,2\n" * 9)
    assert counts(orders) == {"egg": 9, "jam": 18, "tea": 9}


def test_basket_lines_after_their_number(read_text):
    data = read_text("Transaction,Items\n1,milk,tea\n2,milk\n3,tea,eggs,jam\n4,eggs,milk")
    assert rows(data) == [["milk", "tea"], ["milk"], ["eggs", "jam", "tea"], ["eggs", "milk"]]


def test_one_column_whose_first_value_recurs(read_text):
    assert len(read_text("".join(f"thing {'abcdefghij'[n % 10]}\n" for n in range(200)))) == 200


def test_decimal_commas_in_the_names_of_items(read_text):
    data = read_text("Milch 1,5%;Cola 0,5 l;Brot\nCola 0,5 l\nBrot;Milch 1,5%\nMilch 1,5%\n" * 9)
    assert set(counts(data)) == {"Milch 1,5%", "Cola 0,5 l", "Brot"}


def test_blank_rows_among_ticks_are_empty_baskets(read_text):
    data = read_text("a,b\n" + "1,\n,1\n,\n,\n" * 25 + "1,1\n")
    assert (len(data), counts(data)) == (101, {"a": 26, "b": 26})
    assert "Skipped" not in notes(data)


def test_json_that_wraps_its_records(read_text):
    records = pl.read_csv(TABLE.encode()).to_dicts()
    columns = {name: {str(i): row[name] for i, row in enumerate(records)} for name in records[0]}
    for whole in ({"page": 1, "data": records}, columns, dict(enumerate(records))):
        assert counts(read_text(json.dumps(whole), "data.json")) == counts(read_text(TABLE))
    orders = read_text('{"order": 1, "items": [{"sku": "tea", "qty": 1}]}\n' * 3, "data.jsonl")
    assert counts(orders)["items.sku=tea"] == 3
    with pytest.raises(offbeat.InputError, match="The items are objects"):
        offbeat.read([[{"sku": "tea", "qty": 1}]] * 3)


def test_closed_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(offbeat.InputError, match="closed"):
        offbeat.read("-")


def test_saving_replaces_none_of_several_inputs(tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path in paths:
        path.write_text(TABLE)
    with pytest.raises(offbeat.OptionError, match="is an input"):
        offbeat.find_itemsets(paths).save(paths[1], rows=False)
    assert paths[1].read_text() == TABLE


def test_text_that_starts_as_compressed_data_does(read_text):
    assert rows(read_text("x^2,y\nz\n", layout="baskets")) == [["x^2", "y"], ["z"]]


@pytest.mark.parametrize("header", ["name\n", '"name"\n', ""])
@pytest.mark.parametrize("repeats", [1, 10])
def test_one_column_of_quoted_commas(read_text, header, repeats):
    names = ["Smith,John", "Doe,Jane", "Smith,Jane", "Lee,Al"] * repeats
    text = header + "".join(f'"{name}"\n' for name in names)
    data = read_text(text, **({} if header else {"no_header": True}))
    assert (data.layout, data.table.to_series().to_list()) == ("table", names)


def test_basket_lines_that_are_quoted_whole(read_text):
    data = read_text("tea\n" + '"milk,tea"\n"tea,jam,milk"\n"jam,milk"\n' * 9)
    assert counts(data) == {"jam": 18, "milk": 27, "tea": 19}


@pytest.mark.parametrize("addresses", [1, 30])
@pytest.mark.parametrize("key", [str, lambda n: ["Ann", "Bo", "Cy"][n % 3]])
def test_an_address_with_a_comma_in_each_line(read_text, addresses, key):
    cells = [
        f"{n} High St\nFlat 2, rear\nLeeds, UK" if n < addresses else f"{n} Low Rd"
        for n in range(30)
    ]
    text = "who,address\n" + "".join(f'{key(n)},"{cell}"\n' for n, cell in enumerate(cells))
    assert read_text(text).source["address"].to_list() == cells


def test_stray_quotes_around_plain_rows(read_text):
    lines = [f"{n},{'xy'[n % 2]}" for n in range(20)]
    lines[4], lines[7] = '4,"big', '7,5 inch"'
    with pytest.raises(offbeat.InputError, match="lines 6 and 9"):
        read_text("\n".join(["id,kind", *lines]))


@pytest.mark.parametrize(
    "odd",
    [
        "purple,XXL,3",
        ",,4",
        "r,,",
        "purple,XXL,n/a",
        "Sky blue,,",
        "Sky blue,S,",
        "g,M,<0.5",
        "teal,L,absent",
    ],
)
def test_an_odd_first_or_last_row_is_data(read_text, odd):
    text = f"colour,size,amount\n{odd}\n{BODY}{odd}\n"
    for data in (read_text(text), offbeat.read(pl.read_csv(text.encode(), infer_schema=False))):
        assert len(data) == 62


def test_a_rare_item_alone_on_the_first_or_last_line_is_a_basket(read_text):
    assert (
        len(read_text("caviar\n" + "tea,jam\njam\nmilk,tea,jam\n" * 20 + "Sparkling wine\n")) == 62
    )


def test_answers_on_one_scale_stay_a_table_when_many_break_off(read_text):
    rng = random.Random(0)
    lines = [rng.choices(["agree", "neutral", "disagree"], k=rng.randint(2, 6)) for _ in range(60)]
    text = "".join(",".join(one + [""] * (6 - len(one))) + "\n" for one in lines)
    assert read_text("Q1,Q2,Q3,Q4,Q5,Q6\n" + text).layout == "table"


def test_quantities_need_a_key_or_many_columns():
    rng = random.Random(0)
    cells = {f"c{n}": rng.choices([0, 1, 3 + n, -1], [60, 15, 15, 1], k=50) for n in range(25)}
    few = dict(list(cells.items())[:6])
    scale = {name: [min(max(x, 0), 3) for x in own] for name, own in cells.items()}
    assert offbeat.read(few).layout == offbeat.read(scale).layout == "table"
    for source, own in ((cells, cells), ({"order_id": range(50)} | few, few)):
        assert counts(offbeat.read(source)) == {n: sum(x > 0 for x in own[n]) for n in own}


def test_a_detector_scores_every_row_of_a_frame():
    frame = pl.read_csv((TABLE + "Total,,180\n").encode())
    assert len(offbeat.read(frame)) == 60
    detector = offbeat.OutlierDetector()
    assert len(detector.fit_predict(frame)) == len(detector.predict(frame)) == 61


@pytest.mark.parametrize(
    "header", ["Choice 1,Choice 2,Choice 3", "first,second,third", "player1,player2,player3"]
)
def test_numbered_names_that_mean_something_keep_their_columns(read_text, header):
    rng = random.Random(0)
    lines = [",".join(rng.sample(["Ann", "Bo", "Cy", "Di", "Ed"], 3)) for _ in range(50)]
    assert read_text("\n".join([header, *lines])).layout == "table"


def test_a_detail_above_an_index_is_no_part_of_the_names(read_text):
    lines = [f"{n},{line}" for n, line in enumerate(BODY.splitlines())]
    data = read_text("\n".join(["Customer,ACME", ",colour,size,amount", *lines]))
    assert counts(data) == counts(read_text(TABLE))


def test_groups_above_years(read_text):
    lines = [f"{'NS'[n % 2]},{n}.5,{n}.25,{n + 1}.5,{n + 2}.5" for n in range(20)]
    data = read_text("\n".join([",Sales,,Costs,", "region,2023,2024,2023,2024", *lines]))
    assert (len(data), data.table.columns[:4]) == (
        20,
        ["region", "Sales: 2023", "Sales: 2024", "Costs: 2023"],
    )


def test_items_that_only_resemble_remarks_or_whole_numbers(read_text):
    lines = "tea,jam\njam\n7,7.0,tea\n" * 20
    data = read_text("note book,t-shirt\n" + lines + "ann@example.com,bo@example.com\n")
    assert (len(data), counts(data)["7"], counts(data)["7.0"]) == (62, 20, 20)


def test_every_skipped_remark_is_counted(read_text):
    data = read_text(TABLE + "\n1,Provisional.\n2,Revised.\n,Source: ours\n")
    assert (len(data), "Skipped 3 lines of remarks" in notes(data)) == (60, True)


def test_amounts_that_are_mostly_zero_are_no_quantities():
    rng = random.Random(0)
    fees = {name: rng.choices([0, 2.5, 7.99], [8, 1, 1], k=50) for name in ("tip", "toll", "levy")}
    assert offbeat.read({"order_id": range(50)} | fees).layout == "table"


@pytest.mark.parametrize("first", ["Ann,1,2,3", "Ann,1990,1995,2001"])
def test_a_first_row_whose_numbers_rise_is_data(read_text, first):
    lines = [f"{name * 2},{n + 7},{n * 3 + 9},{n + 40}" for n, name in enumerate("bcdefghijk")]
    assert len(read_text("\n".join(["who,a,b,c", first, *lines]))) == 11
