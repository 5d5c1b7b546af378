"""Cells that list several values."""

import random
from collections import Counter
from itertools import combinations

import polars as pl
import pytest

import offbeat
from tests.reading.views import counts, kinds, rows

GENRES = ["Comedy", "Drama", "Science fiction", "Horror", "Jazz, live"]


def answers(n=80, choices=GENRES[:4], seed=0):
    rng = random.Random(seed)
    return [sorted(rng.sample(choices, rng.randint(1, 3))) for _ in range(n)]


def beside(cells):
    return {"a": ["x", "y"] * (len(cells) // 2), "b": ["p"] * len(cells), "genres": cells}


@pytest.mark.parametrize(
    "write",
    [
        ";".join,
        "; ".join,
        "|".join,
        str,
        list,
        lambda one: str(set(one)),
        lambda one: str(tuple(one)),
    ],
)
def test_every_way_of_listing_gives_an_item_for_each_value(write):
    lists = answers(choices=GENRES)
    data = offbeat.read(beside(list(map(write, lists))))
    assert [row[2:] for row in rows(data)] == [[f"genres={one}" for one in own] for own in lists]


def test_commas_unknowns_and_spellings():
    cells = [*map(", ".join, answers()), "", "drama,Drama", "none", "none, Horror"]
    data = offbeat.read(beside(cells), missing="none")
    assert [row[2:] for row in rows(data)[-4:]] == [
        *(["genres=?"], ["genres=Drama"], ["genres=?"], ["genres=Horror"])
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["Yes, often", "Yes, seldom", "No", "No, never"],
        ["0,5", "1,5", "5,5", "1", "k.A.", "2,1"],
        ["Portland, OR", "Portland, ME", "Salem, OR", "Boston"],
        ["Bad PIN", "Glitch"] * 15 + ["Bad PIN,Glitch", "Glitch,Bad PIN"],
    ],
)
def test_commas_that_list_nothing(cells):
    assert kinds(offbeat.read(beside(cells * 10)))["genres"] == "category"


def test_commas_in_brackets_separate_nothing():
    lists = answers(choices=["Web (blogs, news)", "TV", "Radio", "Friends"])
    assert offbeat.read(beside(list(map(", ".join, lists)))).table["genres"].to_list() == lists


def test_options_settle_it():
    assert counts(offbeat.read({"x": ["a;b", "a;c"]}, multi="x")) == {"x=a": 2, "x=b": 1, "x=c": 1}
    data = offbeat.read(beside(list(map(";".join, answers()))), categorical="genres")
    assert "genres=Comedy;Drama" in counts(data)
    with pytest.raises(offbeat.OptionError, match="`multi` beside"):
        offbeat.read({"x": ["a;b"]}, multi="x", categorical="x")
    with pytest.raises(offbeat.OptionError, match="`multi` needs `layout='table'`"):
        offbeat.read([["a"]], multi="x")
    with pytest.raises(offbeat.OptionError, match="several values"):
        offbeat.find_outliers(beside(answers()), by="genres")


def test_itemsets_are_those_of_brute_force():
    frame = beside(answers())
    held = [
        [f"a={a}", *(f"genres={one}" for one in own)]
        for a, own in zip(frame["a"], frame["genres"], strict=True)
    ]
    right = Counter(one for row in held for size in (1, 2, 3, 4) for one in combinations(row, size))
    found = offbeat.find_itemsets(frame, ignore="b", min_count=1, all=True)
    assert {tuple(one["items"]): one["count"] for one in found} == right


def test_a_limit_on_answers_is_no_finding_but_a_real_avoidance_is():
    lists = answers(3000, [*GENRES, "News", "Sport", "Travel"])
    assert not offbeat.scan(beside(lists))
    apart = [[one for one in own if one != "News" or "Sport" not in own] for own in lists]
    [found] = offbeat.find_negative(beside(apart))
    assert {*found["left"], *found["right"]} == {"genres=News", "genres=Sport"}


def test_ticking_many_boxes_explains_a_link():
    rng, choices = random.Random(1), [f"tool {letter}" for letter in "abcdefghijklmnop"]
    lists = [rng.sample(choices, rng.choice([1, 2, 12])) for _ in range(2000)]
    found = offbeat.find_rules(beside(lists))
    assert {one["explained_by"] for one in found} == {"the number of values in genres"}


def test_findings_on_lists_are_saved_checked_and_compared(tmp_path):
    def table(share):
        rng = random.Random(share)
        lists = [
            own + ["News"] * (n % 2 == 0 and rng.random() < share)
            for n, own in enumerate(answers(600))
        ]
        return pl.DataFrame(beside(list(map(";".join, lists))))

    found = offbeat.find_rules(table(0.9), target="genres=News")
    assert found[0]["text"].startswith("If a is x, then genres includes News")
    for name in ("found.json", "found.html"):
        found.save(tmp_path / name)
    assert offbeat.check(table(0.3), findings=tmp_path / "found.json")[0]["verdict"] == "fails"
    assert "genres includes News" in offbeat.compare(table(0.3), baseline=table(0.9))[0]["text"]
    assert "a is" in offbeat.compare(table(0.9), split="genres=News")[0]["text"]


@pytest.mark.parametrize("name", ["cc", "approvers"])
def test_people_in_lists_get_aliases(tmp_path, name):
    people = [f"person{n}" + "@example.com" * (name == "cc") for n in range(6)]
    found = offbeat.find_itemsets({name: list(map(";".join, answers(choices=people)))})
    assert "person" in found[0]["text"]
    for path in (tmp_path / "found.json", tmp_path / "found.html"):
        found.save(path, rows=False)
        assert not any(person in path.read_text() for person in people)
