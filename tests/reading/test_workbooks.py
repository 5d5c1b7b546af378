import zipfile
from datetime import datetime

import pytest
import xlsxwriter

import offbeat
from offbeat import InputError, OptionError
from tests.reading.views import notes, rows


def test_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Cover").write_column(0, 0, ["Report", "March"])
        sheet, day = book.add_worksheet("Data"), book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_row(2, 1, ["code", "dose", "day"])
        sheet.write_row(3, 1, ["007", 1.25e-10])
        sheet.write(3, 3, 45292, day)
    data = offbeat.read(path)
    assert rows(data) == [["code=007", "dose=1.25e-10", "day.month=January", "day.weekday=Monday"]]
    assert "`sheet`" in notes(data)
    assert rows(offbeat.read(path, sheet="Cover")) == [["Report=March"]]
    assert rows(offbeat.read(path, sheet=2)) == rows(data)
    with pytest.raises(OptionError, match="Did you mean 'Data'"):
        offbeat.read(path, sheet="Dta")


def small_table(book):
    sheet = book.add_worksheet("Data")
    sheet.write_column("A1", ["kind", "a", "b", "a"])
    sheet.write_column("B1", ["n", 1, 2, 3])
    return sheet


@pytest.mark.parametrize("form", ["[h]:mm", "[mm]:ss", "mm:ss", "m:ss.0", 45, 46, 47])
def test_durations_beside_times_of_day(tmp_path, form):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        length, clock = (book.add_format({"num_format": one}) for one in (form, "h:mm"))
        sheet.write("A1", "Timesheet")
        sheet.write_row("A3", ["took", "start", "kind"])
        sheet.write_column("A4", [330 / 86400, 5000.25, 0], length)
        sheet.write_column("B4", [0.25, 0.5, 0.75], clock)
        sheet.write_column("C4", "aba")
    data = offbeat.read(tmp_path / "book.xlsx")
    assert [row[:2] for row in rows(data)] == [
        ["took=5 min 30 s", "start.hour=06"],
        ["took=5000 days 6 h", "start.hour=12"],
        ["took=0 s", "start.hour=18"],
    ]


def test_real_dates_in_1900_stay_dates(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = small_table(book)
        sheet.write("C1", "born")
        sheet.write_column("C2", [100, 200, 300], book.add_format({"num_format": "yyyy-mm-dd"}))
    assert offbeat.read(tmp_path / "book.xlsx").table["born"][0] == datetime(1900, 4, 9)


@pytest.mark.parametrize("column", ["XFD", "Z"])
def test_a_stray_cell_far_away_is_named(tmp_path, column):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        small_table(book).write(f"{column}1048576", "x")
        book.add_worksheet("Other").write_column("A1", ["kind", "a"])
    with pytest.raises(InputError, match=f"'Data' reaches to column {column} and row 1048576"):
        offbeat.read(path)
    assert len(offbeat.read(path, sheet="Other")) == 1


def test_a_far_cell_that_is_only_formatted_is_harmless(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        small_table(book).write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert len(offbeat.read(tmp_path / "book.xlsx")) == 3


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#GETTING_DATA", "#DIV/0!"])
def test_any_error_value_is_unknown(tmp_path, error):
    with xlsxwriter.Workbook(tmp_path / "first.xlsx") as book:
        small_table(book).write_formula("B3", "=1/0", None, "#DIV/0!")
    with (
        zipfile.ZipFile(tmp_path / "first.xlsx") as first,
        zipfile.ZipFile(tmp_path / "book.xlsx", "w") as second,
    ):
        for name in first.namelist():
            second.writestr(name, first.read(name).replace(b"#DIV/0!", error.encode()))
    assert offbeat.read(tmp_path / "book.xlsx").table["n"].to_list() == [1, None, 3]


def document(path, *lines):
    """Write an OpenDocument sheet. A number in place of a row stands for so many empty ones."""

    def cell(text):
        if text.startswith("PT"):
            return f'<table:table-cell office:value-type="time" office:time-value="{text}"/>'
        return f'<table:table-cell office:value-type="string" office:string-value="{text}"/>'

    body = "".join(
        f'<table:table-row table:number-rows-repeated="{line}">'
        "<table:table-cell/></table:table-row>"
        if isinstance(line, int)
        else f"<table:table-row>{''.join(map(cell, line))}</table:table-row>"
        for line in lines
    )
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        package.writestr("content.xml", f'<table:table table:name="S">{body}</table:table>')
    return path


def test_open_document(tmp_path):
    lines = [["took", "start"], ["PT26H00M00S", "PT09H00M00S"], ["PT01H30M00S", "PT10H00M00S"]]
    assert rows(offbeat.read(document(tmp_path / "a.ods", *lines, 1_048_573))) == [
        ["took=1 day 2 h", "start.hour=09"],
        ["took=1 h 30 min", "start.hour=10"],
    ]
    with pytest.raises(InputError, match="a cell below 1,048,572 empty rows"):
        offbeat.read(document(tmp_path / "b.ods", *lines, 1_048_572, ["x"]))
