import zipfile
from datetime import datetime

import pytest
import xlsxwriter

import offbeat
from offbeat import InputError, OptionError
from tests.reading.views import counts, notes, rows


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
    return package_of(path, f'<table:table table:name="S">{body}</table:table>')


def package_of(path, content):
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        package.writestr("content.xml", content)
    return path


def test_open_document(tmp_path):
    lines = [["took", "start"], ["PT26H00M00S", "PT09H00M00S"], ["PT01H30M00S", "PT10H00M00S"]]
    assert rows(offbeat.read(document(tmp_path / "a.ods", *lines, 1_048_573))) == [
        ["took=1 day 2 h", "start.hour=09"],
        ["took=1 h 30 min", "start.hour=10"],
    ]
    with pytest.raises(InputError, match="a cell below 1,048,572 empty rows"):
        offbeat.read(document(tmp_path / "b.ods", *lines, 1_048_572, ["x"]))


@pytest.mark.parametrize("from_1904", [False, True])
def test_times_of_day_in_either_date_system(tmp_path, from_1904):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"date_1904": from_1904}) as book:
        sheet = small_table(book)
        sheet.write_row("C1", ["opens", "day"])
        sheet.write_column("C2", [0.25, 0.5, 1], book.add_format({"num_format": "hh:mm"}))
        days = [datetime(1904, 1, 2), datetime(2024, 1, 1), datetime(2024, 1, 2)]
        sheet.write_column("D2", days, book.add_format({"num_format": "yyyy-mm-dd"}))
    data = offbeat.read(tmp_path / "book.xlsx")
    times = {name for name in counts(data) if name.startswith("opens")}
    assert times == {"opens.hour=00", "opens.hour=06", "opens.hour=12"}
    assert data.table["day"].to_list() == days


def test_durations_beside_an_empty_column_log_nothing(tmp_path, caplog):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = small_table(book)
        sheet.write_row("C1", ["took", None, "note"])
        sheet.write_column("C2", [0.25, 1.5, 2], book.add_format({"num_format": "[h]:mm"}))
    assert offbeat.read(tmp_path / "book.xlsx").table["took"][0] == 6 * 3600
    assert not caplog.records


@pytest.mark.parametrize("left", [0, 27])
def test_a_merged_value_is_in_each_row_below_merged_headings(tmp_path, left):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Cover").merge_range("A1:A9", "Report")
        sheet = book.add_worksheet()
        sheet.merge_range(0, left, 1, left + 3, "Sales by region")
        sheet.merge_range(3, left, 4, left, "region")
        sheet.merge_range(3, left + 1, 4, left + 1, "shop")
        sheet.merge_range(3, left + 2, 3, left + 3, "sold")
        sheet.write_row(4, left + 2, ["tea", "jam"])
        for row in range(5, 14):
            sheet.write_row(row, left + 1, ["abc"[row % 3], row, 2 * row])
        sheet.merge_range(5, left, 8, left, "North")
        sheet.merge_range(10, left, 13, left, "South")
        sheet.merge_range(15, left, 17, left + 3, "Source: the tills of the shops")
    table = offbeat.read(tmp_path / "book.xlsx", sheet=2).table
    assert table.columns == ["region", "shop", "sold: tea", "sold: jam"]
    assert table["region"].to_list() == ["North"] * 4 + [None] + ["South"] * 4


def test_a_merged_order_number_keys_its_lines(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["invoice", "product"])
        sheet.write_column("B2", ["tea", "jam"] * 20)
        for order in range(20):
            sheet.merge_range(1 + 2 * order, 0, 2 + 2 * order, 0, f"A{order}")
    assert rows(offbeat.read(tmp_path / "book.xlsx")) == [["jam", "tea"]] * 20


def test_merged_cells_in_open_document(tmp_path):
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" office:string-value="{text}" {more}/>'

    gap, covered = (
        '<table:table-cell table:number-columns-repeated="2"/>',
        "<table:covered-table-cell/>",
    )
    lines = [
        gap + cell("region") + cell("n"),
        gap + cell("North", 'table:number-rows-spanned="2"') + cell(1),
        gap + covered + cell(2),
        gap + cell("South") + cell(3),
    ]
    body = '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
    body += "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
    spaces = " ".join(
        f'xmlns:{one}="urn:oasis:names:tc:opendocument:xmlns:{one}:1.0"'
        for one in ("table", "office")
    )
    package_of(tmp_path / "a.ods", f'<table:table {spaces} table:name="S">{body}</table:table>')
    assert offbeat.read(tmp_path / "a.ods").table["region"].to_list() == ["North", "North", "South"]


def test_merged_cells_in_the_binary_format(tmp_path):
    book = pytest.importorskip("xlwt").Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([["n", "region"], [1], [2], [3, "South"]], 2):
        for column, value in enumerate(cells, 1):
            sheet.write(row, column, value)
    sheet.write_merge(3, 4, 2, 2, "North")
    book.save(str(tmp_path / "a.xls"))
    assert offbeat.read(tmp_path / "a.xls").table["region"].to_list() == ["North", "North", "South"]
