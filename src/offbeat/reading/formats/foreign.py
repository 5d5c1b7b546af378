"""Formats that offbeat does not read. Each is named, with a way to get its data out."""

import re
from collections.abc import Collection

from offbeat.errors import InputError

_BY_PATH = "Give the path of the file itself, unpacked, and read it without Spark."
_BY_START = {
    rb"SQLite format 3\0": f"an SQLite database. {_BY_PATH}",
    rb"(?s).{8}DUCK.\0": f"a DuckDB database. {_BY_PATH}",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": "a Stata file. Export it as CSV, or give a frame "
    "from pandas.read_stata.",
    rb"\$FL[23]@": "an SPSS file. Export it as CSV, or give a frame from pandas.read_spss.",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": "a SAS file. Export it as CSV, or give a "
    "frame from pandas.read_sas.",
    rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]": "a file of R's. Save the data with write.csv.",
    rb"ARROW1\0\0": "an Arrow or Feather file. Give a frame from polars.read_ipc.",
    rb"\x89HDF\r\n|CDF[\x01\x02]|MATLAB \d\.\d MAT": "an HDF5, NetCDF or MATLAB file. Export a "
    "table as CSV.",
    rb"\x93NUMPY": "a NumPy file. Give the array from numpy.load.",
    rb"\x80[\x02-\x05][\x95c(\]}]": "a Python pickle. Give the frame from pandas.read_pickle.",
    rb"Obj\x01": "an Avro file. Give a frame from polars.read_avro.",
    rb"ORC[\0-\x08\x11]|ORC\n[\0-\x1f]": "an ORC file. Give a frame from pandas.read_orc.",
    rb"\0\x01\0\0Standard (Jet|ACE)": "an Access database. Export a table as CSV.",
    rb"(?s)[\x03\x30\x83].[\x01-\x0c][\x01-\x1f].{8}\0\0": "a dBase file. Save it as CSV from a "
    "spreadsheet.",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture. Give the table that it shows as a CSV file.",
    rb"%PDF-": "a PDF. Copy its table into a spreadsheet.",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar *\0": "an "
    "archive other than zip, gzip, bzip2 or xz. Unpack it first.",
}
_RESAVE = "Open it in a spreadsheet, and save it as .xlsx or CSV."
# Text that has no rows of cells, by how it starts. The first that fits names it.
_BY_TEXT = {
    r"(?s)<(\?xml|Workbook).*office:spreadsheet": f"a workbook in XML. {_RESAVE}",
    r"(?s)(<[?!][^>]*>\s*)*<log\b.*<trace\b": "an XES event log. Export it as CSV with a line for "
    "each event, or give a frame from pm4py.read_xes.",
    r"(?is)(?=<[?!a-z][^>]*>\s*[^\s,;|]|MIME-Version:).*<(html|table|tr)[\s>]": "an HTML page, as "
    f"some programs write for Excel. {_RESAVE} Or give a frame from pandas.read_html.",
    r"(?s)<\?xml|<!|<([A-Za-z][\w:.-]*)(\s[^<>]*)?(/>|>([^<]*</\1>)?\s*<.*(</|/>))"
    r"|OFXHEADER:": "XML. Convert its records to CSV, or give a frame from pandas.read_xml.",
    r"ID;P.*\n(P;P|[BCF];[XYP]\d|O;L)|TABLE\n0,1\n": f"a SYLK or DIF sheet. {_RESAVE}",
    r"\{\\rtf|(%.*\n)*\\(documentclass|begin\{)": "an RTF or LaTeX document. Copy its table into "
    "a spreadsheet.",
    r"(?i)((--.*|/\*.*|(SET|PRAGMA|BEGIN|USE|SELECT|DROP)\b.*;)?\n)*(CREATE (TABLE|DATABASE)|INSERT"
    r" INTO) \S+.*[(;]": "an SQL script. Load it into a database, and export a table as CSV.",
    r"(#.*\n)*(%YAML|(---\n)?([\w-]+:\n *)?- [\w-]+: .*\n +[\w-]+:)": "YAML. Convert it to JSON.",
    r"(\[.+\]\n([\w.-]+ ?=.*\n|\n)+){5}(?!(.*\n)*?[^=\n]*[,;\t])": "a TOML or INI file. Convert it "
    "to JSON.",
    r"@(prefix|base) ": "RDF. Export the result of a query as CSV.",
    r"BEGIN:(VCARD|VCALENDAR)\n": "a vCard or iCalendar file. Export it as CSV.",
    r"%%MatrixMarket": "a Matrix Market file. Give the matrix from scipy.io.mmread.",
}


def refuse_other_formats(content: bytes) -> None:
    for start, what in _BY_START.items():
        if re.match(start, content[:300]):
            raise InputError(f"It is {what}")


def refuse_documents(members: Collection[str]) -> None:
    """Some documents are zip files."""
    if not {"word/document.xml", "ppt/presentation.xml"}.isdisjoint(members):
        raise InputError("It is a Word or PowerPoint file. Copy its table into a spreadsheet.")
    if "Index/Document.iwa" in members:
        raise InputError("It is a file of Apple's Numbers or Pages. Export it as CSV.")


def refuse_markup(start: str) -> None:
    for pattern, what in _BY_TEXT.items():
        if re.match(pattern, start.lstrip()):
            raise InputError(f"It is {what}")
