"""A whole kind in one file. With one line in the registry, the rest of offbeat knows it."""

import json
from typing import ClassVar

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.calls import call
from offbeat.cli import main
from offbeat.findings.description import ITEM, Field
from offbeat.findings.pictures import Bar, Bars
from offbeat.kinds.base import listing, miner
from offbeat.kinds.base.changes import Change
from offbeat.kinds.base.declaration import Kind
from offbeat.kinds.base.figures import out_of
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.registry import KINDS
from offbeat.kinds.shared.counting import columns, with_counts
from offbeat.kinds.shared.phrases import clause
from offbeat.options import shared
from offbeat.options.option import COUNT, Option
from offbeat.stats.significance import log_p_values


class Loner(Pattern):
    """An item that is seldom bought with bread."""

    name, title, tells = "loners", "Loners", "what comes without bread"
    fields: ClassVar = {
        "item": ITEM,
        "bread": ITEM,
        "item_count": Field("integer", "have the item"),
        "count": Field("integer", "of them lack bread"),
    }
    identity = ("item", "bread")

    def rows(self, frame, items):
        item, bread = self.parts(frame)
        return item & ~bread

    def recount(self, data, frame, run):
        item, _ = self.parts(frame)
        frame = with_counts(frame, data, run, item_count=item, count=self.rows(frame, data.items))
        return frame.with_columns(score=pl.col("count") / pl.col("item_count"))

    def log_p(self, data, frame, run):
        count, total, bread = columns(frame, "count", "item_count", "bread")
        return log_p_values(count, total, data.n_rows - data.item_counts[bread], data.n_rows)

    def changes(self, frames, parameters):
        return [Change.of_share("its share", frames, pl.col("count"), pl.col("item_count"))]

    def sentence(self, frame, context):
        counts = out_of(pl.col("count"), pl.col("item_count"))
        return pl.format(
            "{} comes without bread ({}).", clause(pl.col("item"), context.items), counts
        )

    def picture(self, finding, context):
        bar = Bar.share("lack bread", finding["count"], finding["item_count"], odd=True)
        return Bars(f"Baskets with {context.named(finding['item'])}", [bar], shares=True)


class LonerMiner(miner.Miner):
    finding = Loner()

    def candidates(self):
        bread = self.data.items.names.index_of("bread")
        items = self.scope.frequent(self.options["min_baskets"]).astype(np.int32)
        pairs = pl.DataFrame({"item": items[items != bread]}).with_columns(bread=bread)
        yield listing.Candidates(self.finding.recount(self.data, pairs, self.scope.run))

    def test(self, frame):
        log_p = self.finding.log_p(self.data, frame, self.scope.run)
        return listing.Test(log_p, log_tests=np.full(frame.height, np.log(len(self.data.items))))


LONERS = Kind(
    name="loners",
    in_scan=True,
    summary="Items that come without bread.",
    entry=f"{__name__}:LonerMiner",
    groups={
        "Loners": (Option("min_baskets", COUNT, "The least baskets with the item.", 5),),
        "Focus": shared.TESTED_FOCUS,
    },
)

TEA = "tea comes without bread (38 of 40)."


@pytest.fixture(autouse=True)
def shop(monkeypatch, tmp_path):
    monkeypatch.setitem(KINDS, "loners", LONERS)  # the line in the registry
    monkeypatch.chdir(tmp_path)
    baskets = ["bread,jam"] * 60 + ["tea,lemon"] * 38 + ["bread,tea"] * 2 + ["salt"] * 3
    (tmp_path / "shop.basket").write_text("\n".join(baskets))
    return offbeat.read("shop.basket", layout="baskets")


def command(capsys, *arguments, status=0):
    assert main([arguments[0], "shop.basket", "--layout", "baskets", *arguments[1:]]) == status
    return " ".join("".join(capsys.readouterr()).split())


def test_it_has_a_command_with_help_and_checked_options(capsys):
    assert "The least baskets with the item. Default: 5." in command(capsys, "loners", "--help")
    assert "salt" not in command(capsys, "loners")
    assert "salt comes without bread (3 of 3)" in command(capsys, "loners", "--min-baskets", "3")
    assert "--min-baskets must be" in command(capsys, "loners", "--min-baskets", "0", status=2)


def test_its_candidates_are_judged_folded_and_ranked(shop):
    found = [(f["item"], f["evidence"], f["stands_for"]) for f in call("loners", shop)]
    assert found == [("lemon", "significant", 2), ("jam", "weak", 1)]
    assert call("loners", shop, all=True).sentences()[1] == TEA
    assert "holdout_count" in call("loners", shop, holdout="50%")[0]


def test_it_is_saved_and_opened_whole(shop):
    found = call("loners", shop, all=True)
    found.save("found.json")
    assert list(offbeat.load("found.json")) == list(found)
    assert json.loads(found.to_json())["parameters"]["min_baskets"] == 5
    assert not len(call("loners", shop, known="found.json"))


def test_it_has_a_section_in_the_report(capsys, tmp_path):
    command(capsys, "loners", "--all", "-o", "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    for words in ("what comes without bread", TEA, "of them lack bread", "Baskets with tea"):
        assert words in page


def test_it_is_checked_on_new_data(shop):
    found = call("loners", shop, all=True)
    changed = [["bread", "jam"]] * 60 + [["bread", "tea"]] * 30 + [["lemon"]] * 30
    verdicts = {f["item"]: f["verdict"] for f in offbeat.check(changed, found)}
    assert verdicts == {"lemon": "holds", "tea": "fails", "jam": "holds"}  # jam is as it was
    assert len(found.rows(1)) == 38


def test_it_joins_a_scan(capsys):
    assert "Loners: what comes without bread" in command(capsys, "scan", "--top", "3")
