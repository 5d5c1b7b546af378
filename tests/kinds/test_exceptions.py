import math
import random
from fractions import Fraction

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from benchmarks import rare_patterns
from offbeat import check, find_exceptions
from tests.bare import without_simpler_facts
from tests.naive import exceptions as naive
from tests.naive.data import Rows, fisher, fold
from tests.strategies import CONFIDENCES, SEEDS, SIZES, datasets

COUNTS = (
    *("usual_count", "antecedent_count", "unless_count", "exception_count"),
    *("reference_count", "reference_exception_count"),
)
REFERENCES = st.sampled_from([Fraction(1, 3), Fraction(1, 2), Fraction(4, 5), Fraction(1)])


def interacting(seed, n_rows, as_table):
    """Each pair of causes may overturn the outcome, which other data seldom does."""
    rng = random.Random(seed)
    odds = {cause: rng.choice([0.2, 0.4, 0.7]) for cause in "pqrs"}
    harmful = [set(rng.sample("pqrs", rng.randint(2, 3))) for _ in range(2)]
    records = []
    for _ in range(n_rows):
        causes = {cause for cause in odds if rng.random() < odds[cause]}
        ill = any(map(causes.issuperset, harmful)) != (rng.random() < 0.05)
        records.append((causes, rng.choice("uuv") if ill else "w"))
    if not as_table:
        return Rows.baskets({*causes, outcome} for causes, outcome in records)
    cells = [["ny"[c in causes] for c in odds] + [outcome] for causes, outcome in records]
    return Rows.table("pqrst", [[None if rng.random() < 0.05 else c for c in r] for r in cells])


THRESHOLDS = st.fixed_dictionaries(
    {
        "min_count": st.integers(1, 8),
        "confidence": CONFIDENCES,
        "max_antecedent": st.integers(1, 3),
        "min_exception_count": st.integers(1, 4),
        "exception_confidence": CONFIDENCES,
        "max_reference": REFERENCES,
        "max_unless": st.integers(1, 3),
    }
)


def mined(rows, thresholds, **options):
    names = {
        "confidence": "min_confidence",
        "exception_confidence": "min_exception_confidence",
        "max_reference": "max_reference_confidence",
    }
    options |= {names.get(name, name): value for name, value in thresholds.items()}
    return find_exceptions(rows.read(), **options)


def rule_of(finding):
    return frozenset(finding["antecedent"]), finding["usual"], frozenset(finding["unless"])


def counts(found):
    result = {rule_of(finding): tuple(finding[name] for name in COUNTS) for finding in found}
    assert len(result) == len(found)
    return result


def medicines(ill_together=20):
    rows = [("a", "no", "well")] * 200 + [("no", "b", "well")] * 100 + [("no", "no", "well")] * 300
    rows += [("a", "b", "bleeding")] * ill_together + [("a", "b", "well")] * (20 - ill_together)
    rows += [("no", "no", "fever")] * 5
    return pl.DataFrame(rows, ["first", "second", "outcome"], orient="row")


@pytest.mark.parametrize(
    "source", [datasets(), st.builds(interacting, SEEDS, SIZES, st.booleans())]
)
@given(THRESHOLDS, st.data())
def test_all_equals_brute_force(source, thresholds, data):
    rows = data.draw(source)
    found = mined(rows, thresholds, all=True)
    assert counts(found) == naive.exceptions(rows, **thresholds)
    for finding in found[:25]:
        stand_ins = naive.stand_ins(rows, *rule_of(finding))
        assert finding["instead_count"] == max(stand_ins.values(), default=None)
        assert finding["instead_count"] == stand_ins.get(finding["instead"])


@given(st.builds(interacting, SEEDS, st.sampled_from([65, 300]), st.booleans()), THRESHOLDS)
def test_the_default_list_has_minimal_rules_on_different_rows(rows, thresholds):
    every = naive.exceptions(rows, **thresholds)
    cores = {(y, i) for _, y, i in every}
    unconditional = naive.exceptions(rows, **thresholds | {"max_antecedent": 0}, shortest=0)
    every |= {rule: n for rule, n in unconditional.items() if rule[1:] in cores}
    with without_simpler_facts():
        found = mined(rows, thresholds, top=1000)
    assert counts(found).items() <= {rule: every[rule] for rule in naive.minimal(every)}.items()
    assert bool(len(found)) == bool(every)
    behind = [rows.where(x | i, [y]) for x, y, i in counts(found)]
    assert fold(behind) == list(range(len(found)))
    for finding in found:
        usual, x, both, broken, i, alone = (finding[name] for name in COUNTS)
        sides = [(x - usual, x), (alone, i)][: 1 + bool(finding["antecedent"])]
        p = max(fisher(broken, both, *side) for side in sides)
        could_add_up = finding["antecedent"] and x - usual > broken and alone > broken
        assert finding["p_value"] == pytest.approx(p) or (could_add_up and finding["p_value"] > p)
    order = [(finding["evidence"], -finding["score"]) for finding in found]
    assert order == sorted(order)


@given(st.builds(interacting, SEEDS, st.just(129), st.booleans()), THRESHOLDS, st.data())
def test_target_and_exclude_narrow_the_search(rows, thresholds, data):
    target, excluded = data.draw(st.permutations(rows.items))[:2]
    every = counts(mined(rows, thresholds, all=True))
    found = mined(rows, thresholds, all=True, target=target, exclude=excluded, threads=1)
    kept = {(x, y, i): n for (x, y, i), n in every.items() if y == target and excluded not in x | i}
    assert counts(found) == kept


@pytest.mark.parametrize(
    ("name", "confidence", "length", "expected"),
    [("nursery", 0.8, None, 0), ("mushrooms", 0.9, 1, 222), ("mushrooms", 0.9, 2, 3852)],
)
def test_published_counts(public, name, confidence, length, expected):
    found = find_exceptions(
        public / f"tables/{name}.csv", all=True, min_support=0.05, min_confidence=confidence,
        max_antecedent=length,
    )  # fmt: skip
    assert len(found) == expected


@pytest.mark.parametrize("name", ["census", "taxis", "mushrooms"])
def test_defaults_lead_with_something_significant(public, name):
    assert find_exceptions(public / f"tables/{name}.csv")[0]["evidence"] == "significant"


def test_two_medicines():
    found = find_exceptions(medicines(), target="outcome")
    assert found.sentences() == [
        "If first is a, outcome is usually well (200 of 220 rows), unless second is b: then it is "
        "bleeding (20 of 20). Of all rows where second is b, 83% have the usual outcome."
    ]
    assert found[0]["stands_for"] == 2  # with its mirror image
    assert found[0]["evidence"] == "significant"
    assert found[0]["score"] == pytest.approx(20 * math.log2(120 / 20))
    assert found.rows(0)["outcome"].to_list() == ["bleeding"] * 20


def test_variants_of_x_are_hidden_but_other_antecedents_are_not():
    baskets = [["i", "y"]] * 400
    for x in ("ab", "ac", "d"):
        baskets += [[*x, "y"]] * 60 + [[*x, "i"]] * 10
    baskets += [[item, "i", "y"] for item in "abc"] * 30
    found = find_exceptions(baskets, target="y", min_count=20)
    with_i = {"".join(f["antecedent"]) for f in found if f["unless"] == ["i"]}
    assert with_i == {"ab", "d"}
    assert "that differ from a better one only in part of X" in " ".join(found.notes)


@pytest.mark.parametrize(("ill", "verdict"), [(19, "holds"), (14, "unclear"), (2, "fails")])
def test_saved_exceptions_are_rechecked(tmp_path, ill, verdict):
    find_exceptions(medicines(), target="outcome").save(tmp_path / "saved.json")
    [finding] = check(medicines(ill), findings=tmp_path / "saved.json")
    assert (finding["verdict"], finding["exception_count"]) == (verdict, ill)
    assert (finding["instead"], finding["instead_count"]) == ("outcome=bleeding", ill)


def test_nothing_in_particular_happens_instead():
    baskets = [["a", "y"]] * 90 + [["b", "y"]] * 60 + [["a", "b"]] * 10
    found = find_exceptions(baskets, target="y")
    assert (found[0]["instead"], found[0]["instead_count"]) == (None, None)
    assert "unless b: then 10 of 10 lack it. Of all" in found[0]["text"]
    assert check(baskets, found)[0]["verdict"] == "holds"
    assert "is now untested" in check(baskets[:150], found)[0]["text"]
    assert not len(find_exceptions(baskets, target="y", known=found))


def test_holdout_and_value():
    table = pl.concat([medicines()] * 4).with_columns(cost=2.5)
    [finding] = find_exceptions(table, target="outcome", holdout=0.5, value="cost", ignore="cost")
    assert finding["exception_count"] + finding["holdout_exception_count"] == 80
    assert (finding["evidence"], finding["value"]) == ("significant", 200)


def test_an_empty_result_says_what_to_try():
    found = find_exceptions(medicines(0))
    assert not len(found)
    assert "`min_exception_count`" in found.notes[-1]


def test_the_limit_on_results_counts_results():
    n = len(find_exceptions(medicines(), all=True))
    assert len(find_exceptions(medicines(), all=True, max_results=n)) == n
    with pytest.raises(offbeat.LimitError, match="exception rules"):
        find_exceptions(medicines(), all=True, max_results=n - 1)


@pytest.mark.parametrize(
    "options",
    [{"max_unless": 0}, {"max_reference_confidence": 2}, {"min_exception_confidence": "often"}],
)
def test_bad_options(options):
    with pytest.raises(offbeat.OptionError, match=next(iter(options))):
        find_exceptions(medicines(), **options)


def test_a_planted_exception_is_found_and_noise_is_not():
    assert rare_patterns.recovered("exceptions", 3) == 3
    assert rare_patterns.false_alarms("exceptions", 12) <= 1


def test_an_idle_item_in_x_makes_the_evidence_weak():
    """Without `lucky`, 60% of the rows with x and i lack y: just short of an exception."""
    baskets = [["i", "y"]] * 2000 + [["other"]] * 500
    for extra, broken in (["lucky"], 66), ([], 54):
        baskets += [["x", "y", *extra]] * 900 + [["x", "i", *extra]] * broken
        baskets += [["x", "i", "y", *extra]] * (100 - broken)
    baskets += [["lucky", "i", "y"]] * 100
    [finding] = find_exceptions(baskets, target="y", exclude="other", min_count=500, top=1)
    assert (finding["antecedent"], finding["evidence"]) == (["lucky", "x"], "weak")
    assert finding["p_value"] < 1e-20
