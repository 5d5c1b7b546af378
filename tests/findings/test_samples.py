import polars as pl

import offbeat
from offbeat.present.samples import Sample, Sampler
from offbeat.present.subjects import Subjects


def sample(found, size):
    [section] = found.sections
    own = Subjects(found).of(section.description, section.frame.to_dicts())[0]
    return Sampler.of(found, found.sections[0]).sample(0, size, own)


def test_a_sample_leads_with_the_finding_and_lacks_ignored_columns():
    data = pl.DataFrame(
        {"ward": list("pqrs"), "secret": list("wxyz"), "drug": ["c", "a", "a", "a"]}
    )
    found = offbeat.find_itemsets(data, ignore="secret", min_count=3)
    rows = [["2", "a", "q"], ["3", "a", "r"]]
    assert sample(found, 2) == Sample(3, ["row", "drug", "ward"], rows, 0, n_own=1)


def test_a_basket_of_long_data_is_one_line_with_the_finding_first():
    lines = pl.DataFrame({"order": list("xyxyx"), "sku": ["a", "tea", "tea", "b", "c"]})
    found = offbeat.find_itemsets(lines, basket="order", item="sku", min_count=2)
    rows = [["1", "tea, a, c", "x"], ["2", "tea, b", "y"]]
    assert sample(found, 5) == Sample(2, ["basket", "sku", "order"], rows, 0, n_own=1)
