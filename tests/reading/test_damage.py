"""Files that are cut, damaged, wrongly quoted or not tables at all."""

import gzip
import io
import re
import zipfile

import pytest

from offbeat import InputError
from tests.reading.views import notes, rows


def lines(n):
    return ["id,kind,n"] + [f"{i},{['tea', 'jam', 'oil'][i % 3]},{i % 7}" for i in range(n)]


def zipped(method=zipfile.ZIP_DEFLATED, **files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize("n", [30, 900])  # inside the rows that decide the shape, and past them
@pytest.mark.parametrize("end", ["", "\n", "\n\n"])
def test_a_short_last_line_is_read(read_text, n, end):
    data = read_text("\n".join([*lines(n), f"{n},tea"]) + end)
    assert (len(data), rows(data)[-1][-2:]) == (n + 1, ["kind=tea", "n=?"])
    assert f"Line {n + 2} has 2 cells where the table has 3, so the file may be cut" in notes(data)


@pytest.mark.parametrize(
    ("cell", "read"),
    [
        ('"big', '"big'),
        ('"big" box', '"big" box'),
        ('"a "big", red box"', None),
        ('"a "big" box, red"', 'a "big" box, red'),
        ('"', '"'),
    ],
)
@pytest.mark.parametrize("place", [5, 700])
@pytest.mark.parametrize("later", ["tea", '"tea"', '"tea,\nhot"'])
def test_a_stray_quote_costs_no_row(read_text, cell, read, place, later):
    own = lines(900)
    own[place], own[800] = f"{place - 1},{cell},1", f"799,{later},1"
    if read is None:  # its cells cannot be told apart
        with pytest.raises(InputError, match=f"Line {place + 1} has 4 cells"):
            read_text("\n".join(own))
        return
    data = read_text("\n".join(own))
    assert (len(data), data.source["kind"][place - 1]) == (900, read)
    assert f"Line {place + 1} has a stray quote" in notes(data)


def test_a_stray_quote_beside_a_cell_that_spans_lines(read_text):
    own = [f'Shop {n % 3},"{n} High St\nLeeds",{n % 5}' for n in range(30)]
    own[9] = '"The "Old" Shop","9 High St\nLeeds",4'
    data = read_text("\n".join(["name,address,score", *own]))
    assert (len(data), data.source.row(9)[:2]) == (30, ('The "Old" Shop', "9 High St\nLeeds"))
    assert "Line 20 has a stray quote" in notes(data)


def test_an_open_quote_far_from_the_end(read_text):
    own = lines(20_000)
    own[3] = '2,"tea,1'
    assert len(read_text("\n".join(own))) == 20_000


@pytest.mark.parametrize("last", [6, 9])
def test_two_stray_quotes_never_join_rows_unsaid(read_text, last):
    own = lines(40)
    own[5], own[last] = '4,"big,1', f'{last - 1},5 inch",1'
    with pytest.raises(InputError, match=f"lines 6 and {last + 1}"):
        read_text("\n".join(own))
    own[20] = own[30] = '19,"tea\nhot",1'
    assert "Line 6 opens a quoted cell" in notes(read_text("\n".join(own)))


def test_stray_quotes_among_baskets(read_text):
    baskets = "tea,jam\njam\nmilk,tea,jam\n" * 9
    assert len(read_text(f'{baskets}"tea,jam\n{baskets}')) == 55
    assert "Line 28 opens a quoted cell" in notes(read_text(f'{baskets}"tea\njam"\n{baskets}'))


@pytest.mark.parametrize("method", ["STORED", "DEFLATED", "BZIP2", "LZMA", "gzip"])
def test_any_damage_to_an_archive_is_named(read_text, method):
    text = "\n".join(lines(300))
    is_zip = method != "gzip"
    whole = (
        zipped(getattr(zipfile, f"ZIP_{method}"), a=text)
        if is_zip
        else gzip.compress(text.encode())
    )
    assert len(read_text(whole)) == 300
    middle = len(whole) // 2
    for content in (whole[:10], whole[:middle], whole[:-5], whole[:60] + bytes(40) + whole[100:]):
        with pytest.raises(InputError, match=f"damaged {'zip' if is_zip else 'gzip'} file"):
            read_text(content)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('<?xml version="1.0"?>\n<orders>\n<order id="1"/>\n</orders>', "XML"),
        ("\n<orders>\n <order><town>Ely</town></order>\n</orders>", "XML"),
        ('<?xml version="1.0"?>\n<!-- a -->\n<log a="1">\n<trace>\n</trace></log>', "an XES"),
        ("<!DOCTYPE html>\n<html><body><table><tr><td>1</td></tr></table>", "an HTML"),
        ("<table border=1>\n<tr><td>1</td></tr>\n</table>", "an HTML"),
        ('<?xml version="1.0"?><Workbook xmlns="x:office:spreadsheet"><Table>', "a workbook"),
        ("{\\rtf1\\ansi a,b\\par}", "an RTF"),
        ("-- dump\n\nSET a = 1;\nCREATE TABLE t (\n a int\n);", "an SQL"),
        ("- town: Ely\n  total: 1\n- town: Diss\n  total: 2", "YAML"),
        ("<town>Ely</town>\n<town>Rye</town>", "XML"),
        ('[[order]]\ntown = "Ely"\n\n' * 6, "a TOML"),
        ("ID;PWXL;N;E\nC;Y1;X1;K1\nE", "a SYLK"),
        ("BEGIN:VCARD\nFN:Ann\nEND:VCARD", "a vCard"),
    ],
)
def test_markup_is_named_by_its_content(read_text, text, name):
    for content in (text.encode(), text.encode("utf-16"), zipped(**{"a.out": text})):
        with pytest.raises(InputError, match=f"It is {name}"):
            read_text(content)


@pytest.mark.parametrize(
    "header", ["<TICKER>,<OPEN>,<NOTE>", "ID;Price;Note", "ID3,MZ,note", "ORC,b,c", "<18,b,c"]
)
def test_a_table_that_only_resembles_another_format(read_text, header):
    mark = ";" if ";" in header else ","
    body = "".join(mark.join(["AB"[n % 2], str(n), "<table></table>\n"]) for n in range(20))
    assert len(read_text(f"{header}\n{body}")) == 20


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("utf-8", "Zürich"),
        ("cp1252", "Zürich"),
        ("cp1251", "Москва"),
        ("cp949", "서울 부산 대구 우유 커피"),
    ],
)
def test_the_first_accent_can_come_late(read_text, encoding, word):
    text = "\n".join([*lines(30_000), *[f"1,{word},1"] * 30])
    assert read_text(text.encode(encoding)).source["kind"][-1] == word


@pytest.mark.parametrize("word", ["£5", "5 €", "café", "Müller", "20°C", "don\u2019t"])
def test_one_western_sign_is_enough(read_text, word):
    text = "town,item\n" + "Leeds,green apples\nYork,bread\n" * 20 + f"York,{word}\n"
    assert read_text(text.encode("cp1252")).source["item"][-1] == word


@pytest.mark.parametrize("words", [("£10", "£20"), ("Zoë", "Noël"), ("Tromsø", "Bodø")])
def test_a_few_western_words_are_never_garbled(read_text, words):
    text = "a,b\n" + "".join(f"{words[n % 2]},{'xy'[n % 3 % 2]}\n" for n in range(40))
    try:
        data = read_text(text.encode("cp1252"))
    except InputError as error:
        offered = re.search(r"may be (\S+) or", str(error))[1]
        data = read_text(text.encode("cp1252"), encoding=offered)
    assert set(data.source["a"]) == set(words)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_characters(read_text, encoding):
    text = "\n".join(lines(40)).replace("tea", "thé")
    assert read_text(text.encode(encoding)).source.equals(read_text(text).source)


@pytest.mark.parametrize("word", ["tea", "thé"])
def test_one_bad_byte_after_a_mark_is_named_and_garbles_nothing(read_text, word):
    content = "\n".join(lines(40)).replace("tea", word).encode("utf-8-sig")
    with pytest.raises(InputError, match=r"Line 27 is not text in UTF-8.*`encoding`"):
        read_text(content.replace(b"25,jam", b"25,j\xe4m"))


def test_an_unclear_encoding_is_asked_for(read_text):
    content = ("kind;what\n" + "a;très bien\nb;bien\n" * 20).encode("cp1252")
    with pytest.raises(InputError, match=r"may be Windows-1252 or .*`encoding`"):
        read_text(content)
    assert read_text(content, encoding="cp1252").source["what"][0] == "très bien"


def test_a_stray_quote_in_the_header_takes_no_rows_unsaid(read_text):
    own = lines(40)
    own[0], own[9] = 'id,kind,"n', '8,tea,5"'
    with pytest.raises(InputError, match="lines 1 and 10"):
        read_text("\n".join(own))


def test_json_is_read_under_the_name_of_a_table(read_text):
    assert rows(read_text('{"a": "x", "b": 1}\n' * 2, "a.csv")) == [["a=x", "b=1"]] * 2
