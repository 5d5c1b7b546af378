"""Every figure in an outlier's sentence, recounted from synthetic source rows.

The English is parsed as a reader would take it, with the meanings that docs/outliers.md gives. A
sentence that no form matches fails, and so does a form, or a named part of one, that is never met.
"""

import csv
import math
import random
import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from operator import eq, ge, gt, le, lt

import pytest

from offbeat import find_outliers
from tests.sentences.auditing import NUMBER, about

N = r"\d[\d,]*"
TIMES = rf"(?:once|twice|{N} times)"
SPAN = r"[\d,.]+(?: (?:second|minute|hour|day)s?)?"
YOUNG = r"(?P<young> \(its account has little history\))?"
UNITS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400}
BOUNDS = {
    "over": gt,
    "after": gt,
    "at least": ge,
    "at most": le,
    "up to": le,
    "under": lt,
    "before": lt,
}
START = datetime(2024, 1, 1)
METHODS = ["auto", "statistical", "distance", "density", "categorical", "contextual"]
SEEDS = (0, 1)


@dataclass(frozen=True)
class Case:
    """A flagged record, all that were judged, and those that they were judged against."""

    record: object
    records: list
    baseline: list | None
    by: str | None = None

    @property
    def reference(self):
        return self.records if self.baseline is None else self.baseline

    def check_noun(self, noun):
        assert ("baseline" in noun) == (self.baseline is not None)


class Reader:
    """Forms of sentence, each with the function that recounts it."""

    def __init__(self, **forms):
        self.forms = {name: (re.compile(form), check) for name, (form, check) in forms.items()}
        self.met = set()

    def read(self, text, *context):
        for name, (form, check) in self.forms.items():
            if said := form.fullmatch(text):
                self.met |= {(name, part) for part, words in said.groupdict().items() if words}
                try:
                    return check(said, *context)
                except AssertionError as error:
                    raise AssertionError(f"{text}\n{error}") from error
        raise AssertionError(f"No form matches: {text}")

    def check_all_met(self, *but):
        """`but` names the parts that another test meets, or a form that is only met in part."""
        parts = {(name, part) for name, (form, _) in self.forms.items() for part in form.groupindex}
        unmet = sorted(one for one in parts - self.met if not set(one) & set(but))
        assert not unmet, str(unmet)
        assert {name for name, _ in self.met} == set(self.forms)


def number(text):
    words = {"once": "1", "twice": "2", "none": "0", "no other": "1"}
    return float(
        words.get(text, text).removeprefix("only ").removesuffix(" times").replace(",", "")
    )


def like(cell, text):
    """Read a text as a value of the same type as a cell."""
    if isinstance(cell, datetime):
        return datetime.fromisoformat(text)
    return text.strip("'") if isinstance(cell, str) else number(text)


def cell_of(row, subject):
    if subject in row:
        return row[subject]
    _, part, _, column = subject.split()
    return row[column] and row[column].strftime({"weekday": "%A", "hour": "%H"}[part])


def known(rows, subject):
    return [cell for row in rows if (cell := cell_of(row, subject)) is not None]


def middle(cells, percent):
    skipped = min(math.ceil(percent * len(cells) / 100), len(cells) // 5)
    return sorted(cells)[skipped], sorted(cells)[-1 - skipped]


def total(rows):
    return pytest.approx(sum(known(rows, "amount")), abs=1e-6)


def meeting(rows, condition):
    if condition.startswith("a known "):
        return [row for row in rows if row[condition.removeprefix("a known ")] is not None]
    column = max((name for name in rows[0] if condition.startswith(f"{name} ")), key=len)
    rows = [row for row in rows if row[column] is not None]
    holds = rows and as_filter(condition[len(column) + 1 :], rows[0][column])
    return [row for row in rows if holds(row[column])]


def as_filter(phrase, example):
    """Read `'north'`, `50` or `over 30 and at most 40`."""
    tests = []
    for word, text in re.findall(rf"({'|'.join(BOUNDS)}) (.+?)(?: and |$)", phrase):
        end = like(example, text)
        if word in ("after", "up to") and ":" not in text:  # a bare date is the whole of its day
            end += timedelta(1, -1)
        tests.append((BOUNDS[word], end))
    tests = tests or [(eq, like(example, phrase))]
    (first, a), (last, b) = tests[0], tests[-1]
    return lambda cell: first(cell, a) and last(cell, b)


def peers_of(said, case):
    """Filter the rows as `the 59 rows with card 'C7' on other days` says."""
    rows, record = case.reference, case.record
    if not said["noun"]:  # peers that go unsaid are all the rows in which the value is known
        case.check_noun("rows")
        return meeting(rows, f"a known {said['subject']}")
    case.check_noun(said["noun"])
    for one in re.split(r" and (?!at most|under|up to|before)", said["conditions"] or ""):
        if one and one != "a known time of day":
            assert meeting([record], one) or case.baseline is not None
            rows = meeting(rows, one)
    if "other" in said["noun"]:
        rows = [row for row in rows if row is not record]
    if said["days"]:
        rows = [row for row in rows if row["at"] and row["at"].date() != record["at"].date()]
    return rows


def check_young(said, case, column):
    """Under five of the account's rows could have been the peers."""
    if said["young"]:
        rows = [row for row in case.reference if same_account(row, case) and row is not case.record]
        day = isinstance(at := case.record.get("at"), datetime) and at.date()
        rows = [row for row in rows if not day or (row["at"] and row["at"].date() != day)]
        assert len(known(rows, column)) < 5


def same_account(row, case):
    return row[case.by] is not None and row[case.by] == case.record[case.by]


# A value among its peers

PEERS = (
    rf"among (?:all|the) (?P<size>{N}) (?P<noun>(?:other |baseline )?(?:row|basket|sequence)s?)"
    r"(?: with (?P<conditions>.+?))?(?P<days> on other days)?"
)
VALUE = (
    rf"(?P<whole>it is odd as a whole, with this most to blame: )?(?P<subject>[\w ]+?) is "
    rf"(?P<value>[^;]+)(?:; {PEERS}|(?P<everyone>, where)) it is "
    rf"(?:most often (?P<top>\w+) \((?P<n_top>{N})\)|usually (?:"
    rf"(?P<named>[\w ,]+) \((?P<n_named>{N})\)|(?P<low>[-\d][-\d.,: ]*?)(?: to "
    rf"(?P<high>[-\d.,: ]+?))?))"
    rf"(?:, and (?P=value) only (?P<times>{TIMES})|(?P<never>, and never (?P=value))"
    rf"|, but (?P<gap>.+) only (?P<n_gap>{TIMES})|, but never (?P<empty>.+?))?{YOUNG}"
)


def check_value(said, case):
    subject = said["subject"]
    value, rows = cell_of(case.record, subject), peers_of(said, case)
    cells = known(rows, subject)
    assert value == like(value, said["value"])
    assert len(cells) == len(rows)
    assert said["everyone"] or len(rows) == number(said["size"])
    counts = Counter(cells)
    if names := said["named"] or said["top"]:
        held = [counts[name] for name in re.split(", | or ", names)]
        assert held == [n for _, n in counts.most_common(len(held))]
        assert sum(held) == number(said["n_named"] or said["n_top"])
        assert (2 * sum(held) >= len(cells)) == bool(said["named"])
    else:
        ends = like(value, said["low"]), like(value, said["high"] or said["low"])
        wide, narrow = middle(cells, 5), middle(cells, 15)
        is_fringe = wide[0] <= value <= wide[1] and not narrow[0] <= value <= narrow[1]
        low, high = narrow if is_fringe else wide
        if ends != (low, high):
            about(said["low"], low)
            about(said["high"], high)
        assert (ends[0] <= value <= ends[1]) == (low <= value <= high)
        assert sum(low <= cell <= high for cell in cells) >= 0.6 * len(cells)
    if said["times"] or said["never"]:
        assert counts[value] == number(said["times"] or "0")
        assert 2 * counts[value] <= max(counts.values())  # "only" is of something rare
    if gap := said["gap"] or said["empty"]:
        assert as_filter(gap, value)(value)
        assert sum(map(as_filter(gap, value), cells)) == number(said["n_gap"] or "0")
    check_young(said, case, subject)
    side = isinstance(value, str) or (value > middle(cells, 50)[0]) - (value < middle(cells, 50)[1])
    return {"subject": subject, "side": side}


# What follows the reasons

SUMMARY = re.compile(
    rf" Another (?:(?P<size>{N}) \w+s stand|\w+ stands) out for (?P<cause>[^.]+)\."
    r"(?: Counting this one, (?:they fall on (?P<day>[\d-]+)|"
    r"they run from (?P<first>[\d-]+) to (?P<last>[\d-]+))?"
    rf"(?:(?: and )?their amount comes to (?P<total>{NUMBER}))?\.)?"
)


def check_findings(source, records, baseline, reasons, causes=None, *, new=None, **options):
    """Read every reason of every flagged record, and every sentence of the list."""
    options |= {} if baseline is None else {"baseline": new(baseline)}
    every = find_outliers(source, all=True, top=len(records), **options)
    flagged = {one["row"] for one in every if one["flagged"]}
    found = find_outliers(source, top=len(records), **options)
    batches = {}

    def read(finding):
        case = Case(records[finding["row"] - 1], records, baseline, options.get("by"))
        start = re.match(rf"\w+ {finding['row']}(?: \(.+?\))?: ", finding["text"])[0]
        start += ". Also, ".join(finding["reasons"][:2]) + "."
        assert finding["text"].startswith(start)
        if "also_by" in options and f"with {options['also_by']} '" in " ".join(finding["reasons"]):
            case = replace(case, by=options["also_by"])
        told = [batches.get(one) or reasons.read(one, case) or {} for one in finding["reasons"]]
        for reason, one in zip(finding["reasons"], told, strict=True):
            if "batch" in one:  # all its rows have this reason, so it is counted once
                batches[reason] = one
                assert any(row is case.record for row in one["batch"])
        return case, told, finding["text"].removeprefix(start)

    for finding in every:
        assert not finding["flagged"] or not read(finding)[2]
    assert flagged <= {row for finding in found for row in finding["rows"]}
    for place, finding in enumerate(found):
        case, told, rest = read(finding)
        rows = [records[row - 1] for row in finding["rows"]]
        assert finding["row"] == finding["rows"][0]
        assert len(set(finding["rows"])) == len(rows) == finding["stands_for"]
        if is_table := isinstance(case.record, dict) and "amount" in case.record:
            assert len(found.rows(place)) == len(rows)
            assert (finding["amount"] or 0) == total(rows)
        if batch := next((one["batch"] for one in told if "batch" in one), None):
            assert not rest
            assert sorted(map(id, batch)) == sorted(map(id, rows))
        elif len(rows) == 1:
            assert not rest
        else:
            said = SUMMARY.fullmatch(rest)
            assert said, rest
            assert number(said["size"] or "1") == len(rows) - 1
            assert set(finding["rows"]) <= flagged
            causes.read(said["cause"], case, rows, told[0])
            if is_table:
                days = sorted(f"{at:%F}" for at in known(rows, "at") if isinstance(at, datetime))
                ends = [said["first"] or said["day"], said["last"] or said["day"]]
                assert ends == (days[:1] + days[-1:] or [None, None]), rest
                about(said["total"] or "0", sum(known(rows, "amount")))


def check_one_value(said, case, rows, told):
    assert said["subject"] == told["subject"]
    cells = {cell_of(row, said["subject"]) for row in rows}
    assert len(cells) == 1 or said["new"]
    assert not said["new"] or cells.isdisjoint(known(case.baseline, said["subject"]))


def check_tail(said, case, rows, told):
    assert said["subject"] == told["subject"]
    if not said["unusual"]:
        side = 1 if said["high"] or said["late"] else -1
        assert side == told["side"]
        centre = statistics.median_low(known(case.reference, said["subject"]))
        assert said["peers"] or {c > centre for c in known(rows, said["subject"])} == {side > 0}


def check_rule(said, case, rows, told):
    assert told["subject"] in re.split(", | and ", said["columns"])
    assert all(abs(row["net"] + row["tax"] - row["gross"]) > 1 for row in rows)


def check_placeholder(said, case, rows, told):
    assert said["column"] == told["subject"]
    assert {row[said["column"]] for row in rows} == {-999}


def table_causes():
    return Reader(
        value=(
            r"(?:that|(?P<new>a new)) value of (?P<subject>.+?)(?P<peers> among such peers)?",
            check_one_value,
        ),
        tail=(
            r"(?:(?P<high>high)|(?P<low>low)|(?P<late>late)|early|(?P<unusual>unusual)) "
            r"values of (?P<subject>.+?)(?P<peers> among their peers)?",
            check_tail,
        ),
        rule=(r"breaking one rule about (?P<columns>.+)", check_rule),
        placeholder=(r"a placeholder in (?P<column>\w+)", check_placeholder),
    )


@pytest.fixture
def saved(tmp_path):
    """Write rows as a CSV file."""

    def save(rows):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        return path

    return save


def with_blanks(rng, rows, **shares):
    return [
        row | {name: None for name, share in shares.items() if rng.random() < share} for row in rows
    ]


def check_table(saved, rows, baseline, *readers, weighted=False, **options):
    def weighed(some):
        return [
            row | {"n": 1 + 2 * (i % 11 == 0)} if weighted else row for i, row in enumerate(some)
        ]

    def expanded(some):
        return some and [dict(row) for row in weighed(some) for _ in range(row.get("n", 1))]

    options |= {"weight": "n"} if weighted else {}
    options |= {"layout": "table", "new": lambda _: saved(weighed(baseline))}
    check_findings(saved(weighed(rows)), expanded(rows), expanded(baseline), *readers, **options)


def staff(rng, n=1_200):
    rows = []
    for _ in range(n):
        role = rng.choice(["clerk", "clerk", "driver", "intern"])
        at = START + timedelta(
            7 * rng.randrange(50) + rng.randrange(5), rng.randrange(30_000, 60_000)
        )
        rows.append(
            {
                "at": at,
                "role": role,
                "age": round(rng.gauss(21, 1.5) if role == "intern" else rng.gauss(45, 6)),
                "licence": "yes" if role == "driver" or rng.random() < 0.3 else "no",
                "site": rng.choice("ABCDEFGH"),
                "band": rng.choice([1, 3]),
                "meter": round((at - START).days + rng.gauss(500, 2), 1),
                "amount": round(rng.gauss(20, 30), 2),
            }
        )
    return with_blanks(rng, rows, at=0.02, age=0.05, licence=0.03, amount=0.05, role=0.02)


def odd_staff(rng):
    changes = [
        *({"amount": -900.5 - 70 * i} for i in range(7)),
        *({"role": "intern", "age": 50 + 2 * i} for i in range(3)),
        *({"at": datetime(2034 + i, 3, 3, 12), "meter": None} for i in range(7)),
        *[{"role": "driver", "licence": "no", "age": 44}] * 2,
        {"site": "moon"},
        {"site": "mars"},
        {"at": datetime(2024, 1, 7, 12), "meter": 506.0},
        {"at": datetime(2024, 2, 1, 12), "meter": 800.0},
        {"amount": 700.25, "age": 450},
    ]
    return [row | change for row, change in zip(staff(rng), changes, strict=False)]


def ring(rng, n=600):
    """Points round a circle, with one in the middle."""
    angles = [rng.uniform(0, math.tau) for _ in range(n)]
    points = [(math.cos(a) + rng.gauss(0, 0.03), math.sin(a) + rng.gauss(0, 0.03)) for a in angles]
    return [{"x": round(x, 3), "y": round(y, 3)} for x, y in [*points, (0.0, 0.0)]]


def parity(rng, n=1_000):
    """Any three of four numbers fix the last. Some rows break that with ordinary values."""
    rows = [{name: round(rng.gauss(0, 10), 1) for name in "abcdefgh"} for _ in range(n)]
    rows = [row | {"z": round(sum(row.values()) + rng.gauss(0, 0.5), 1)} for row in rows]
    return [*rows, dict.fromkeys("abcdefgh", 3.0) | {"z": -10.0}]


def invoices(rng, n=2_000):
    rows = []
    for i in range(n):
        net = round(rng.uniform(100, 200 if i < 6 else 900), 2)
        tax = round(net * rng.uniform(0.15, 0.25), 2)
        gross = round(net + tax + (i < 6) * rng.uniform(400, 700), 2)
        size = -999 if 10 < i < 20 else round(rng.gauss(50, 5), 1)
        rows.append({"net": net, "tax": tax, "gross": gross, "size": size})
    return rows


def rooms():
    """Each team has its floor and its room, but for three people."""
    rows = [{"team": f"T{i % 4}", "floor": f"F{i % 4}", "room": f"R{i % 4}"} for i in range(1_600)]
    return [rows[i] | {"room": f"R{i + 1}"} for i in range(3)] + rows


def test_tables(saved):
    readers = Reader(value=(VALUE, check_value)), table_causes()
    for seed in SEEDS:
        rng = random.Random(seed)
        usual, odd = staff(rng), odd_staff(rng)
        later = [row | {"at": datetime(2025, 3, 3 + i, 12)} for i, row in enumerate(odd[:3])]
        for i, method in enumerate(METHODS):
            check_table(saved, odd + usual, None, *readers, method=method, weighted=(i + seed) % 2)
            new = odd + later + [odd[0] | {"band": 2, "amount": 20.0}]
            check_table(saved, new, usual, *readers, method=method, weighted=(i + seed + 1) % 2)
        check_table(saved, odd + usual, None, *readers, cuts={"age": [25, 40]})
        check_table(saved, ring(rng), None, *readers)
        apart = [{"x": rng.choice([-1, 1]) * rng.randint(40, 50)} for _ in range(200)]
        check_table(saved, [{"x": 0}, {"x": 45}], apart, *readers, method="distance")
        check_table(saved, invoices(rng), None, *readers)
        check_table(saved, parity(rng), None, *readers)
    check_table(saved, rooms(), None, *readers)
    for reader in readers:
        reader.check_all_met("days", "young")


# Accounts

ONE_OF = rf"it is one of (?P<size>{N}) rows with (?P<by>\w+) '(?P<account>\w+)'"
MOMENT = r"(?:at )?[\d,.-]+(?: [\d:]+)?"
WHEN = (
    rf"(?:(?:on|at) (?P<moment>{MOMENT})|(?:within (?P<length>{SPAN}), )?"
    rf"from (?P<first>{MOMENT}) to (?P<last>{MOMENT}))"
)
STRETCH = (
    rf"{ONE_OF} {WHEN}, whose amount comes to (?P<total>\S+)"
    r"(?: \((?P<gross>\S+) before refunds\))?; (?:"
    rf"on the account's (?P<n_days>{N}) (?:other|baseline) days? with rows, "
    r"the median number is (?P<a_day>\S+)"
    r"|the account has no (?:baseline )?row (?:(?P<no_day>on another day)|"
    rf"(?P<no_time>at another time))"
    rf"|among the account's (?P<n_own>{N}) (?:baseline )?rows(?P<timed> with a known time)? "
    rf"the median gap is (?:about )?(?P<gap>{SPAN})"
    rf"|among all (?P<n_all>{N}) (?:baseline )?rows(?P<listed> with a known account and time)? "
    rf"the median gap in an account is (?:about )?(?P<common_gap>{SPAN}){YOUNG}"
    rf"|the account's (?P<n_others>{N}) (?:other|baseline) rows?(?:, over (?P<during>{SPAN}),)? "
    r"comes? to (?P<spent>\S+))"
)
PAYMENTS = (
    rf"{ONE_OF}(?: and (?:the same (?P<same>\w+)|no known (?P<blank>\w+)))? {WHEN},"
    rf" whose amount is "
    r"(?:(?P<paid>\S+); it may be a repeated payment|(?P<least>\S+) to (?P<limit>\S+); "
    r"they come to (?P<total>\S+), as if split to stay under that limit)"
)
BUNCHING = (
    rf"{ONE_OF} and (?P<band>amount .+), just under what looks like a limit; that is (?P=size) of "
    rf"the account's (?P<n_own>{N}) rows, against (?P<n_such>{N}) of all "
    rf"(?P<n_all>{N}) (?P<noun>.+)"
)
PROMINENT = (
    rf"{ONE_OF}(?: and (?P<sort>.+))?; the (?P<n_accounts>{N}) accounts have (?P<n_such>{N}) "
    rf"(?P<noun>.+) between them, and nine in ten have (?:at most (?P<most>{N})|(?P<none>none))"
)
HOUR = (
    rf"the time of day is (?P<value>\S+); {PEERS} it is usually (?P<low>\S+) to (?P<high>[\d:]+)"
    rf"(?P<never>, and never within 2 hours of that)?{YOUNG}"
)


def seconds(at):
    return (at - START).total_seconds() if isinstance(at, datetime) else at


def measured(text):
    """Give a length, and its unit."""
    count, _, unit = text.partition(" ")
    unit = UNITS[unit.removesuffix("s")] if unit else 1e-3
    return number(count) * max(unit, 1), unit


def gaps(rows):
    return [b - a for a, b in pairwise(sorted(map(seconds, known(rows, "at"))))]


def account_rows(said, case):
    assert (said["by"], said["account"]) == (case.by, case.record[case.by])
    return [row for row in case.records if same_account(row, case)]


def in_time(said, case):
    rows = [row for row in account_rows(said, case) if row["at"] is not None]
    texts = (said[end] or said["moment"] for end in ("first", "last"))
    first, last = (like(rows[0]["at"], text.removeprefix("at ")) for text in texts)
    if said["length"]:
        length, unit = measured(said["length"])
        assert length - unit < seconds(last) - seconds(first) <= length + 1e-6
    return [row for row in rows if first <= row["at"] <= last]


def as_batch(said, case, rows):
    assert len(rows) == number(said["size"])
    return {"batch": rows}


def check_stretch(said, case):
    rows = in_time(said, case)
    assert number(said["total"]) == total(rows)
    sign = math.copysign(1, statistics.median(known(case.reference, "amount")))
    paid = [row for row in rows if sign * (row["amount"] or 0) >= 0]
    assert number(said["gross"] or said["total"]) == total(paid)
    own = [row for row in case.reference if same_account(row, case)]
    others = [row for row in own if not any(row is one for one in rows)]
    times = known(others, "at")
    assert not (said["no_day"] and times)
    assert not (said["no_time"] and others)
    assert not said["young"] or len(times) < 5
    if said["n_days"]:
        assert len(days := Counter(times)) == number(said["n_days"])
        assert statistics.median(days.values()) == number(said["a_day"])
    if said["gap"] or said["common_gap"]:
        peers = own if said["gap"] else case.reference
        if said["timed"] or said["listed"]:
            peers = [row for row in peers if None not in (row["at"], row[case.by])]
        assert len(peers) == number(said["n_own"] or said["n_all"])
        accounts = defaultdict(list)
        for row in peers:
            accounts[row[case.by]].append(row)
        length, unit = measured(said["gap"] or said["common_gap"])
        median = statistics.median(gap for some in accounts.values() for gap in gaps(some))
        assert abs(median - length) <= unit / 2
    if said["spent"]:
        assert (len(others), total(others)) == (number(said["n_others"]), number(said["spent"]))
    if said["during"]:
        length, unit = measured(said["during"])
        is_daily = all(seconds(at) % UNITS["day"] == 0 for at in known(case.records, "at"))
        assert length - unit < sum(gaps(others)) + is_daily * UNITS["day"] <= length + 1e-6
    return as_batch(said, case, rows)


def check_payments(said, case):
    rows = in_time(said, case)
    if column := said["same"] or said["blank"]:
        assert (case.record[column] is None) == bool(said["blank"])
        rows = [row for row in rows if row[column] == case.record[column]]
    low, high = sorted(number(said["paid"] or said[end]) for end in ("least", "limit"))
    rows = [row for row in rows if row["amount"] is not None and low <= row["amount"] <= high]
    if said["total"]:
        assert number(said["total"]) == total(rows)
        assert abs(number(said["total"])) > abs(number(said["limit"]))
    return as_batch(said, case, rows)


def check_bunching(said, case):
    own, every = account_rows(said, case), case.reference
    case.check_noun(said["noun"])
    assert (len(own), len(every)) == (number(said["n_own"]), number(said["n_all"]))
    assert len(meeting(every, said["band"])) == number(said["n_such"])
    return as_batch(said, case, meeting(own, said["band"]))


def check_prominent(said, case):
    def such(rows):
        return meeting(rows, said["sort"]) if said["sort"] else rows

    case.check_noun(said["noun"])
    accounts, counts = (
        set(known(case.reference, case.by)),
        Counter(known(such(case.reference), case.by)),
    )
    assert (len(accounts), counts.total()) == (number(said["n_accounts"]), number(said["n_such"]))
    most = number(said["most"] or said["none"])
    assert 10 * sum(counts[account] <= most for account in accounts) >= 9 * len(accounts)
    return as_batch(said, case, such(account_rows(said, case)))


def check_hour(said, case):
    at, rows, day = case.record["at"], peers_of(said, case), UNITS["day"]
    if "a known time of day" in (said["conditions"] or ""):
        rows = [row for row in rows if row["at"] and seconds(row["at"]) % day]
    assert (said["value"], number(said["size"])) == (f"{at:%H:%M}", len(rows))
    later = [(row["at"] - at).seconds for row in rows]
    ends = [f"{at + timedelta(0, end):%H:%M}" for end in middle(later, 5)]
    assert ends == [said["low"], said["high"]]
    assert not said["never"] or 7_200 < min(later) <= max(later) < day - 7_200
    check_young(said, case, "at")


def check_account(said, case, rows, told):
    assert len({row[said["by"]] for row in rows}) == 1


def purchases(rng, n=3_000):
    """Purchases by day, each card in its own town, with refunds and a limit of 1,000."""
    rows = []
    for _ in range(n):
        card, amount = rng.randrange(60), rng.lognormvariate(5.4, 0.8)
        amount = rng.uniform(961, 1_000) if amount > 1_000 else amount
        rows.append(
            {
                "card": f"C{card}",
                "at": START + timedelta(rng.randrange(360), rng.randrange(9 * 3_600, 18 * 3_600)),
                "merchant": f"M{rng.randrange(150)}",
                "town": f"T{card % 9}",
                "status": "failed" if card < 3 and rng.random() < 0.1 else "paid",
                "amount": round(amount * (-1 if rng.random() < 0.02 else 1), 2),
            }
        )
    rows[::97] = [row | {"at": row["at"].replace(hour=0, minute=0, second=0)} for row in rows[::97]]
    return with_blanks(rng, rows, card=0.01, at=0.01, merchant=0.02, town=0.02, amount=0.02)


def odd_purchases(rng):
    def some(card, day, amounts, minutes, **more):
        at = START + timedelta(day, hours=10)
        usual = {"card": f"C{card}", "at": at, "town": f"T{card % 9}", "status": "paid"}
        return [
            usual
            | {"merchant": f"M{rng.randrange(150)}", "amount": amount and round(amount, 2)}
            | {"at": at + timedelta(minutes=i * minutes)}
            | more
            for i, amount in enumerate(amounts)
        ]

    def amounts(n, low, high):
        return [rng.uniform(low, high) for _ in range(n)]

    night = START + timedelta(340, hours=3)
    return [
        *some(3, 400, [9_000, 12.5, 8_000, -700, 7_000, None, 6_500], 480),  # a spree
        *some(4, 400, amounts(9, 5_000, 6_000), 1_440),  # one that is longer than its window
        *some(5, 200, amounts(8, 20, 90), 1),  # a burst
        *some(6, 300, amounts(6, 20, 90), 0),
        *some(70, 100, amounts(9, 20, 90), 2),  # new cards
        *some(71, 120, amounts(3, 7_000, 9_000), 1_440),
        *some(72, 130, [90_000], 0, at=night, town="Oslo"),
        *some(7, 410, [811.37] * 3, 5 * 1_440, merchant="M5"),  # repeated
        *some(8, 420, [700, 650], 60, merchant="M6"),  # split
        *some(9, 420, [900, 850], 0, merchant=None),
        *some(10, 0, amounts(40, 965, 999), 9 * 1_440),  # bunched under the limit
        *some(11, 0, amounts(50, 20, 90), 7 * 1_440, status="failed"),
        *some(12, 340, [80], 0, at=night, town="Oslo"),
        *some(13, 500, [95_000], 0),
        *some(13, 502, [80], 0, town="Oslo"),
        *(
            row
            for card in range(20, 32)
            for row in some(card, 250, amounts(1, 400, 700), 0, merchant="M9")
        ),
    ]


def changed(rows, column, change):
    return [row | {column: row[column] and change(row[column])} for row in rows]


def test_accounts(saved):
    reasons = Reader(
        hour=(HOUR, check_hour),
        stretch=(STRETCH, check_stretch),
        payments=(PAYMENTS, check_payments),
        bunching=(BUNCHING, check_bunching),
        prominent=(PROMINENT, check_prominent),
        value=(VALUE, check_value),
    )
    causes = Reader(account=(r"that (?P<by>card|merchant)", check_account))

    def check(rows, baseline=None, **options):
        check_table(
            saved, rows, baseline, reasons, causes, **{"by": "card", "time": "at"} | options
        )

    for seed in SEEDS:
        rng = random.Random(seed)
        usual, odd = purchases(rng), odd_purchases(rng)
        check(odd + usual, also_by="merchant")
        check(odd, usual)
        check(odd + usual, weighted=True)
        odd, usual = (changed(one, "amount", lambda amount: -amount) for one in (odd, usual))
        check(changed(odd + usual, "at", lambda at: round(seconds(at) / 3_600, 2)))
        odd, usual = (
            changed(one, "at", lambda at: datetime(*at.timetuple()[:3])) for one in (odd, usual)
        )
        check(odd + usual, also_by="merchant")
        check(
            odd + [odd[0] | {"card": "C73", "amount": 20.0 + i} for i in range(12)],
            usual,
            weighted=True,
        )
        check(usual[:400] + [row | {"card": "C99"} for row in usual[400:800]])
    reasons.check_all_met("value")
    assert {("value", "days"), ("value", "young")} <= reasons.met
    causes.check_all_met()


# Baskets

NAMES = r"(?P<names>'.+?')" + rf"(?: and (?P<more>{N}) more)?"
BASKETS = rf"(?P<size>{N}) (?P<noun>(?:baseline )?baskets)"


def holding(baskets, item):
    return [basket for basket in baskets if item in basket]


def check_listed(said, case):
    every, items = case.reference, {item for basket in case.reference for item in basket}
    case.check_noun(said["noun"])
    assert number(said["size"]) == len(every)
    odd = set(case.record) - items
    if said["absent"]:
        odd = {item for item in items - set(case.record) if len(holding(every, item)) == len(every)}
    named = set(said["names"].replace("'", "").split(", "))
    assert named <= odd
    assert len(odd - named) == number(said["more"] or "0")


def check_rare(said, case):
    case.check_noun(said["noun"])
    assert number(said["size"]) == len(case.reference)
    counts = {item: len(holding(case.reference, item)) for item in case.record}
    named = {item: number(n) for item, n in re.findall(rf"(\w+) is in ({N}\b)", said["counts"])}
    assert named.items() <= counts.items()
    n_rare = len(named) + int(said["others"] or 0)
    assert n_rare == math.ceil(len(counts) / 2)
    assert sorted(counts.values())[n_rare - 1] == number(said["most"] or str(max(named.values())))
    assert bool(said["lone"]) == (len(counts) == 1)


def check_pair(said, case):
    case.check_noun(said["noun"])
    peers, is_present = holding(case.reference, said["given"]), said["state"] == "present"
    assert said["given"] in case.record
    assert (said["item"] in case.record) == is_present
    assert len(peers) == number(said["size"])
    alike = sum((said["item"] in basket) == is_present for basket in peers)
    assert alike == number(said["times"] or "0")
    if is_present:
        assert len(holding(case.reference, said["item"])) == number(said["held"])
        assert len(case.reference) == number(said["n_all"])
    return {"is_alike": lambda b: said["given"] in b and (said["item"] in b) == is_present}


def check_as_row(said, case):
    """Read a basket as a row, with a column for each item."""

    def row(basket):
        states = {item: "present" if item in basket else "absent" for item in items}
        return states | {"the number of items": len(basket)}

    items = {item for basket in case.reference for item in basket if item in said.string}
    rows = [row(basket) for basket in case.reference]
    told = check_value(said, Case(row(case.record), rows, case.baseline and rows))
    return told | {
        "is_alike": lambda b: row(b)[told["subject"]] == row(case.record)[told["subject"]]
    }


def check_baskets_alike(said, case, baskets, told):
    if said["size"] or said["rule"] or said["value"]:
        assert all(map(told["is_alike"], baskets))
    if said["new"] or said["rare"]:
        assert set.intersection(*map(set, baskets))
    if said["many"]:
        assert min(map(len, baskets)) > middle([len(one) for one in case.reference], 5)[1]
    if said["lacking"]:
        assert set.intersection(*map(set, case.reference)) - set().union(*baskets)
    assert said["subject"] in (None, told.get("subject"))


def shopping(rng, n=1_500):
    baskets = []
    for _ in range(n):
        basket = {*rng.sample([f"food{i}" for i in range(25)], rng.randint(2, 6))}
        basket |= rng.choice([{"tea"}, {"coffee"}]) | rng.choice([{"printer", "cable"}, set()])
        baskets.append(sorted(basket))
    return baskets


def test_baskets():
    reasons = Reader(
        listed=(
            rf"{NAMES} (?:is|are) (?:(?P<present>present, though in none of the)"
            rf"|(?P<absent>absent, though present in all)) {BASKETS}",
            check_listed,
        ),
        rare=(
            rf"(?:(?P<lone>its only item is)|half or more of its items are) rare: of"
            rf" all {BASKETS}, "
            rf"(?P<counts>\w+ is in {N}(?:, \w+ is in {N})*)"
            rf"(?:, and (?P<others>\d+) other items? in at most (?P<most>{N}))?",
            check_rare,
        ),
        pair=(
            rf"(?P<item>\w+) is (?P<state>\w+); among the {BASKETS} with (?P<given>\w+) it is "
            rf"(?:(?P=state) only (?P<times>{TIMES})|(?P<never>never (?P=state)))"
            rf"(?:, though it is in (?P<held>{N}) of all (?P<n_all>{N}))?",
            check_pair,
        ),
        value=(VALUE, check_as_row),
    )
    causes = Reader(
        any=(
            r"(?P<size>that number of items)|(?P<many>having many items)|(?P<new>that new item)"
            r"|(?P<rare>that rare item)|(?P<mostly>having mostly rare items)"
            r"|(?P<lacking>lacking that item)|(?P<rule>breaking that rule)"
            r"|(?:(?P<value>that value)|\w+ values) of (?P<subject>.+?)(?: among their peers)?",
            check_baskets_alike,
        )
    )
    foods = [f"food{i}" for i in range(25)]

    def check(baskets, baseline=None, **options):
        options |= {"layout": "baskets", "new": list}
        check_findings(baskets, baskets, baseline, reasons, causes, **options)

    for seed in SEEDS:
        rng = random.Random(seed)
        usual = shopping(rng)
        odd = [["tea", *foods], ["coffee", *foods], ["saffron"], ["saffron"]]
        odd += [["tea", "coffee", "food1"], ["tea", "coffee", "food2"], ["printer", "tea", "food3"]]
        odd += [[f"herb{i}" for i in range(9)]]
        many = [["tea", *foods[:n]] for n in range(19, 25)] + [[f"gem{i}"] for i in range(3)]
        for method in METHODS:
            check(odd + usual, method=method)
            check(odd + many, usual, method=method)
        check(many + usual)
        bagged = [[*basket, "bag"] for basket in usual]
        check(usual[:2] + [[*basket, "kiwi"] for basket in bagged[:2]], bagged)
    reasons.check_all_met("value")
    causes.check_all_met()


# Sequences. None is an unknown event.

SEQUENCES = rf"(?P<size>{N}) (?P<noun>(?:baseline )?sequences)"
FEW = rf"(?:(?P<few>only {N})|(?P<itself>no other)|(?P<none>none)) of the {SEQUENCES}"
SURE = r"(?P<sure> and no unknown event)?"


def sequences_with(said, case, *events):
    found = [one for one in case.reference if not events or set(events) & set(one)]
    return [one for one in found if None not in one] if said.groupdict().get("sure") else found


def check_few(said, case, peers, is_so):
    case.check_noun(said["noun"])
    assert is_so(case.record)
    assert len(peers) == number(said["size"])
    assert sum(map(is_so, peers)) == number(said["few"] or said["itself"] or said["none"])
    assert not said["itself"] or case.baseline is None
    return {"is_alike": is_so}


def check_event(said, case):
    assert case.record.index(said["event"]) + 1 == number(said["place"])
    return check_few(said, case, case.reference, lambda one: said["event"] in one)


def check_lack(said, case):
    assert said["event"] not in case.record
    assert len(case.reference) == number(said["size"])
    assert len(sequences_with(said, case, said["event"])) == number(said["have"] or said["size"])
    return {"is_alike": lambda one: said["event"] not in one}


def check_step(said, case):
    def following(sequence):
        whole = ["the start", *sequence, "the end"]
        ends = range(len(run), len(whole))
        return {whole[at] for at in ends if whole[at - len(run) : at] == run}

    run = (said["last"] or said["before"] or "").strip("“”").split(", ")
    assert said["given"] == (said["last"] or said["before"])
    if said["opening"] or not said["given"]:
        run = ["the start", *filter(None, run)]
    event = said["next"] or said["first"] or "the end"
    if said["place"]:
        assert ["the start", *case.record][: int(said["place"]) + 1][-len(run) - 1 :] == [
            *run,
            event,
        ]
    peers = [one for one in case.reference if following(one)]
    counts = Counter(event for one in peers for event in following(one) - {None})
    assert counts[said["usual"]] == max(counts.values())
    return check_few(said, case, peers, lambda one: event in following(one))


def check_count(said, case):
    event, peers = said["event"], sequences_with(said, case, said["event"])
    assert sum(one.count(event) == number(said["usual"]) for one in peers) == number(said["have"])
    return check_few(said, case, peers, lambda one: one.count(event) == number(said["times"]))


def check_order(said, case):
    def skips(one):
        return said["needed"] not in one[: one.index(said["event"])]

    assert case.record.index(said["event"]) + 1 == number(said["place"])
    return check_few(said, case, sequences_with(said, case, said["event"]), skips)


def check_balance(said, case):
    def is_kept(one):
        return one.count(event) == number(said["factor"] or "1") * sum(map(one.count, others))

    own = dict(re.findall(rf"(\w+) occurs ({TIMES})", said["own"]))
    event, *others = own
    assert [event, *others] == [said["event"], *said["others"].split(" and ")]
    assert all(case.record.count(name) == number(times) for name, times in own.items())
    peers = sequences_with(said, case, *own)
    assert (sum(map(is_kept, peers)), len(peers)) == (number(said["kept"]), number(said["size"]))
    assert not is_kept(case.record)
    return {"is_alike": lambda one: not is_kept(one)}


def check_size(said, case):
    def row(sequence):
        if not event:
            return {subject: len(sequence)}
        n = sequence.count(event)
        return {subject: round(100 * n / len(sequence), 1) if "percentage" in subject else n}

    subject, event = said["subject"], said["conditions"]
    assert subject in (
        "the number of events",
        f"the count of {event}",
        f"the percentage of {event}",
    )
    rows = [row(one) for one in case.reference if not event or event in one]
    bare = re.fullmatch(VALUE, said.string.replace(f" with {event}", ""))
    side = check_value(bare, Case(row(case.record), rows, case.baseline and rows))["side"]
    centre = statistics.median(known(rows, subject))
    return {"side": side, "is_alike": lambda one: side * (row(one)[subject] - centre) > 0}


def check_sequences_alike(said, case, sequences, told):
    assert all(map(told["is_alike"], sequences))
    assert not said["way"] or told["side"] == (1 if said["way"] == "high" else -1)


def process(rng):
    files = [event for _ in range(rng.randint(1, 3)) for event in ("open", "close")]
    sends = [one for _ in range(rng.randint(1, 4)) for one in ("send", rng.choice(["ok", "lost"]))]
    pings = ["ping"] * 2 * len(files[::2])
    browsing = rng.choices(["view", "search", "sort", "login"], k=rng.randint(8, 20))
    for event, at in (("print", 7), ("sign", 5), ("scan", 3), ("help", 1)):
        browsing.insert(at + rng.randrange(2), event)
    rng.shuffle(sends)
    paying = rng.choice([["card", "check", "charge"], ["cash", "check", "change"]])
    return ["login", "terms", "age", *browsing, *files, *pings, *sends, *paying, "ship", "logout"]


def odd_processes(rng, copies):
    def edited(old, new):
        return f" {' '.join(process(rng))} ".replace(f" {old} ", f" {new} ", 1).split()

    edits = [
        ("ship", "sudo ship"),
        ("ship logout", ""),
        ("login", "logout login"),
        ("login terms age", "login age terms"),
        ("terms age", ""),
        ("close", "close close"),
        ("age", "age view print view"),
        ("scan", "view"),
        ("sign", "view"),
        ("help", "help view help"),
        ("send", "send send"),
        ("ping", "ping ping"),
        ("age", "age terms age"),
        ("age", "age" + " view" * 90),
        ("age", "age" + " view search sort" * 40),
    ]
    odd = [edited(*edit) for edit in edits for _ in range(copies)]
    swapped = {"charge": "change", "change": "charge"}
    return [*odd, [swapped.get(event, event) for event in process(rng)], ["login", "logout"]]


def long_data(sequences):
    pairs = [(f"case{i}", event) for i, one in enumerate(sequences) for event in one]
    return {
        "case": [p[0] for p in pairs],
        "event": [p[1] for p in pairs],
        "step": [*range(len(pairs))],
    }


def test_sequences():
    reasons = Reader(
        event=(
            rf"it has (?P<event>\w+), at position (?P<place>{N}), which is in {FEW}",
            check_event,
        ),
        lack=(
            rf"it lacks (?P<event>\w+), which (?:(?P<have>{N}) of the|(?P<all>all))"
            rf" {SEQUENCES} have",
            check_lack,
        ),
        step=(
            rf"(?:it stops after (?P<last>.+?)|it starts with (?P<first>\w+)|after (?P<before>.+?) "
            rf"comes (?P<next>\w+), at position (?P<place>{N})), which happens in {FEW}"
            r"(?:(?P<opening> that start)? with (?P<given>.+))?; "
            r"most often (?P<usual>.+) comes (?:next|first)",
            check_step,
        ),
        count=(
            rf"(?P<event>\w+) occurs (?P<times>{TIMES}), which happens in {FEW} with it{SURE}; "
            rf"(?P<have>{N}) have it (?P<usual>{TIMES})",
            check_count,
        ),
        order=(
            rf"(?P<event>\w+) comes at position (?P<place>{N}) with no (?P<needed>\w+) before it, "
            rf"which happens in {FEW} with (?P=event){SURE}",
            check_order,
        ),
        balance=(
            rf"(?P<own>.+); (?P<kept>{N}) of the {SEQUENCES} with (?:either|any of"
            rf" these){SURE} have "
            rf"(?P<event>\w+) (?:(?P<factor>{TIMES}) )?as often as (?P<others>.+?)"
            rf"(?P<sum> together)?",
            check_balance,
        ),
        value=(VALUE, check_size),
    )
    causes = Reader(
        any=(
            r"(?P<has>having the same event)|(?P<lacks>lacking the same event)"
            r"|(?P<stops>stopping at the same event)|(?P<step>the same step)"
            r"|(?P<count>the same count)|(?P<order>the same missing step)"
            r"|(?P<balance>breaking the same balance)"
            r"|a (?P<way>high|low) (?:(?P<one>count of that event)|(?P<length>number of events))",
            check_sequences_alike,
        )
    )

    def check(sequences, baseline=None):
        options = {"basket": "case", "item": "event", "order": "step", "new": long_data}
        check_findings(long_data(sequences), sequences, baseline, reasons, causes, **options)

    for seed in SEEDS:
        rng = random.Random(seed)
        usual, odd = [process(rng) for _ in range(800)], odd_processes(rng, 1 + seed % 2)
        if seed % 2:
            for one in usual[::20]:
                one[rng.choice([0, 1, 5, -1])] = None
        check(odd + usual)
        check(odd, usual)
    shared = {"few", "itself", "none"}  # one phrase, in several forms
    reasons.check_all_met("value", *shared)
    assert shared <= {part for _, part in reasons.met}
    assert ("value", "conditions") in reasons.met
    causes.check_all_met()


# Alignments


def check_changes(said, case):
    def changes(sequence):
        """Give the letters that no other sequence has. Identical ones count as one."""
        is_counted = sequence in distinct and (sequence is not case.record or not case.baseline)
        return [
            f"{column.most_common(1)[0][0]}{at}{letter}"
            for at, (letter, column) in enumerate(zip(sequence, columns, strict=True), 1)
            if letter in "ACGT" and column[letter] == is_counted
        ]

    distinct = set(case.reference)
    columns = [Counter(filter("ACGT".__contains__, one)) for one in zip(*distinct, strict=True)]
    own, named = changes(case.record), said["changes"].split(", ")
    case.check_noun(said["noun"])
    assert (len(own), own[: len(named)]) == (number(said["count"]), named)
    assert len(own) - len(named) == number(said["more"] or "0")
    assert bool(said["copies"]) == (not case.baseline and case.records.count(case.record) > 1)
    assert len(case.reference) == number(said["size"])
    ends = middle([len(changes(one)) for one in case.reference], 5)
    assert ends == (number(said["low"]), number(said["high"] or said["low"]))
    return {"is_alike": case.record.__eq__}


def test_alignments_and_letters(tmp_path):
    reasons = Reader(
        changes=(
            rf"it has (?P<count>{N}) changes that no (?:other|(?P<old>baseline)) sequence has"
            rf"(?P<copies>, but for identical ones)?; among the {SEQUENCES} that number is usually "
            rf"(?P<low>{N})(?: to (?P<high>{N}))?\. They are (?P<changes>.+?)(?: and "
            rf"(?P<more>{N}) more)?",
            check_changes,
        ),
        value=(VALUE, check_size),
    )
    causes = Reader(any=(r"(?P<same>those changes)(?P<way>)", check_sequences_alike))

    def fasta(sequences):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.fasta"
        path.write_text("".join(f">s{i}\n{one}\n" for i, one in enumerate(sequences)))
        return path

    def mutant(n):
        letters = list(ancestor)
        for at in rng.sample(range(len(letters)), n + 2):
            letters[at] = rng.choice("ACGT".replace(letters[at], "")) if (n := n - 1) >= 0 else "N"
        return "".join(letters)

    for seed in SEEDS:
        rng = random.Random(seed)
        ancestor = "".join(rng.choices("ACGT", k=600))
        usual = [mutant(rng.randrange(4)) for _ in range(60)]
        odd = [mutant(25), *[mutant(45)] * 2]
        for sequences, baseline in ((odd + usual, None), (odd, usual)):
            check_findings(fasta(sequences), sequences, baseline, reasons, causes, new=fasta)
        reads = ["".join(rng.choices("ACGT", k=rng.randint(300, 400))) for _ in range(100)]
        reads.append("".join(rng.choices("ACGT", [4, 1, 1, 1], k=350)))
        check_findings(fasta(reads), reads, None, reasons)
    reasons.check_all_met("value")
    assert ("value", "conditions") in reasons.met
    causes.check_all_met("way")
