"""A file as people save it gives what the clean file gives."""

import gzip
import io
import json
import subprocess
import sys
import unicodedata

import numpy as np
import polars as pl
import psutil
import pytest

import offbeat
from offbeat import InputError, LimitError
from offbeat.reading import limits
from offbeat.text.messages import Interface, worded
from tests.reading.views import counts, notes, rows


def _synthetic():
    rng = np.random.default_rng(0)
    lines = [
        f"{rng.choice(['Zürich', 'São Paulo', 'Oslo'])},{rng.choice(['food', 'fuel'])},"
        f"{rng.integers(1, 4)},{rng.integers(1, 900)}\n"
        for _ in range(80)
    ]
    return "city,kind,size,amount\n" + "".join(lines)


def _frame(text):
    return pl.read_csv(text.encode(), infer_schema_length=None)


def _written(text, method):
    buffer = io.BytesIO()
    getattr(_frame(text), method)(buffer)
    return buffer.getvalue()


def _commas(text):
    return "," * text.partition("\n")[0].count(",")


def _quote_all(text, separator=","):
    return "".join('"' + line.replace(",", f'"{separator}"') + '"\n' for line in text.splitlines())


WAYS = {
    "semicolons": lambda t: t.replace(",", ";"),
    "tabs": lambda t: t.replace(",", "\t"),
    "pipes": lambda t: t.replace(",", "|"),
    "windows line ends": lambda t: t.replace("\n", "\r\n"),
    "old mac line ends": lambda t: t.replace("\n", "\r"),
    "no last line end": lambda t: t.rstrip(),
    "bom": lambda t: t.encode("utf-8-sig"),
    "windows-1252": lambda t: t.encode("cp1252"),
    "utf-16": lambda t: t.replace(",", "\t").encode("utf-16"),
    "decomposed accents": lambda t: unicodedata.normalize("NFD", t),
    "title": lambda t: "Yearly report\n\n" + t,
    "padded title": lambda t: f"Yearly report{_commas(t)}\n{_commas(t)}\n{t}",
    "export details": lambda t: "Exported,2024-01-31\nBy,accounts\n\n" + t,
    "sep line": lambda t: "sep=;\n" + t.replace(",", ";"),
    "empty rows": lambda t: t.replace("\n", "\n\n", 3) + f"  \n{_commas(t)}\n\n",
    "totals": lambda t: f"{t}Total{_commas(t)}12345\n",
    "remark": lambda t: f"{t}\nPrinted on Monday\n",
    "trailing separator": lambda t: t.replace("\n", ",\n"),
    "trailing separator in the body": lambda t: t.replace("\n", ",\n").replace(",\n", "\n", 1),
    "stray spaces": lambda t: t.replace(",", " , "),
    "quotes": _quote_all,
    "spaces around quotes": lambda t: _quote_all(t, " , "),
    "repeated header": lambda t: t + t.partition("\n")[0] + "\n",
    "gzip": lambda t: gzip.compress(t.encode()),
    "parquet": lambda t: _written(t, "write_parquet"),
    "excel": lambda t: _written(t, "write_excel"),
    "json lines": lambda t: _written(t, "write_ndjson"),
    "json": lambda t: json.dumps(_frame(t).to_dicts(), indent=1),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_clean_rows(read_text, way):
    clean = read_text(_synthetic())
    saved = read_text(WAYS[way](_synthetic()), "export")
    assert clean.n_rows == 80
    assert rows(saved) == rows(clean)
    assert saved.table.equals(clean.table)


@pytest.fixture(scope="module")
def nursery(public):
    path = public / "tables/nursery.csv"
    return path.read_text(), offbeat.read(path)


@pytest.mark.parametrize("way", WAYS)
def test_nursery_is_the_same_however_it_is_saved(read_text, nursery, way):
    text, clean = nursery
    saved = read_text(WAYS[way](text), "export")
    assert saved.items.frame.equals(clean.items.frame)
    assert np.array_equal(saved.rows.values, clean.rows.values)


@pytest.mark.parametrize("way", ["excel", "parquet", "title"])
def test_nursery_gives_the_same_findings(read_text, nursery, way):
    text, clean = nursery
    found = offbeat.find_anomalies(read_text(WAYS[way](text), "export")).to_polars()
    assert found.height > 0
    assert found.equals(offbeat.find_anomalies(clean).to_polars())


@pytest.mark.parametrize(
    ("way", "said"),
    [
        ("title", "'Yearly report'"),
        ("empty rows", "Skipped 3 empty rows"),
        ("totals", "totals on line 82"),
        ("semicolons", "`separator`"),
        ("windows-1252", "`encoding`"),
        ("repeated header", "repeated (1 line)"),
    ],
)
def test_the_note_says_what_was_skipped_or_guessed(read_text, way, said):
    assert said in notes(read_text(WAYS[way](_synthetic())))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Oslo,food,1", "has 3 cells where the table has 4"),
        ("Oslo", "has 1 cell where"),
        ("Oslo,food,1,2,3", "has 5 cells"),
        ('Oslo,"food,1', "has 3 cells"),
    ],
)
@pytest.mark.parametrize("repeats", [1, 20])  # inside the rows that decide the shape, and past them
def test_a_malformed_line_is_named(read_text, line, cause, repeats):
    header, _, body = _synthetic().partition("\n")
    with pytest.raises(InputError, match=f"Line {80 * repeats + 4:,} {cause}"):
        read_text(f"Report\n\n{header}\n{body * repeats}{line}\nOslo,food,1,2\n")


def test_line_numbers_count_the_breaks_inside_cells(read_text):
    assert rows(read_text('a,b\n"x\ny",1\n')) == [["a=x y", "b=1"]]
    with pytest.raises(InputError, match="Line 5 "):
        read_text('a,b\n"x\ny",1\nz,2\nw\nz,3\n')


def test_an_unquoted_comma_is_not_hidden_by_an_empty_last_cell(read_text):
    with pytest.raises(InputError, match="Line 4 has 4 cells"):
        read_text("name,age,note\nAnn,30,\nBo,41,late\nLee, Jo,52,\nEd,9,\n")


def test_a_category_called_total_is_data(read_text):
    assert read_text("loss,cost\nTotal,9\nPartial,2\nPartial,3\nTotal,8\n").n_rows == 4


def test_unlabelled_totals_must_add_up(read_text):
    body = "kind,cost\n" + "".join(f"k{i % 2},{i}\n" for i in range(1, 7))
    assert read_text(body + ",21\n").n_rows == 6
    assert read_text(body + ",20\n").n_rows == 7


def test_a_row_of_units_is_skipped(read_text):
    data = read_text(_synthetic().replace("\n", "\n,,m,EUR\n", 1))
    assert rows(data) == rows(read_text(_synthetic()))


def test_valid_utf8_is_never_taken_for_another_encoding(read_text):
    for word in ["½", "°C", "é", "™", "Жди", "§4"]:
        assert read_text(f"a,b\n{word},1\n" + "the shop,2\n" * 50).table["a"][0] == word


def test_a_given_encoding_is_used_and_checked(read_text):
    word = "Жди"
    assert read_text(f"a,b\n{word},1\n".encode("cp1251"), encoding="cp1251").table["a"][0] == word
    with pytest.raises(InputError, match="Line 2 is not text in utf-8"):
        read_text("a,b\né,1\n".encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no data"),
        (bytes(range(256)) * 4, "not text"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-6], "damaged gzip"),
        (b"PAR1\x15\0\0\0", "damaged Parquet"),
        (b"PK\x03\x04junk", "damaged zip file"),
        (b'{"a": 1}\n{"a": \n', "Line 2 is not JSON"),
    ],
)
def test_unreadable_files_say_why(read_text, content, cause):
    with pytest.raises(InputError, match=f"export: .*{cause}"):
        read_text(content, "export")


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "sales.csv").touch()
    with pytest.raises(InputError, match=r"Did you mean 'sales\.csv'"):
        offbeat.read(tmp_path / "sale.csv")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a,b\nc\n")))
    data = offbeat.read("-")
    assert (data.name, rows(data)) == ("standard input", [["a", "b"], ["c"]])


def test_several_files_are_typed_as_one(tmp_path):
    (tmp_path / "1.csv").write_text("code,kind\n7,a\n8,b\n")
    (tmp_path / "2.csv").write_text("kind;code\na;007\n")
    pl.DataFrame({"code": [9], "kind": ["b"]}).write_parquet(tmp_path / "3.parquet")
    (tmp_path / "README.txt").write_text("Monthly exports")
    paths = sorted(tmp_path.glob("?.*"))
    for source in (tmp_path, paths, list(map(str, paths)), tmp_path.glob("?.*")):
        assert offbeat.read(source).table["code"].to_list() == ["7", "8", "007", "9"]
    assert "Passed over 'README.txt'" in notes(offbeat.read(tmp_path))
    (tmp_path / "4.csv").write_text("code,sort\n1,a\n")
    with pytest.raises(InputError, match=r"4\.csv have different columns"):
        offbeat.read(tmp_path)


def test_json_lines_hold_records_or_baskets(read_text):
    assert rows(read_text('{"a":"007","b":{"c":1}}\n{"a":7}\n', "r.jsonl")) == [
        ["a=007", "b.c=1"],
        ["a=7", "b.c=?"],
    ]
    assert counts(read_text('["a","b"]\n["a"]\n', "b.jsonl")) == {"a": 2, "b": 1}
    assert counts(read_text('{"id":1,"items":["a"]}\n{"id":2,"items":[]}\n', "l.jsonl")) == {"a": 1}


def test_limits(read_text, monkeypatch):
    with pytest.raises(LimitError, match="100,000 characters"):
        read_text("a,b\n1," + "x" * 100_001)
    with pytest.raises(LimitError, match="Line 2 "):
        read_text("a,b\n1," + "x" * 200_000)
    with pytest.raises(LimitError, match="50,001 columns"):
        offbeat.read(np.zeros((1, 50_001)))
    monkeypatch.setattr("offbeat.reading.limits.MAX_ITEMS", 2)
    for source in ([["a", "b", "c"]], {"x": ["a", "b", "c"]}):
        with pytest.raises(LimitError, match="3 distinct items"):
            offbeat.read(source)


def test_reading_a_file_needs_no_heavy_import(tmp_path):
    (tmp_path / "a.csv").write_text(_synthetic(), encoding="utf-8")
    (tmp_path / "b.csv").write_text('a,"b"\nc\n')
    script = (
        "import sys, offbeat; offbeat.read('a.csv'); offbeat.read('b.csv');"
        "print({'pandas', 'scipy', 'numba', 'fastexcel'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout.strip() == b"set()"


@pytest.mark.parametrize("orient", ["split", "records", "columns", "index", "list"])
@pytest.mark.parametrize("indent", [None, 1])
def test_every_way_that_pandas_writes_json_gives_the_table(read_text, orient, indent):
    frame = _frame(_synthetic()).to_pandas()
    if orient == "list":
        text = json.dumps(frame.to_dict("list"), indent=indent)
    else:
        text = frame.to_json(orient=orient, indent=indent)
    assert read_text(text, "data.json").table.equals(read_text(_synthetic()).table)


def test_lists_in_a_json_object_that_are_no_columns(read_text):
    with pytest.raises(InputError, match="differ in length"):
        read_text('{"t1": ["a", "b"], "t2": ["a"]}', "data.json")
    assert rows(read_text('{"items": ["a", "b"]}', "one.jsonl")) == [["a", "b"]]


@pytest.fixture
def little_memory(monkeypatch):
    for module in ("limits", "formats.files"):
        monkeypatch.setattr(f"offbeat.reading.{module}.ALWAYS_FITS", 100_000)
        monkeypatch.setattr(f"offbeat.reading.{module}.available_memory", lambda: 12_000_000)


@pytest.mark.usefixtures("little_memory")
@pytest.mark.parametrize("way", ["gzip", "parquet", "excel", "no last line end"])
def test_a_file_that_memory_cannot_hold_is_refused(read_text, way):
    def text(lines):
        return "kind,size,n\n" + "a,b,1\n" * lines

    assert len(read_text(WAYS[way](text(20_000)), "export")) == 20_000
    with pytest.raises(
        LimitError, match=r"than the 0.0 GB that are available.*spark\.Paths"
    ) as caught:
        read_text(WAYS[way](text(60_000 if way == "excel" else 300_000)), "export")
    assert "use Spark (--engine spark)" in worded(caught.value.message, Interface.COMMAND)


@pytest.mark.usefixtures("little_memory")
def test_gzip_is_not_unpacked_past_the_limit(read_text):
    damaged_far_in = gzip.compress(b"a,b\n" * 10_000_000)[:-100]
    with pytest.raises(LimitError):
        read_text(damaged_far_in)


def test_the_limit_on_memory_follows_the_machine(monkeypatch, tmp_path):
    assert 0 < limits.available_memory() <= psutil.virtual_memory().total
    (tmp_path / "memory.max").write_text("1000\n")
    monkeypatch.setattr(limits, "_CONTAINER_LIMITS", [tmp_path / "memory.max"])
    assert limits.available_memory() == 0


@pytest.mark.parametrize(
    "source",
    [[["a", "b\ud800"]], {"x": ["\udfff"]}, {"\ud800": [1]}, io.StringIO('["a\\ud800"]\n["b"]\n')],
    ids=["basket", "cell", "name", "json"],
)
def test_half_of_a_surrogate_pair_is_refused(source):
    with pytest.raises(InputError, match="surrogate"):
        offbeat.read(source)
