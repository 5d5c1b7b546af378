from pathlib import Path

import pytest

import offbeat
from offbeat.present.charts import ODD, literal
from offbeat.present.contents import contents
from offbeat.text.wording import percent
from tests.findings import synthetic

EVERY_KIND = Path(__file__).parents[1] / "findings" / "format_1.json"


@pytest.fixture(scope="module")
def saved():
    return offbeat.load(EVERY_KIND)


def first(found, kind):
    return next((one, found.plot(i)) for i, one in enumerate(found) if one["kind"] == kind)


def lengths(figure):
    """Give the bars' lengths, without the pale tracks that they lie on."""
    bars = [trace for trace in figure.data if trace.type == "bar"]
    return [bar.x[0] for bar in bars if bar.marker.color != "#e9edf2"]


def test_an_anomaly_shows_the_usual_the_sliver_and_the_sliver_magnified(saved):
    one, figure = first(saved, "anomalies")
    usual = one["usual_count"] / one["antecedent_count"]
    magnified = one["anomaly_count"] / one["other_count"]
    assert lengths(figure) == pytest.approx([usual, 1 - usual, magnified])


def test_an_exception_shows_each_side_and_both(saved):
    one, figure = first(saved, "exceptions")
    assert lengths(figure) == pytest.approx(
        [
            1 - one["usual_count"] / one["antecedent_count"],
            one["reference_exception_count"] / one["reference_count"],
            one["exception_count"] / one["unless_count"],
        ]
    )


@pytest.mark.parametrize("kind", ["negative", "rare"])
def test_observed_stands_beside_expected(kind, saved):
    one, figure = first(saved, kind)
    observed, expected, *_ = lengths(figure)
    assert observed / expected == pytest.approx(one["count"] / one["expected"])


def test_an_outlier_is_marked_on_its_peers():
    figure = offbeat.find_outliers(synthetic.clinic(), method="statistical").plot()
    peers, own = figure.data
    assert sum(peers.y) >= 1999
    assert (own.x, own.marker.color) == ((455,), ODD)


def test_rules_as_a_scatter_and_as_a_graph():
    found = synthetic.shop_rules()
    (points,) = found.plot().data
    assert list(zip(points.x, points.y, strict=True)) == [
        (r["support"], r["confidence"]) for r in found
    ]
    graph = found.plot("graph")
    names = graph.layout.yaxis.ticktext
    arcs = {(names[round(arc.y[0])], names[round(arc.y[-1])]) for arc in graph.data[:-1]}
    assert arcs == {(*rule["antecedent"], *rule["consequent"]) for rule in found}


def test_plot_gives_the_pictures_of_the_report(saved):
    entries = [entry for section in contents(saved)["sections"] for entry in section["findings"]]
    for i, entry in enumerate(entries):
        picture, figure = entry["picture"], saved.plot(i)
        assert figure.layout.title.text.replace("<br>", " ") == literal(picture["caption"])
        if picture["form"] == "Bars":
            drawn = [bar["length"] / picture["span"][1] for bar in picture["bars"]]
            assert lengths(figure) == pytest.approx(drawn, rel=1e-5)  # a page has six digits


def test_a_dataset_shows_its_commonest_items():
    data = offbeat.read(synthetic.shop())
    assert lengths(data.plot()) == pytest.approx([0.4, 0.34, 0.3, 0.3, 0.3])
    assert "40%" in data._repr_html_()


@pytest.mark.parametrize("which", ["graph", "pie", 99])
def test_a_picture_that_is_not_there_is_refused(which):
    with pytest.raises(offbeat.OptionError, match=str(which)):
        offbeat.find_itemsets(synthetic.shop(), top=2).plot(which)


def test_tables_in_notebooks_keep_text_as_text():
    found = synthetic.hostile_rules()
    for html in (found._repr_html_(), found.dataset._repr_html_()):
        assert "&lt;b&gt;x&lt;/b&gt;" in html
        assert not any(text in html for text in ("<script", "<img", "\x1b"))


def test_a_share_is_never_rounded_to_nothing_or_everything():
    shares = [0, 1e-7, 0.0456, 0.5, 0.99999, 1]
    assert list(map(percent, shares)) == ["0%", "0.00001%", "4.6%", "50%", "99.9%", "100%"]
