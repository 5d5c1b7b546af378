"""Open and mark workbooks as a reviewer would, with a library that did not write them."""

import random
from datetime import date, timedelta

import openpyxl
import polars as pl


def payments(n=1500, seed=0, wrong=range(7, 1500, 150), first=0):
    """Synthetic payments. In the `wrong` ones the total is ten times what it should be."""
    rng, records = random.Random(seed), []
    for row in range(n):
        quantity, price, code = rng.randint(1, 9), rng.randint(500, 9000) / 100, rng.randrange(30)
        records.append(
            {
                "invoice": f"INV-{first + row:06}",
                "paid": date(2025, 1, 1) + timedelta(days=rng.randrange(300)),
                "vendor": f"V{code:02}",
                "town": ["Ashby", "Brill", "Corfe", "Diss", "Ely"][code % 5],
                "quantity": quantity,
                "price": price,
                "total": round(quantity * price * (10 if row in wrong else 1), 2),
            }
        )
    return pl.DataFrame(records)


def lines(path, sheet):
    header, *rest = openpyxl.load_workbook(path)[sheet].values
    return [dict(zip(header, line, strict=True)) for line in rest]


def mark(path, sheet, is_chosen=lambda line: True, value="x"):
    """Mark some lines, and save the sheet upside down, as after sorting it."""
    book = openpyxl.load_workbook(path)
    header, *rest = book[sheet].values
    for place, cells in enumerate(reversed(rest), 2):
        line = dict(zip(header, cells, strict=True))
        line["cleared"] = value if is_chosen(line) else line["cleared"]
        for column, cell in enumerate(line.values(), 1):
            book[sheet].cell(place, column).value = cell
    book.save(path)


def marked_cells(path):
    """Give, for each line of Rows, the headings of the cells that have a colour."""
    header, *rest = openpyxl.load_workbook(path)["Rows"].rows
    return [
        [top.value for top, cell in zip(header, line, strict=True) if cell.fill.fill_type]
        for line in rest
    ]
