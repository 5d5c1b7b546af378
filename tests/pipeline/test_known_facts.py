"""What someone who knows the public tables would want `scan` to say, with no option."""

import pytest

import offbeat

FACTS = {
    "berkeley.csv": ["But little of this is left when Dept is held fixed"],
    "penguins.csv": ["But among rows with the same species, it rises"],
    "telco.csv": ["total_charges is unknown in exactly the 11 rows with tenure 0"],
    "taxis.csv": ["payment is cash", "distance is 0 in 51 rows"],
    "gss.csv.gz": ["age is 89 in 179 rows", "where educGroup is <12 yrs"],
    "diamonds.csv.gz": [
        "depth is 200 × z / (x + y)",
        "y is 58.9",
        "is 0 in 20 rows",
        "when carat is held fixed",
    ],
    "hypothyroid.csv": ["TSH is over 6", "age is 455"],
    "census.csv": ["sex is Female; among the 19,716 rows with relationship 'Husband'"],
}


@pytest.mark.parametrize("name", FACTS)
def test_scan_tells_them(public, name):
    told = "\n".join(offbeat.scan(public / "tables" / name).sentences())
    assert [fact for fact in FACTS[name] if fact not in told] == []
