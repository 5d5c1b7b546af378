"""Judge cells one at a time, from a finding's saved fields. Rows are dicts of cells.

It knows just the ways of writing that the tests use.
"""

import re
from datetime import UTC, date, datetime
from statistics import median, median_low

EMPTY = (None, "", "NA", "NULL")
FEWEST_PEERS = 5
DATE_STYLES = {"%Y-%m-%d": "Y-9-9", "%d/%m/%Y": "9/9/Y", "%d %B %Y": "9 a Y"}


def parsed(text, *layouts):
    """Give the date and the layout that reads it, or None."""
    for layout in layouts:
        try:
            return datetime.strptime(text, layout).replace(tzinfo=UTC), layout
        except ValueError:
            continue
    return None


def is_garbled(text):
    try:
        return text.encode("cp1252").decode() != text
    except UnicodeError:
        return "\ufffd" in text


def is_miswritten(text, relation, usual):
    number, written = re.fullmatch(r"-?\d+(?:\.\d+)?(?: (\w+))?", text), parsed(text, *DATE_STYLES)
    match relation:
        case "number":
            return not number
        case "unit":
            return bool(number) and (number[1] or "") not in usual
        case "date":
            return not written
        case "date style":
            return bool(written) and DATE_STYLES[written[1]] not in usual
        case "shape":
            return not any(re.fullmatch(one.replace(r"\p{Lu}", "[A-Z]"), text) for one in usual)
        case "made a date":
            return bool(written or parsed(f"{text}-2000", "%d-%b-%Y"))
    assert relation == "encoding"
    return is_garbled(text)


def amount(cell):
    """Dates count in seconds."""
    if isinstance(cell, date) or (isinstance(cell, str) and parsed(cell, "%Y-%m-%d")):
        return parsed(str(cell), "%Y-%m-%d")[0].timestamp()
    return float(cell)


def sizes(finding, rows):
    """Give, by place, what a range's limits apply to: a value, or that against its median."""
    *peers, name = finding["columns"]
    values = {i: amount(row[name]) for i, row in enumerate(rows) if row[name] not in EMPTY}
    skipped = [one["value"] for one in finding["skipped"]]
    if finding["relation"] != "infinite":  # every other search takes those for unknown
        skipped += [float("inf"), float("-inf")]
    values = {i: value for i, value in values.items() if value not in skipped}
    if finding["relation"] == "scale":  # only a positive number has one
        values = {i: value for i, value in values.items() if value > 0}
    if finding["relation"] == "far":
        middle = median_low(values.values())
        return {i: value - middle for i, value in values.items()}
    if not peers:
        return values
    found = {}
    for group in {row[peers[0]] for row in rows} - {None}:
        own = {i: value for i, value in values.items() if rows[i][peers[0]] == group}
        if len(own) >= FEWEST_PEERS:
            usual = median(own.values())
            found |= {i: value / usual for i, value in own.items()}
    return found


def is_out(value, relation, limits):
    low, high = sorted(limits)
    if relation == "heap":
        return low < value < high
    return value == high if relation == "cap" else not low <= value <= high


def judged(finding, rows):
    """Give the places of the good cells, and of the bad. Unknown ones are neither."""
    relation, name = finding["relation"], finding["column"]
    if finding["form"] == "range":
        cells = sizes(finding, rows)
        bad = {i for i, value in cells.items() if is_out(value, relation, finding["limits"])}
    else:
        cells = {i: row[name] for i, row in enumerate(rows) if row[name] not in EMPTY}
        bad = {i for i, text in cells.items() if is_miswritten(text, relation, finding["usual"])}
    return cells.keys() - bad, bad


def osa_distance(a, b):
    """Count the letters added, dropped or changed, and the neighbours swapped, by the textbook."""
    d = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            changed = d[i - 1][j - 1] + (a[i - 1] != b[j - 1])
            d[i][j] = min(d[i - 1][j] + 1, d[i][j - 1] + 1, changed)
            if i > 1 and j > 1 and (a[i - 1], a[i - 2]) == (b[j - 2], b[j - 1]):
                d[i][j] = min(d[i][j], d[i - 2][j - 2] + 1)
    return d[-1][-1]
