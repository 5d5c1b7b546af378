"""Small synthetic data that holds every kind of pattern, and ways to put it on Spark."""

import random
import warnings
from datetime import datetime, timedelta

import polars as pl


def table(n=600):
    rng, rows = random.Random(1), []
    for i in range(n):
        ward, drug = rng.choice("NSE"), rng.choices(["none", "aspirin", "statin"], [6, 3, 1])[0]
        outcome = rng.choices(["home", "stay"], [3, 2])[0]
        if ward == "N":
            outcome = "moved" if drug == "statin" else "home"
        elif drug == "statin":
            outcome = "home"
        age = rng.randint(60, 90) if ward == "S" else rng.randint(5, 59)
        rare = i % 97 == 0
        rows.append(
            {
                "id": i + 1,
                "ward": ward,
                "drug": drug.upper() if i % 50 == 7 else drug,
                "outcome": None if i % 41 == 0 else outcome,
                "age": age,
                "diet": "keto" if rare else "usual",
                "cost": 9000.0 if i == 333 else round(rng.gauss(300, 40), 1),
                "room": "garden" if rare else rng.choice(["a1", "A1", "b2"]),
            }
        )
    return pl.DataFrame(rows)


def baskets(n=500):
    rng, rows = random.Random(2), []
    for i in range(n):
        basket = [item for item in ("milk", "eggs", "rice", "salt", "oil") if rng.random() < 0.3]
        basket.append(rng.choice(["coke", "pepsi"]))
        vegan = i % 5 == 0
        if i % 3 == 0:
            basket += ["bread", "jam", "vegan"] if i % 33 == 0 else ["bread", "butter"]
        elif vegan:
            basket += ["vegan", "butter"]
        rows.append(basket + ["caviar", "vodka"] * (i % 83 == 0))
    return rows


def lines():
    """The baskets as scattered invoice lines, with returns, repeats, blanks and odd spellings."""
    rng = random.Random(3)
    rows = [
        (f"INV{i}", item.title() if rng.random() < 0.05 else item, 1 + i % 3, f"fresh {item}", 0.5)
        for i, basket in enumerate(baskets())
        for item in basket
    ]
    rows += [*rows[:20], ("INV1", "tea", -1, "", 2.0), (None, "tea", 1, "", 2.0)]
    rows += [("INV2", None, 1, "", 2.0), ("INV3", " milk ", 1, "old milk", 1.25)]
    rng.shuffle(rows)
    return pl.DataFrame(rows, ["invoice", "sku", "quantity", "label", "price"], orient="row")


def purchases():
    rng, start = random.Random(4), datetime(2024, 1, 1)
    rows = [
        (f"card {card}", start + timedelta(days=day, hours=rng.randint(9, 18)), amount)
        for day in range(40)
        for card in range(15)
        for amount in [round(rng.gauss(20 + 30 * card, 2 + card), 2)]
    ]
    for i in (15, 307):
        rows[i] = (*rows[i][:2], rows[i][2] * 12)
    return pl.DataFrame(rows, ["card", "time", "amount"], orient="row")


def on_spark(spark, frame, partitions=3):
    """Spread a Polars frame over partitions, in its own order."""
    from pyspark.sql.pandas.types import from_arrow_schema

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        arrow = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
        schema = from_arrow_schema(arrow.schema, prefer_timestamp_ntz=True)
        return spark.createDataFrame(
            spark.sparkContext.parallelize(frame.rows(), partitions), schema
        )


def same_rows(data, local):
    """Say whether data on Spark has the items and rows of data in memory."""
    numbered = data.by_row.each(lambda part, chunk: (chunk.numbers[:1].tolist(), part.rows))
    parts = sorted(numbered.collect("Comparing"), key=lambda part: part[0])
    rows = [row for _, some in parts for row in some.to_series().to_list()]
    assert data.items.frame.rows() == local.items.frame.rows()
    assert (data.layout, data.columns) == (local.layout, local.columns)
    assert data.item_counts.tolist() == local.item_counts.tolist()
    return rows == local.rows.to_series().to_list()
