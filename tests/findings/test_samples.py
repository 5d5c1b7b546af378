"""The rows that a report holds, read from its contents."""

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.findings.disclosure import disclosed
from offbeat.present import stores
from offbeat.present.contents import contents


def samples(found):
    """Give the page's one store, and each finding's part in it."""
    page = contents(disclosed(found))
    [store] = page["stores"]
    return store, [one["sample"] for section in page["sections"] for one in section["findings"]]


def cells(store):
    return {column["name"]: column["cells"] for column in store["columns"]}


def test_a_sample_leads_with_the_finding_and_lacks_ignored_columns():
    data = pl.DataFrame({"ward": list("pqrs"), "secret": list("wxyz"), "drug": list("caaa")})
    store, [sample] = samples(offbeat.find_itemsets(data, ignore="secret", min_count=3))
    assert (sample["header"], sample["nOwn"]) == (["row", "drug", "ward"], 1)
    assert cells(store) == {"ward": list("qrs"), "drug": list("aaa")}
    assert store["numbers"] == [2, 3, 4]


def test_a_row_is_stored_once_for_all_its_findings():
    data = pl.DataFrame({"ward": list("ppqq") * 5, "drug": list("abab") * 5})
    found = offbeat.find_itemsets(data, min_count=1)
    store, each = samples(found)
    assert sorted(store["numbers"]) == list(range(1, 21))
    for i, sample in enumerate(each):
        held = {name: [own[n] for n in sample["lines"]] for name, own in cells(store).items()}
        assert held == found.rows(i).to_dict(as_series=False)


def test_the_room_goes_to_rows_to_review_before_shorter_lists_of_others(monkeypatch):
    rng = np.random.default_rng(0)
    nights, price = rng.integers(1, 9, 20_000), rng.uniform(50, 150, 20_000).round(2)
    hotel = rng.choice(["Ely", "Rye", "Wells"], 20_000, p=[0.5, 0.494, 0.006])
    table = pl.DataFrame({"nights": nights, "price": price, "hotel": hotel}).with_columns(
        total=(nights * price * np.where(np.arange(20_000) % 100, 1, 1.37)).round(2),
        cancelled=rng.random(20_000) < np.where(hotel == "Wells", 0.8, 0.1),
    )
    found = offbeat.scan(table).filter(pl.col("kind").is_in(["constraints", "subgroups"]))
    monkeypatch.setattr(stores, "ROOM", 20_000)
    each = {one["kind"]: own for one, own in zip(found, samples(found)[1], strict=True)}
    assert len(each["constraints"]["lines"]) == each["constraints"]["total"] == 200
    assert stores.FIRST <= len(each["subgroups"]["lines"]) < each["subgroups"]["total"] < 200


def test_a_page_of_long_rows_stays_near_its_limit(tmp_path):
    rng = np.random.default_rng(0)
    table = pl.DataFrame({f"c{i}": rng.choice(["a" * 90, "b" * 90], 4000) for i in range(20)})
    offbeat.find_itemsets(table, top=20).save(tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size / stores.ROOM == pytest.approx(1, abs=0.1)
