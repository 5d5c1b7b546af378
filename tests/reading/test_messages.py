"""Notes and errors spell each option as the caller would type it."""

import pickle

import pytest

import offbeat
from offbeat.text.messages import Interface, worded
from offbeat.text.quoting import reworded

SALES = "order,sku,Description,qty\n1,a,{--x},1\n1,b,Bowl,-1\n2,a,Mug,1\n"


def both(text):
    return tuple(reworded(worded(text, one)) for one in (Interface.COMMAND, Interface.PYTHON))


def test_notes_in_both_spellings(read_text):
    assert list(map(both, read_text(SALES, "{--a}.csv").reading_notes)) == [
        (
            "Read {--a}.csv as long data (--layout): 2 baskets from 3 lines, 1 item.",
            "Read {--a}.csv as long data (`layout`): 2 baskets from 3 lines, 1 item.",
        ),
        (
            "A basket is one 'order'; an item is 'sku' (--basket, --item).",
            "A basket is one 'order'; an item is 'sku' (`basket`, `item`).",
        ),
        (
            "Left out 1 line where 'qty' is 0 or less, as returns (--quantity).",
            "Left out 1 line where 'qty' is 0 or less, as returns (`quantity`).",
        ),
        (
            "To show descriptions in place of codes, give --label 'Description'.",
            "To show descriptions in place of codes, give `label='Description'`.",
        ),
    ]


@pytest.mark.parametrize(
    ("text", "options", "command", "python"),
    [
        (
            "kind,red\n" + "x,red\ny,blue\n" * 2,
            {},
            "data.csv: The first row ('kind', 'red') could be column names or data. "
            "Give --header or --no-header.",
            "Give `header=True` or `no_header=True`.",
        ),
        (
            "Member,The day,Product\n1,21-07-2015,a\n1,22-07-2015,b\n",
            {},
            "\n  --basket 'Member,The day' --item Product    (2 baskets and 2 items)\n"
            "  --basket Member --item Product    (1 basket and 2 items)\n"
            "  --layout table    (each",
            "\n  `basket='Member,The day'`, `item='Product'`    (2 baskets",
        ),
        (
            SALES,
            {"layout": "table", "item": "sku"},
            "--item needs --layout long or baskets,",
            "`item` needs `layout='long'` or `layout='baskets'`,",
        ),
        (SALES, {"date_order": "{x}"}, "--date-order takes one of", "`date_order` takes one of"),
        (SALES, {"basket": "{--y}"}, "--basket: there is no column '{--y}'", "`basket`: there"),
        (
            SALES,
            {"quantity": "Description"},
            "has '{--x}' in record 1, which is not a number. Give it to --missing,",
            "has '{--x}' in record 1, which is not a number. Give it to `missing`,",
        ),
    ],
)
def test_errors_in_both_spellings(read_text, text, options, command, python):
    with pytest.raises(offbeat.OffbeatError) as caught:
        read_text(text, **options)
    error = pickle.loads(pickle.dumps(caught.value))  # as it comes from an executor
    assert command in worded(error.message, Interface.COMMAND)
    assert python in str(error)
