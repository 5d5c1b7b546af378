"""A link that a third column turns round or accounts for is drawn overall, and in each group."""

import re

import numpy as np
import polars as pl
import pytest

import offbeat
from tests.present.pages import bars, card, cards

# By sex and course: how many were taken, and how many were not.
TURNED = {("f", "hard"): (240, 560), ("f", "easy"): (170, 30)}
TURNED |= {("m", "hard"): (30, 170), ("m", "easy"): (560, 240)}
EXPLAINED = {("f", "hard"): (160, 640), ("f", "easy"): (190, 10)}
EXPLAINED |= {("m", "hard"): (40, 160), ("m", "easy"): (760, 40)}


def applications(counts):
    rows = [
        (*key, word)
        for key, both in counts.items()
        for word, n in zip(("yes", "no"), both, strict=True)
        for _ in range(n)
    ]
    table = pl.DataFrame(rows, ["sex", "course", "taken"], orient="row")
    return table.sample(fraction=1, shuffle=True, seed=0)


def birds():
    """Larger kinds have shallower bills, but in each kind the larger birds have deeper ones."""
    rng = np.random.default_rng(0)
    kind, own = rng.integers(3, size=900), rng.normal(size=900)
    depth = 20 - 3 * kind + 0.8 * own + rng.normal(0, 0.5, 900)
    names = np.array(["auk", "<b>tern</b>", "gull"])[kind]
    return pl.DataFrame({"kind": names, "size": 40 + 4 * kind + own, "depth": depth})


def pairs(one):
    """Give, by group, the two counts and totals that are written."""
    found = {}
    for pair in one.locator(".pair").all():
        counts = re.findall(r"\(([\d,]+) of ([\d,]+)\)", pair.inner_text())
        name = pair.locator(".name").inner_text().splitlines()[0]
        found[name] = [tuple(int(n.replace(",", "")) for n in both) for both in counts]
    return found


def slopes(one, selector):
    return one.locator(selector).evaluate_all(
        """(lines) => lines.map((line) => {
            const [x1, y1, x2, y2] = ["x1", "y1", "x2", "y2"]
                .map((name) => parseFloat(line.getAttribute(name)));
            return (y1 - y2) / (x2 - x1);
        })"""
    )


def test_two_numbers_are_a_scatter_with_a_line_overall_and_for_each_group(visit):
    table = birds()
    found = offbeat.find_reversals(table)
    one = card(visit(found), "the same kind")
    [overall], within = slopes(one, ".guide:is(line)"), slopes(one, "line.fit")
    assert overall < 0 < min(within)
    assert len(within) == 3
    assert one.locator("circle.member").count() == 400
    said = one.inner_text()
    assert "400 of the 900 rows" in said
    assert f"overall: −{-found[0]['correlation']:.2f} (900 rows)" in said
    for name, n, r in table.group_by("kind").agg(pl.len(), pl.corr("size", "depth")).rows():
        assert f"{name}: +{r:.2f} ({n} rows)" in said


def test_categories_are_rates_side_by_side(visit):
    one = cards(visit(offbeat.find_reversals(applications(TURNED)))).first
    drawn = {name: sorted(n / total for n, total in own) for name, own in pairs(one).items()}
    assert list(drawn) == ["overall", "easy", "hard"]
    gaps = [high - low for low, high in drawn.values()]
    assert gaps == pytest.approx([0.18, 0.15, 0.15])
    lengths = np.reshape(bars(one)[:6], (3, 2))
    overall, *within = lengths[:, 0] - lengths[:, 1]
    assert [-0.18 * gap / overall for gap in within] == pytest.approx([0.15] * 2, abs=0.01)


def test_averages_are_side_by_side_too(visit):
    table = applications(TURNED).with_columns(
        mark=pl.col("taken").eq("yes") * 10 + 500 + pl.Series(np.linspace(-3, 3, 2000))
    )
    one = card(visit(offbeat.find_reversals(table.drop("taken"))), "the same course")
    means = table.group_by("course", "sex").agg(pl.mean("mark"), pl.len())
    for course, _, mean, n in means.rows():
        text = one.locator(".pair", has_text=course).inner_text()
        [figure] = re.findall(rf"([\d.]+) \({n} rows\)", text)
        assert float(figure) == pytest.approx(mean, abs=0.051)
    signs = [text[0] for text in one.locator(".pair .name b").all_text_contents()]
    assert signs in (["+", "−", "−"], ["−", "+", "+"])


@pytest.mark.parametrize(
    ("find", "options"),
    [
        (offbeat.find_rules, {}),
        (offbeat.find_negative, {}),
        (offbeat.find_subgroups, {"target": "taken"}),
        (offbeat.compare, {"split": "sex=f"}),
    ],
)
def test_what_a_column_accounts_for_is_gone_in_its_groups(find, options, visit):
    one = card(visit(find(applications(EXPLAINED), **options)), re.compile("course (is held|larg)"))
    drawn = pairs(one)
    (count, total), (other, other_total) = overall = drawn.pop("overall")
    assert f"{count:,} of {total:,}" in one.locator(".sentence").inner_text()
    assert abs(count / total - other / other_total) > 0.4
    assert np.array_equal(np.sum(list(drawn.values()), axis=0), overall)
    assert list(drawn) == ["easy", "hard"]
    assert all(a / m == pytest.approx(b / n) for (a, m), (b, n) in drawn.values())


@pytest.mark.parametrize("way", ["loaded", "without rows", "holdout"])
def test_without_the_rows_the_picture_says_what_it_lacks(way, visit, tmp_path):
    options = {"holdout": 0.2} if way == "holdout" else {}
    found = offbeat.find_negative(applications(EXPLAINED), **options)
    if way == "loaded":
        found.save(tmp_path / "found.json")
        found = offbeat.load(tmp_path / "found.json")
    one = card(visit(found.without_rows() if way == "without rows" else found), "course largely")
    assert pairs(one) == {}
    assert "Not drawn: each group of course" in one.inner_text()
    assert "expected at equal course" in one.inner_text()


def test_groups_that_would_belie_the_sentence_are_not_drawn(public):
    """These links are judged only among the customers with internet."""
    found = offbeat.find_negative(public / "tables" / "telco.csv", top=60)
    place = next(i for i, one in enumerate(found) if one["explained_by"] == "total_charges")
    assert "Not drawn" in found.plot(place).layout.title.text.replace("<br>", " ")


def test_a_notebook_has_the_same_lines_and_counts():
    figure = offbeat.find_reversals(birds()).plot(0)
    lines = {one.name: one for one in figure.data if one.type == "scatter" and one.mode == "lines"}
    rises = {name.split(":")[0]: one.y[1] > one.y[0] for name, one in lines.items()}
    assert rises == {"overall": False, "auk": True, "gull": True, "&lt;b&gt;tern&lt;/b&gt;": True}
    found = offbeat.compare(applications(EXPLAINED), split="sex=f")
    place = next(i for i, one in enumerate(found) if one["explained_by"])
    said = " ".join(one.text for one in found.plot(place).layout.annotations)
    assert all(words in said for words in ("of 200)", "of 800)", "expected at equal course"))
