import gzip

import polars as pl
import pytest

import offbeat
from offbeat.spark import Paths
from tests.spark import synthetic
from tests.spark.synthetic import on_spark, same_rows

pytestmark = pytest.mark.xdist_group("spark")


def test_a_table_gets_the_local_items_bins_and_notes(spark):
    frame = synthetic.table().rename({"ward": "a.b `c`", "diet": "^d$"}).sort("age")
    frame = frame.with_columns(when=synthetic.purchases()["time"])
    data, local = offbeat.read(on_spark(spark, frame), bins=3), offbeat.read(frame, bins=3)
    assert same_rows(data, local)
    assert data.notes == local.notes


def test_long_data_is_grouped_across_partitions(spark, configured):
    configured(taskSize=15_000)
    frame = synthetic.lines()
    data = offbeat.read(on_spark(spark, frame), label="label")
    local = offbeat.read(frame, label="label")
    assert data.chunks.rdd.getNumPartitions() > 2
    assert same_rows(data, local)
    assert data.notes == local.notes
    assert sum(note.startswith("Left out 1 line") for note in data.notes) == 3
    options = {"min_count": 30, "value": "price", "holdout": 0.3, "top": 3}
    found, expected = offbeat.find_rules(data, **options), offbeat.find_rules(local, **options)
    assert list(found) == list(expected) != []
    assert sorted(map(tuple, found.rows(0).collect())) == sorted(expected.rows(0).rows())


def test_long_data_is_noticed_where_its_first_lines_repeat_no_order(spark):
    lines = spark.range(42_000).selectExpr("id % 21000 order_id", "concat('p', id % 11) sku")
    data = offbeat.read(lines)
    assert (data.layout, data.n_rows, len(data.items)) == ("long", 21_000, 11)


def test_a_one_hot_matrix(spark):
    marks = {
        item: [item in one for one in synthetic.baskets()] for item in ("vodka", "milk", "oil")
    }
    frame = pl.DataFrame(marks).sort("vodka")
    data = offbeat.read(on_spark(spark, frame))
    assert data.layout == "onehot"
    assert same_rows(data, offbeat.read(frame))


def _in_each_layout():
    baskets = [
        [*one, "NONE", "Milk"] if i % 9 else one for i, one in enumerate(synthetic.baskets())
    ]
    ticks = {item: [int(item in one) for one in baskets] for item in ("vodka", "milk", "oil")}
    ids = {"id": [f"T{i}" for i in range(len(baskets))]}
    slots = {f"c{i}": [one[i] if i < len(one) else None for one in baskets] for i in range(12)}
    return {
        "table": (synthetic.table(), {}),
        "lists": (pl.DataFrame({"items": baskets}), {"missing": "NONE"}),
        "lists in text": (pl.DataFrame(ids | {"items": list(map(", ".join, baskets))}), {}),
        "cells": (pl.DataFrame(slots).cast(pl.String), {"layout": "baskets", "keep_case": True}),
        "long": (synthetic.lines().rename({"label": "description"}), {"missing": "oil"}),
        "onehot": (pl.DataFrame(ids | ticks), {}),
    }


@pytest.mark.parametrize("layout", _in_each_layout())
def test_each_layout_gets_the_local_notes(spark, layout):
    frame, options = _in_each_layout()[layout]
    data, local = offbeat.read(on_spark(spark, frame), **options), offbeat.read(frame, **options)
    assert same_rows(data, local)
    assert (data.mined, data.keys) == (local.mined, local.keys)
    assert data.reading_notes == local.reading_notes


def test_a_frame_with_no_rows(spark):
    frame = on_spark(spark, synthetic.table().clear(), 1)
    assert len(offbeat.find_itemsets(frame, min_count=1)) == 0


def test_columns_with_too_many_values_are_typed_from_a_sample(spark, configured):
    configured(maxDistinct=200)
    frame = synthetic.table().select(
        "ward", cost=pl.when(pl.col("id") != 2).then("cost"), name=pl.format("n{}", "id")
    )
    data = offbeat.read(on_spark(spark, frame))
    counts = dict(zip(data.items.names, data.item_counts.tolist(), strict=True))
    assert counts["cost=?"] == 1
    assert sum(n for name, n in counts.items() if "cost" in name) == frame.height
    assert not any("name" in name for name in counts)
    assert "A sample chose the type and ranges of 'cost'" in " ".join(data.notes)


def test_a_bad_cell_is_named_by_its_place_in_the_whole(spark):
    frame = pl.DataFrame({"invoice": [1, 1, 2] * 9, "sku": ["a"] * 27, "qty": ["1"] * 26 + ["x"]})
    with pytest.raises(offbeat.InputError, match="has 'x' in record 27,"):
        offbeat.read(on_spark(spark, frame), basket="invoice", item="sku", quantity="qty")


def test_small_files_are_read_whole(spark, tmp_path):
    folder, frame = tmp_path / "sales [2024] 5%", synthetic.table(60)
    folder.mkdir()
    text = frame[:20].write_csv(separator=";").replace("usual", '"caf\xe9\nnoir"')
    (folder / "a é.csv").write_bytes(f"Export\n\n{text}".encode("cp1252"))
    (folder / "b.csv.gz").write_bytes(gzip.compress(frame[20:, ::-1].write_csv().encode()))
    assert same_rows(offbeat.read(Paths(folder)), offbeat.read(folder))


def test_a_large_file_is_read_in_parts(spark, configured, tmp_path):
    configured(**{"taskSize": 3_000, "spark.sql.files.maxPartitionBytes": 9_000})
    path = tmp_path / "wards.csv"
    text = synthetic.table().write_csv(separator=";", line_terminator="\r\n")
    text = f"Export of wards\r\n\r\n{text}Total;;;;;;12;\r\n".replace("keto", "caf\xe9")
    path.write_bytes(text.encode("cp1252"))
    data, local = offbeat.read(Paths(path)), offbeat.read(path)
    assert data.n_rows == 600
    assert same_rows(data, local)
    assert data.notes == tuple(note.replace(" on line 604", "") for note in local.notes)
    assert data.notes != local.notes  # a part cannot know the number of the line of totals
    path.write_bytes(text.replace("\n500;", '\n500;"').encode("cp1252"))
    with pytest.raises(offbeat.InputError, match=r"The line '500;.* left open.* cannot span lines"):
        offbeat.read(Paths(path))
    path.write_bytes(text.replace("\n500;", "\n500;;").encode("cp1252"))
    with pytest.raises(offbeat.InputError, match=r"wards.csv: The line '500;;.* has 9 cells"):
        offbeat.read(Paths(path))


def test_large_files_of_baskets(spark, configured, tmp_path):
    configured(**{"taskSize": 3_000, "spark.sql.files.maxPartitionBytes": 6_000})
    lines = [" ".join(basket) + "\n" for basket in synthetic.baskets()]
    paths = [tmp_path / "z.dat", tmp_path / "a.dat"]
    paths[0].write_text("".join(lines[:100]))
    paths[1].write_text("".join(lines[100:]).rstrip())
    assert same_rows(offbeat.read(Paths(paths)), offbeat.read(paths))


def test_parquet_files_keep_their_order(spark, tmp_path):
    frame = synthetic.table()
    frame[:50].write_parquet(tmp_path / "a.parquet")
    frame[50:].write_parquet(tmp_path / "b.parquet")
    assert same_rows(offbeat.read(Paths(tmp_path)), offbeat.read(tmp_path))


def test_a_missing_file(spark, tmp_path):
    with pytest.raises(offbeat.InputError, match="There is no file at"):
        offbeat.read(Paths(tmp_path / "none.csv"))


def _exports():
    baskets, table = synthetic.baskets() * 2, synthetic.table().select("ward", "diet", "age")
    padded = [one + [None] * (12 - len(one)) for one in baskets]
    lines = [["Ward report", None, None], table.columns, *table.cast(pl.String).rows() * 2]
    lists = pl.Series([";".join(one) for one in baskets])
    return {
        "padded": (
            pl.DataFrame(
                padded, dict.fromkeys(map("_c{}".format, range(12)), pl.String), orient="row"
            ),
            {},
        ),
        "titled": (
            pl.DataFrame(
                [*lines, ["Source: the wards.", None, None]], ["_c0", "_c1", "_c2"], orient="row"
            ),
            {},
        ),
        "lists": (pl.DataFrame({"bought": lists, "many": lists.str.len_chars() > 20}), {}),
        "counts": (
            table.group_by("ward", "diet", maintain_order=True).len().cast({"len": int}),
            {"weight": "len"},
        ),
    }


@pytest.mark.parametrize("name", ["padded", "titled", "lists", "counts"])
def test_exports_are_read_as_on_one_machine(spark, name):
    frame, options = _exports()[name]
    data, local = offbeat.read(on_spark(spark, frame), **options), offbeat.read(frame, **options)
    assert local.n_rows >= 600
    assert same_rows(data, local)
    assert data.notes[0] == local.notes[0]
    if name == "lists":
        assert list(offbeat.scan(data)) == list(offbeat.scan(local)) != []


def test_a_partitioned_folder_of_text(spark, tmp_path):
    for (ward,), part in synthetic.table().drop_nulls("ward").group_by("ward"):
        (tmp_path / f"ward={ward}").mkdir()
        part.drop("ward").write_csv(tmp_path / f"ward={ward}" / "0.csv")
    assert same_rows(offbeat.read(Paths(tmp_path)), offbeat.read(tmp_path))
