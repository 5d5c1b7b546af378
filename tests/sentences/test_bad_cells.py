"""Every figure in a sentence on bad cells can be worked out from the source's rows."""

import polars as pl

import offbeat
from tests.kinds.constraints import miswritten
from tests.sentences.bad_cells import AUDITOR, FORMS, audit


def export(seed):
    """Add blanks, a placeholder, and a heap on the other side of its threshold."""
    table = miswritten.export(seed)[0]
    place, claim = pl.col("place"), pl.col("claim").cast(float)
    return table.with_columns(
        pl.when(place % 37 > 0).then(pl.col("kg", "town", "fare", "seen", "product")),
        fee=pl.when(place % 50 > 0).then("fee").otherwise(pl.lit("-999")),
        bonus=(1000 - claim).round(2).shuffle(seed).cast(str),
    ).drop("place")


def test_every_figure_of_every_form_of_words():
    for seed in range(2):
        table = export(seed)
        found, rows = offbeat.find_constraints(table, top=99), table.to_dicts()
        for i, one in enumerate(found):
            if one["form"] in FORMS:
                audit(found, i, rows)
    assert not AUDITOR.unmet(), AUDITOR.unmet()
