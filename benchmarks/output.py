"""Exports of a million results, a workbook and its marks, and the opening of a long report.

    python -m benchmarks.output DATA_FOLDER

Each time is the best of three. Needs an otherwise idle machine, Playwright and chromium.
"""

import resource
import shutil
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import polars as pl
from playwright.sync_api import sync_playwright

import offbeat


def best(work):
    return min(timeit.repeat(work, number=1, repeat=3))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def exports(chess, folder):
    found = offbeat.find_itemsets(chess, min_count=1598)
    before = peak_megabytes()
    for name in ("all.parquet", "all.csv", "all.json"):
        seconds = best(lambda name=name: found.save(folder / name))
        rise = peak_megabytes() - before
        print(f"{len(found):,} itemsets to {name}: {seconds:.1f} s, peak memory up {rise} MB")


def workbook(flights, folder):
    data, path = offbeat.read(flights), folder / "work.xlsx"
    for rule in ("dep_delay<600", "dep_delay<60"):
        found = offbeat.check(data, rule)
        rows = found.rows(0)
        saving = best(partial(found.save, path))
        peer = best(partial(rows.write_excel, folder / "peer.xlsx"))
        pl.read_excel(path, sheet_name="Rows", columns=["id", "kind", "row_id"]).with_columns(
            cleared=pl.lit("x")
        ).write_excel(marked := folder / "marked.xlsx", worksheet="Rows")
        plain, cleared = (
            best(partial(offbeat.check, data, rule, cleared=c)) for c in (None, marked)
        )
        print(
            f"{rows.height:,} rows of {rows.width} columns to a workbook: {saving:.2f} s, Polars "
            f"{peer:.2f} s; their check: {plain:.2f} s, and with all cleared {cleared:.2f} s"
        )


def opening(chess, folder):
    path = folder / "report.html"
    offbeat.find_rules(chess, all=True, min_count=2557, min_confidence=0.9, top=10_000).save(path)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def until(selector):
            with browser.new_page(offline=True) as page:
                page.goto(path.as_uri(), wait_until="commit")
                page.wait_for_selector(selector)
                return page.evaluate("() => performance.now()") / 1000

        seconds = min(until("figure .bar") for _ in range(3))
        print(
            f"10,000 rules, {path.stat().st_size / 1e6:.1f} MB, listed and drawn: {seconds:.2f} s"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (exports, opening):
            part(Path(sys.argv[1], "fimi/chess.dat"), Path(scratch))
        workbook(Path(sys.argv[1], "tables/flights.csv.gz"), Path(scratch))
