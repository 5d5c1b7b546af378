"""Wide tables are narrowed to their related columns, and chance is still allowed for."""

import random

import polars as pl
import pytest

import offbeat


def survey(seed, n_columns=150, n_rows=600, *, planted=True):
    rng = random.Random(seed)
    columns = {f"q{n}": rng.choices("abc", [6, 3, 1], k=n_rows) for n in range(n_columns)}
    if planted:
        member, abroad = ([rng.random() < share for _ in range(n_rows)] for share in (0.5, 0.1))
        odds = [
            (0.02 if far else 0.98) if is_in else 0.9 if far else 0.5
            for is_in, far in zip(member, abroad, strict=True)
        ]
        renews = [rng.random() < chance for chance in odds]
        flags = {"member": member, "abroad": abroad, "renews": renews}
        columns |= {
            name: ["yes" if one else "no" for one in cells] for name, cells in flags.items()
        }
    return pl.DataFrame(columns)


@pytest.mark.parametrize("seed", range(3))
def test_an_exception_is_found_though_its_third_column_is_in_no_strong_pair(seed):
    found = offbeat.find_exceptions(survey(seed))
    assert all(name in found[0]["text"] for name in ("member", "abroad", "renews"))
    assert "most related of its 153 columns" in " ".join(found.notes)


def parcels(seed, n_columns):
    """Fragile parcels fail by air alone, and do so well otherwise that their share is the usual."""
    rng, frame = random.Random(100 + seed), survey(seed, n_columns, planted=False)
    fragile, by_air = ([rng.random() < share for _ in range(600)] for share in (0.3, 0.25))
    odds = {(True, True): 0.02, (True, False): 0.98, (False, True): 0.92, (False, False): 0.68}
    return frame.with_columns(
        goods=pl.Series(["fragile" if one else "sturdy" for one in fragile]),
        route=pl.Series(["air" if one else "road" for one in by_air]),
        result=pl.Series(
            [
                "whole" if rng.random() < odds[key] else "broken"
                for key in zip(fragile, by_air, strict=True)
            ]
        ),
    )


@pytest.mark.parametrize("find", [offbeat.find_exceptions, offbeat.scan])
@pytest.mark.parametrize(("seed", "n_columns"), [(0, 3), (1, 3), (2, 3), (3, 200), (4, 200)])
def test_an_exception_is_told_whole_and_ends_in_the_outcome(find, seed, n_columns):
    found = find(parcels(seed, n_columns))
    told = next(one for one in found if "fragile" in one["text"] and "air" in one["text"])
    assert (told["kind"], told["usual"]) == ("exceptions", "result=whole")
    assert {*told["antecedent"], *told["unless"]} == {"goods=fragile", "route=air"}


@pytest.mark.parametrize(
    "find", [offbeat.find_rules, offbeat.find_negative, offbeat.find_exceptions]
)
def test_the_most_related_columns_of_noise_are_not_significant(find):
    lists = (find(survey(seed, 200, 200, planted=False)) for seed in range(4))
    assert not [one for found in lists for one in found if one["evidence"] == "significant"]


def test_a_target_and_the_sides_of_a_comparison_choose_the_columns():
    frame = survey(0)
    # Many pairs that are far stronger would crowd the planted link out.
    twins = (pl.col(f"q{n}").replace("c", "a").alias(f"twin{n}") for n in range(60))
    frame = frame.with_columns(twins)
    assert "member is yes" in offbeat.find_rules(frame, target="renews=yes")[0]["text"]
    assert "member" in offbeat.compare(frame, split="renews")[0]["text"]


def test_the_order_of_rows_changes_nothing_and_all_is_not_narrowed():
    frame = survey(1)
    assert list(offbeat.find_rules(frame)) == list(offbeat.find_rules(frame.reverse()))
    every = offbeat.find_rules(frame, all=True, min_count=1, min_confidence=0.55, max_antecedent=1)
    assert len({one["antecedent"][0].split("=")[0] for one in every}) == 153


def test_check_still_finds_the_column_that_explains_a_link():
    rng, frame = random.Random(0), survey(0, 100, 2000, planted=False)
    cause = [rng.random() < 0.5 for _ in range(2000)]
    effects = {
        name: ["yes" if rng.random() < (0.85 if one else 0.15) else "no" for one in cause]
        for name in ("ices", "burns")
    }
    frame = frame.hstack(pl.DataFrame(effects | {"sun": ["out" if one else "in" for one in cause]}))
    checked = offbeat.check(frame, "ices=yes -> burns=yes")
    assert checked[0]["explained_by"] == "sun"
    assert "only the most related columns" in " ".join(checked.notes)
