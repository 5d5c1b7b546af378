"""Every number in a sentence about items can be worked out from the source's rows."""

import re

import polars as pl

import offbeat
from tests.sentences.patterns import AUDITOR, audit
from tests.sentences.worlds import Baskets, Table, claims, till


def every_list(world, value):
    """Give the default list of each kind, and the start of what its options give."""
    data = offbeat.read(world.frame, **world.options)
    some = {"value": value, "top": 12}
    bare = {**some, "all": True, "min_count": 40}
    yield offbeat.find_itemsets(data, max_length=3, **some)
    yield offbeat.find_rules(data, value=value, top=60)
    yield offbeat.find_rules(data, negated=True, **some)
    yield offbeat.find_rules(data, max_antecedent=1, max_consequent=2, min_confidence=0.3, **bare)
    for find in (offbeat.find_anomalies, offbeat.find_exceptions):
        yield find(data, **some)
        yield find(data, max_antecedent=2, min_confidence=0.6, **bare)
    if isinstance(world, Table):
        yield offbeat.find_exceptions(
            data, target="outcome=paid", max_reference_confidence=0.9, **some
        )
    yield offbeat.find_rare(data, **some)
    yield offbeat.find_rare(data, kind="minimal", **some)
    yield offbeat.find_negative(data, **some)
    yield offbeat.find_negative(data, max_lift=0.6, **some)
    yield offbeat.find_reversals(data, all=True)
    yield offbeat.scan(data, value=value).filter(
        ~pl.col("kind").is_in(["constraints", "outliers", "subgroups"])
    )


def audit_tables(seed):
    world = Table(claims(seed), weighted=seed % 2)
    for found in every_list(world, "cost"):
        audit(found, world, "cost")
    for claim in ("plan=gold, age>40 -> outcome=paid", "not cured=yes -> cost<=0, days>9"):
        audit(offbeat.check(world.frame, claim, value="cost", **world.options), world, "cost")


def audit_baskets(seed):
    world = Baskets(till(seed))
    for found in every_list(world, "amount"):
        audit(found, world, "amount")


def audit_differences(seed):
    old, new = claims(seed), claims(seed + 100)
    new = [row for i, row in enumerate(new) if row["harm"] != "mild" or i % 4 == 0]
    for row in new:
        row["plan"] = {"staff": "student"}.get(row["plan"], row["plan"])
        row["paper"] = "filed" if row["desk"] == "east" and row["care"] == "pill" else row["paper"]
    world, before = (Table(rows, weighted=seed % 2) for rows in (old + new, old))
    world.sides = world.all - before.all, before.all
    options = {"value": "cost", **world.options}
    audit(offbeat.compare(Table(new).frame, baseline=before.frame, **options), world, "cost")
    for split, new in (("care", "surgery"), ("channel=web", "web"), ("age>60", "over 60")):
        clause = f"{re.match('[a-z]+', split)[0]} is {new}"
        world.sides = world.where(clause), world.known(clause) - world.where(clause)
        audit(offbeat.compare(world.frame, split=split, **options), world, "cost")

    old, new = till(seed), till(seed + 100, figs=0.5)
    renamed = [line | {"receipt": line["receipt"] + "b"} for line in new]
    world, before = Baskets(old + renamed), Baskets(old)
    world.sides = world.all - before.all, before.all
    options = {"value": "amount", **world.options}
    audit(offbeat.compare(pl.DataFrame(new), baseline=before.frame, **options), world, "amount")


def audit_rechecks(seed):
    world, before = Table(claims(seed + 100)), Table(claims(seed))
    world.before = before
    finds = "itemsets", "rules", "anomalies", "exceptions", "rare", "negative"
    for find in (getattr(offbeat, f"find_{name}") for name in finds):
        audit(offbeat.check(world.frame, find(before.frame, ignore="n", top=10)), world)


def test_every_figure_of_every_form_of_words():
    for seed in range(6):
        audit_tables(seed)
        audit_baskets(seed)
        audit_differences(seed)
        audit_rechecks(seed)
    assert not AUDITOR.unmet(), AUDITOR.unmet()
