"""Formats that offbeat does not read. Each is named, with a way to get its data out."""

import re

from offbeat.errors import InputError

_BY_START = {
    rb"SQLite format 3\0": "an SQLite database. Export a table as CSV, or give a frame from "
    "pandas.read_sql.",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": "a Stata file. Export it as CSV, or give a frame "
    "from pandas.read_stata.",
    rb"\$FL[23]@": "an SPSS file. Export it as CSV, or give a frame from pandas.read_spss.",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": "a SAS file. Export it as CSV, or give a "
    "frame from pandas.read_sas.",
    rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]": "a file of R's. Save the data with write.csv.",
    rb"ARROW1\0\0": "an Arrow or Feather file. Give a frame from polars.read_ipc.",
    rb"%PDF-": "a PDF. Copy its table into a spreadsheet.",
    rb"BZh\d1AY|\xfd7zXZ\0|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar *\0": "an "
    "archive other than zip or gzip. Unpack it first.",
}
_CLOCK = r"(\d\d:\d\d:\d\d|\d{6} \d{6})"
_LOG_LINE = re.compile(
    rf"\S+ \S+ \S+ \[\d\d/\w+/\d{{4}}:{_CLOCK}"  # a web server's
    rf"|(<\d+>)?[A-Z][a-z]{{2}} +\d\d? {_CLOCK} \S+ \S+.*?: "  # syslog
    # a program's: a time and then a level, with spaces and no other separator between them
    rf"|[^,;\t|]{{0,40}}?{_CLOCK}([.,]\d+)?[^,;\t|]{{0,40}}?[ \[]"
    r"(?i:trace|debug|info|notice|warn|warning|error|fatal|critical)[\]: ]"
)
_LINES = 50  # that are looked at


def refuse_other_formats(content: bytes) -> None:
    for start, what in _BY_START.items():
        if re.match(start, content[:300]):
            raise InputError(f"It is {what}")


def refuse_raw_log(start: str) -> None:
    lines = [line[:300] for line in start.splitlines()[:_LINES] if line.strip()]
    has_header = not any(map(str.isdigit, "".join(lines[:1])))
    if not has_header and 2 * sum(_LOG_LINE.match(line) is not None for line in lines) > len(lines):
        raise InputError(
            "It is a raw log, whose lines are messages and have no columns. Parse it into a CSV "
            "file first, with a column for each field, such as the time, the session and the event."
        )
