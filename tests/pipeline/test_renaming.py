"""With a saved schema, the names of the columns decide nothing."""

import re
from itertools import cycle
from pathlib import Path

import pytest

import offbeat
from offbeat import calls

EXAMPLES = Path(__file__).parents[2] / "examples"
# Each would be a hint, and they run against the alphabet.
MISLEADING = ["total", "status", "price", "patient", "order_id", "merchant", "id", "date", "card"]


def assert_same_but_for_names(path, folder, search=offbeat.scan, misleading=(), **options):
    table = offbeat.read(path, layout="table").source
    # No cell or sentence has either set of names, so they can be changed back.
    old = {name: f"q{i:02}q" for i, name in enumerate(table.columns)}
    hints = zip(table.columns, cycle(misleading or ["x"]))
    new = {name: f"z{99 - i}z {hint}" for i, (name, hint) in enumerate(hints)}
    schema, told = calls.schema_of(path, lambda _: None), []
    for names in (old, new):
        schema.renamed(names).save(folder / "s.toml")
        own = {key: names[name] for key, name in options.items()}
        found = search(table.rename(names), schema=folder / "s.toml", **own)
        back = {value: key for key, value in names.items()}
        pattern = "|".join(map(re.escape, back))
        told.append(
            [re.sub(pattern, lambda m, back=back: back[m[0]], one) for one in found.sentences()]
        )
    assert told[0]
    assert told[0] == told[1]
    return told[0]


@pytest.mark.parametrize("name", ["orders", "clinic", "shop", "cards"])
def test_examples(name, tmp_path):
    path = EXAMPLES / f"{name}.csv"
    told = assert_same_but_for_names(path, tmp_path, misleading=MISLEADING)
    assert told == offbeat.scan(path).sentences()  # nor does an unedited schema change anything


@pytest.mark.parametrize("name", ["bookings", "orders", "clinic", "shop", "cards"])
def test_names_that_polars_would_read_as_patterns(name, tmp_path):
    header, body = (EXAMPLES / f"{name}.csv").read_text().split("\n", 1)
    odd = ",".join(f"^{one}$" for one in header.split(","))
    (tmp_path / "odd.csv").write_text(f"{odd}\n{body}")
    told = [
        re.sub(r"\^(\w+)\$", r"\1", one) for one in offbeat.scan(tmp_path / "odd.csv").sentences()
    ]
    assert told
    assert told == offbeat.scan(EXAMPLES / f"{name}.csv").sentences()


def test_accounts(tmp_path):
    assert_same_but_for_names(EXAMPLES / "cards.csv", tmp_path, offbeat.find_outliers, by="card")


@pytest.mark.parametrize("name", ["absences", "garment_teams", "texas_housing"])
def test_practice_tables(public, name, tmp_path):
    assert_same_but_for_names(public / f"practice/{name}.csv.gz", tmp_path, misleading=MISLEADING)
