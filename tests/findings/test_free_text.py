"""Text that was typed among numbers or dates is flagged, and has an alias without rows."""

import polars as pl
import pytest

import offbeat

COLUMNS = {
    "numbers": ["5", "10", "20"],
    "decimals": ["-0,5", "1,25"],
    "measures": ["5 mg", "10 mg"],
    "dates": ["2024-03-31", "2024-06-30"],
    "mostly placeholders": ["not given", "5", "not given", "10", "not given"],
}


def doses(usual, odd):
    cells = [odd, *(usual[i % len(usual)] for i in range(599))]
    return pl.DataFrame({"ward": ["north"] * 300 + ["south"] * 300, "dose": cells})


@pytest.mark.parametrize("options", [{}, {"by": "ward"}, {"method": "categorical"}, {"all": True}])
@pytest.mark.parametrize("usual", COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize("note", ["refused, ring Venwick", "5 Venwick", "отказ Venwick"])
def test_it_is_flagged_and_not_quoted(note, usual, options):
    found = offbeat.find_outliers(doses(usual, note), **options)
    assert found[0]["text"].startswith(f"Row 1: dose is {note}; ")
    bare = found.without_rows()
    assert bare[0]["text"].startswith("Row 1: dose is [value 1]; ")
    assert usual[0] in bare[0]["text"]
    assert "Venwick" not in bare.to_json()


@pytest.mark.parametrize("suffix", ["html", "json", "csv"])
@pytest.mark.parametrize("note", ["ring Venwick", "ring Mrs O'Venwick " + "at once " * 9])
def test_no_file_without_rows_has_it(note, suffix, tmp_path):
    table, path = doses(COLUMNS["measures"], note.strip()), tmp_path / f"found.{suffix}"
    decided = table.with_columns(
        ward=pl.Series(["w5 mg", *(f"w{one}" for one in table["dose"][1:])])
    )
    for found in (
        offbeat.find_outliers(table),
        offbeat.find_outliers(table.head(2), baseline=table[2:]),
        offbeat.find_itemsets(table, all=True, min_count=1),
        offbeat.find_constraints(decided),
    ):
        found.save(tmp_path / "saved.json")
        assert "Venwick" in found.to_json()
        for one in (found, offbeat.load(tmp_path / "saved.json")):
            one.save(path, rows=False)
            assert "Venwick" not in path.read_text()


def test_words_among_words_and_common_words_among_numbers_are_quoted():
    [words, *_], [numbers, *_] = (
        offbeat.find_outliers(doses(*cells)).without_rows().sentences()
        for cells in ((["low", "high"], "moon"), (["2", "4", "more"], "7"))
    )
    assert "dose is moon;" in words
    assert "dose is 7; among all 600 rows it is usually 2, 4 or more" in numbers


@pytest.mark.parametrize(
    ("usual", "odd", "said"),
    [
        (["yes", "no"], "refused, ring Venwick", "[value 1]"),
        (["Leeds", "York"], "Milton Keynes", "Milton Keynes"),
        (["not at all", "often"], "now and then", "now and then"),
    ],
)
def test_among_words_a_remark_is_known_by_its_length(usual, odd, said):
    table = doses(usual, odd).rename({"dose": "type"})
    [text, *_] = offbeat.find_outliers(table).without_rows().sentences()
    assert f"type is {said};" in text
