"""Text that was typed into a column of numbers or dates is flagged, and never quoted."""

import polars as pl
import pytest

import offbeat

COLUMNS = {
    "numbers": ["5", "10", "20"],
    "decimals": ["-0,5", "1,25"],
    "measures": ["5 mg", "10 mg"],
    "dates": ["2024-03-31", "2024-06-30"],
}


def doses(usual, odd):
    cells = [odd, *(usual[i % len(usual)] for i in range(599))]
    return pl.DataFrame({"ward": ["north"] * 300 + ["south"] * 300, "dose": cells})


@pytest.mark.parametrize("options", [{}, {"by": "ward"}, {"method": "categorical"}, {"all": True}])
@pytest.mark.parametrize("usual", COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize("note", ["refused, ring Venwick", "5 Venwick", "отказ Venwick"])
def test_it_is_flagged_and_not_quoted(note, usual, options):
    found = offbeat.find_outliers(doses(usual, note), **options)
    assert found[0]["text"].startswith("Row 1: dose is free text; ")
    assert "Venwick" not in found.to_json()


@pytest.mark.parametrize("suffix", ["html", "json", "csv"])
def test_no_file_without_rows_has_it(suffix, tmp_path):
    found = offbeat.find_outliers(doses(COLUMNS["numbers"], "ring Venwick"))
    found.save(path := tmp_path / f"found.{suffix}", rows=False)
    assert "dose is free text" in path.read_text()
    assert "Venwick" not in path.read_text()


def test_words_among_words_and_common_words_among_numbers_are_quoted():
    assert "dose is moon;" in offbeat.find_outliers(doses(["low", "high"], "moon"))[0]["text"]
    text = offbeat.find_outliers(doses(["2", "4", "more"], "7"))[0]["text"]
    assert "dose is 7; among all 600 rows it is usually 2, 4 or more" in text
