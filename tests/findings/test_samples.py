import polars as pl

import offbeat
from offbeat.present.samples import Sample, Sampler


def test_a_sample_leads_with_the_finding_and_lacks_ignored_columns():
    data = pl.DataFrame(
        {"ward": list("pqrs"), "secret": list("wxyz"), "drug": ["c", "a", "a", "a"]}
    )
    found = offbeat.find_itemsets(data, ignore="secret", min_count=3)
    rows = [["2", "a", "q"], ["3", "a", "r"]]
    assert Sampler.of(found).sample(0, 2) == Sample(3, ["row", "drug", "ward"], rows, 0)


def test_a_basket_of_long_data_is_one_line_with_the_finding_first():
    lines = pl.DataFrame({"order": list("xyxyx"), "sku": ["a", "tea", "tea", "b", "c"]})
    found = offbeat.find_itemsets(lines, basket="order", item="sku", min_count=2)
    rows = [["1", "x", "tea, a, c"], ["2", "y", "tea, b"]]
    assert Sampler.of(found).sample(0, 5) == Sample(2, ["row", "order", "sku"], rows, 0)
