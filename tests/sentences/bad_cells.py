"""The forms of words for bad cells. Each is held to the rows that its finding gives."""

import re
from collections import Counter
from statistics import median, median_low

from tests.naive import bad_cells as naive
from tests.sentences.auditing import Auditor, agree, counts, read

FORMS = "format", "spelling", "range"
AUDITOR = Auditor()
form = AUDITOR.form
IN_ROWS = r"in #n of #tested rows"
DAY = r"\d{4}-\d\d-\d\d"
WAY = r"'([^']*)' \((?:([\d,]+) rows, from )?row (\d+)\)"


def amounts(rows, said):
    """Give the column's known numbers or dates by place, but for the placeholders it skips."""
    finding = said["finding"]
    return naive.sizes({**finding, "columns": [finding["column"]], "relation": "infinite"}, rows)


def in_rows(rows, said, x, n, tested):
    good, bad = naive.judged(said["finding"], rows)
    assert (x, len(said["likely"])) == (said["finding"]["column"], len(bad))
    counts((n, bad), (tested, good | bad))
    said["good"], said["bad"] = good, bad


@form(
    r"(?P<x>\w+) (?:holds text that is not a number|cannot be read as a date or time"
    r"|has garbled characters|has its date written in another style|does not have its usual form"
    r"|(?P<made>is a date)"
    rf"|lacks its usual unit, (?P<unit>\w+),|(?P<has>has a unit)) {IN_ROWS}"
    r"(?(made), as when a spreadsheet takes a code for one)(?(has), and none in the rest)\."
)
def miswritten(rows, said, x, n, tested, made=None, unit=None, has=None):
    in_rows(rows, said, x, n, tested)
    if unit or has:
        units = Counter(row[x].partition(" ")[2] for row in rows if row[x])
        assert units.most_common(1)[0][0] == (unit or "")


@form(
    r"Row #row (?:has|and #more more have) (?P<x>\w+) '(?P<text>[^']*)'"
    r"(?:, probably for '(?P<likely>[^']*)'|, where most are like '(?P<usual>[^']*)')?\."
)
def quoted_cell(rows, said, row, x, text, more=None, likely=None, usual=None):
    first, *others = (i for i, cells in enumerate(rows) if cells[x] == text)
    counts((row, first + 1), (more, others))
    assert first in said["bad"]
    assert (text, likely) in said["likely"]
    if usual:
        cells = [row[x] for row in rows]
        shapes = Counter(re.sub(r"\d", "9", cell) for cell in cells)
        assert usual in cells
        assert 2 * shapes[re.sub(r"\d", "9", usual)] > len(rows)


@form(rf"(?P<x>\w+) is spelt inconsistently {IN_ROWS}\.")
def inconsistent(rows, said, x, n, tested):
    cells, wrong = [row[x] for row in rows if row[x] is not None], dict(said["likely"])
    counts((n, [cell for cell in cells if cell in wrong]), (n, said["likely"]), (tested, cells))


@form(
    rf"The (?P<x>\w+) '(?P<right>[^']*)' is also written (?P<ways>(?:(?:, | and )?{WAY})+)"
    r"(?: and in #more more ways?)?\."
)
def spellings(rows, said, x, right, ways, more=None):
    cells, told = [row[x] for row in rows], re.findall(WAY, ways)
    others = {text for text, likely in said["likely"] if likely == right}
    for text, n, row in told:
        assert text in others
        counts((n or "1", cells.count(text)), (row, cells.index(text) + 1))
    counts((more, len(others) - len(told)))
    assert cells.count(right) > max(map(cells.count, others))


@form(
    r"(?P<x>\w+) is (?:(?P<sign>negative|positive)|(?P<infinite>infinite)|outside #low to #high"
    r"|far above the scale of other rows(?: with the same (?P<peers>\w+))?"
    rf"|far outside its other dates) {IN_ROWS}\."
)
def out_of_range(rows, said, x, n, tested, sign=None, low=None, high=None, **others):
    in_rows(rows, said, x, n, tested)
    values = amounts(rows, said)
    if sign:
        way = 1 if sign == "positive" else -1
        counts((n, sum(way * one > 0 for one in values.values())))
    if low:
        counts((n, sum(not read(low) <= one <= read(high) for one in values.values())))
    if "infinite" in others:
        counts((n, sum(abs(one) == float("inf") for one in values.values())))
    assert others.get("peers", x) == said["finding"]["columns"][0]


@form(
    rf"Row #row has (?P<x>\w+) (?:(?P<day>{DAY})|(?P<infinity>(?:minus )?infinity)|#own)"
    r"(?:, where the median(?: for (?P<peers>\w+) '(?P<group>[^']*)')? is #usual"
    rf"|, where nearly all are from (?P<first>{DAY}) to (?P<last>{DAY}))?"
    rf"(?:; it may stand for (?P<likely>{DAY}|-?[\d,.]*\d))?\."
)
def extreme(rows, said, row, x, day=None, infinity=None, own=None, likely=None, **beside):
    place, values = int(row) - 1, amounts(rows, said)
    assert place in said["bad"]
    if own:
        agree(own, values[place])
    else:
        assert (day or infinity.replace("minus ", "-")).startswith(str(rows[place][x]))
    assert (rows[place][x], likely and likely.replace(",", "")) in said["likely"]
    if peers := beside.get("peers"):
        assert rows[place][peers] == beside["group"]
        values = {i: one for i, one in values.items() if rows[i][peers] == beside["group"]}
    if "usual" in beside:  # of an even number, the lower of the middle two is a median as well
        middles = [middle(values.values()) for middle in (median, median_low)]
        agree(beside["usual"], min(middles, key=lambda one: abs(one - read(beside["usual"]))))
    if "first" in beside:
        first, last = (naive.amount(beside[end]) for end in ("first", "last"))
        assert {first, last} <= set(values.values())
        assert sum(first <= one <= last for one in values.values()) >= 0.97 * len(values)


@form(
    r"(?P<x>\w+) piles up just (?:(?P<under>under)|(?P<over>over)) #at: #n rows are between "
    r"#low and #high, against #beyond as far (?(under)over|under) it\."
)
def heap(rows, said, x, at, n, low, high, beyond, under=None, over=None):
    values, width = amounts(rows, said).values(), read(high) - read(low)
    below, above = (sum(0 < way * (one - read(at)) < width for one in values) for way in (-1, 1))
    assert at == (high if under else low)
    counts((n, below if under else above), (beyond, above if under else below), (n, said["likely"]))


@form(r"(?P<x>\w+) is exactly #at in #n rows and higher in just #beyond, so that may be a limit\.")
def cap(rows, said, x, at, n, beyond):
    values = list(amounts(rows, said).values())
    counts((n, values.count(read(at))), (beyond, sum(one > read(at) for one in values)))


@form(r"This leaves out #n rows? where (?P<x>\w+) is #code, of which #m would break it\.")
def skipped(rows, said, n, x, code, m):
    places = {i for i, row in enumerate(rows) if row[x] and float(row[x]) == read(code)}
    _, bad = naive.judged({**said["finding"], "skipped": []}, rows)
    counts((n, places), (m, places & bad))


def audit(found, i, rows):
    one = found[i]
    likely = found.rows(i).select(one["column"], "likely_value").rows()
    text = " ".join([one["text"], *(f"{reason}." for reason in one["reasons"][1:])])
    AUDITOR.audit(text, rows, finding=one, likely=likely)
    if one["reasons"]:
        assert one["row"] == int(re.search(r"[Rr]ow (\d+)", one["reasons"][0])[1])
