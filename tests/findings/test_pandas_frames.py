import math

import pytest

import offbeat
from tests.findings import synthetic


def test_itemsets_in_the_shape_of_mlxtend():
    frame = offbeat.find_itemsets(synthetic.shop(), min_count=31).to_mlxtend()
    assert list(frame.columns) == ["support", "itemsets"]
    supports = dict(zip(frame["itemsets"], frame["support"], strict=True))
    assert supports == {frozenset({"butter"}): 0.4, frozenset({"jam"}): 0.34}


def test_a_rule_in_the_shape_of_mlxtend():
    frame = synthetic.shop_rules().to_mlxtend()
    (rule,) = frame[frame["antecedents"] == {"bread"}].to_dict("records")
    assert rule.pop("consequents") == {"butter"}
    assert type(rule.pop("antecedents")) is frozenset
    assert rule == pytest.approx(
        {
            "antecedent support": 0.3,
            "consequent support": 0.4,
            "support": 0.3,
            "confidence": 1,
            "lift": 2.5,
            "representativity": 1,
            "leverage": 0.18,
            "conviction": math.inf,
            "zhangs_metric": 6 / 7,
            "jaccard": 0.75,
            "certainty": 1,
            "kulczynski": 0.875,
        }
    )


@pytest.mark.filterwarnings("ignore:::mlxtend")
def test_mlxtend_makes_the_same_rules_of_our_itemsets():
    patterns = pytest.importorskip("mlxtend.frequent_patterns")
    itemsets = offbeat.find_itemsets(synthetic.shop(), min_count=10).to_mlxtend()
    theirs = patterns.association_rules(itemsets, num_itemsets=100, min_threshold=0.2)
    ours = synthetic.shop_rules().to_mlxtend()
    assert list(ours.columns) == list(theirs.columns)

    def by_rule(frame):
        return {tuple(row[:2]): list(row[2:]) for row in frame.itertuples(index=False)}

    assert by_rule(ours) == {key: pytest.approx(row) for key, row in by_rule(theirs).items()}


def test_other_kinds_are_refused():
    with pytest.raises(offbeat.OptionError, match="itemsets and rules"):
        offbeat.find_anomalies(synthetic.shop()).to_mlxtend()
