"""Synthetic tables and baskets, and the rows that the words of a sentence pick out of them."""

import random
import re
from datetime import date, timedelta

import polars as pl

from tests.sentences.auditing import read

_EDGES = {"over": float.__gt__, "at least": float.__ge__, "at most": float.__le__}
_EDGES["under"] = float.__lt__
_EDGE = rf"({'|'.join(_EDGES)}) (-?\d+(?:,\d{{3}})*(?:\.\d+)?)"


def claims(seed, n=1500):
    """Insurance claims with a pattern of every kind, many blanks, and refunds."""
    rng = random.Random(seed)

    def either(chance, a, b):
        return a if rng.random() < chance else b

    def claim():
        harm, channel = rng.choice(["mild", "grave"]), rng.choice(["web", "phone", "post", "desk"])
        care = either(0.85 if harm == "grave" else 0.15, "surgery", "pill")
        is_grave, is_cut, age = harm == "grave", care == "surgery", rng.randint(18, 90)
        plan = rng.choices(["gold", "basic", "trial", "staff"], [45, 45, 8, 2])[0]
        outcome = rng.choices(["paid", "refused", "lapsed", "fraud"], [5, 3, 2, 1])[0]
        unpaid = either(0.7 if seed % 3 else 1, "refused", "lapsed")
        if channel == "web":
            outcome = either(0.97, "paid", "fraud") if plan != "trial" else unpaid
        elif channel == "phone":
            outcome = either(0.95, "refused", "lapsed")
        days = round(10 + 12 * is_grave + rng.gauss(0, 4))
        cost = 40 + 200 * is_grave - 6 * (days - 12 * is_grave) - 30 * is_cut + rng.gauss(0, 70)
        paper = either(0.003 if channel == "web" else 0.5, "filed", "none")
        return {
            "harm": harm,
            "pain": round(rng.gauss(20 + 50 * is_grave, 10)),
            "care": care,
            "cured": either(0.75 - 0.55 * is_grave + 0.2 * is_cut, "yes", "no"),
            "channel": channel,
            "plan": plan,
            "desk": "inner" if plan == "staff" else rng.choice(["north", "south", "east"]),
            "paper": either(0.5 * (channel == "web"), None, paper),
            "outcome": outcome,
            "age": age,
            "retired": either(0.05 + 0.9 * (age - 18) / 72, "yes", "no"),
            "glasses": either(0.05 + 0.9 * (age - 18) / 72, "yes", "no"),
            "days": days,
            "cost": round(cost, 2),
            "day": date(2024, 1, 1) + timedelta(rng.randrange(120)),
            "n": rng.choice([0, 1, 1, 2, 3]),
        }

    rows = [claim() for _ in range(n)]
    rng.choice(rows).update(cost=9e6, n=1)
    for name in rng.sample([name for name in rows[0] if name != "n"], 7):
        chance = rng.choice([0.01, 0.1, 0.3])
        for row in rows:
            row[name] = either(chance, None, row[name])
    return rows


class Table:
    """Rows are dicts. With a weight, each stands for as many as its cell `n` says."""

    def __init__(self, rows, *, weighted=False):
        self.frame = pl.DataFrame(rows, infer_schema_length=None)
        self.options = {"weight": "n"} if weighted else {"ignore": "n"}
        self.rows = [row for row in rows for _ in range(row["n"] if weighted else 1)]
        self.all = set(range(len(self.rows)))
        subject = rf"(?:the (?:weekday|month) of )?(?:{'|'.join(self.frame.columns)})"
        state = rf"{_EDGE}(?: and {_EDGE})?|[-\w.]+"
        self._clause = re.compile(rf"(?P<subject>{subject}) is (?P<no>not )?(?P<state>{state})")
        self._rows_of, self._known_in = {}, {}  # by clause; by subject

    def cells(self, subject):
        part, _, name = subject.removeprefix("the ").rpartition(" of ")
        cells = [row[name] for row in self.rows]
        form = {"weekday": "%A", "month": "%B"}.get(part)
        return [cell and cell.strftime(form) for cell in cells] if form else cells

    def clauses(self, text):
        assert not re.sub(r"and|with|[, ]", "", self._clause.sub("", text)), f"unread: {text}"
        return [one[0] for one in self._clause.finditer(text)]

    def subject(self, clause):
        return self._clause.fullmatch(clause)["subject"]

    def where(self, text):
        return self.all.intersection(*map(self._meeting, self.clauses(text)))

    def _meeting(self, text):
        if text not in self._rows_of:
            subject, no, state = self._clause.fullmatch(text).group("subject", "no", "state")
            cells = self.cells(subject)
            meeting = {cell for cell in set(cells) if _is(cell, state, bool(no))}
            self._rows_of[text] = {i for i, cell in enumerate(cells) if cell in meeting}
        return self._rows_of[text]

    def known(self, text):
        """Give the rows in which the columns of these clauses are known."""
        valued = (one for one in self.clauses(text) if not one.endswith(" is unknown"))
        return self.all.intersection(*(self._known(self.subject(one)) for one in valued))

    def _known(self, subject):
        if subject not in self._known_in:
            cells = enumerate(self.cells(subject))
            self._known_in[subject] = {i for i, cell in cells if cell is not None}
        return self._known_in[subject]

    def total(self, rows, name):
        return sum(self.rows[i][name] or 0 for i in rows)


def _is(cell, state, denied):
    if state == "unknown" or cell is None:
        return (state == "unknown") and (cell is None) != denied
    if edges := re.findall(_EDGE, state):
        return all(_EDGES[word](float(cell), read(edge)) for word, edge in edges) != denied
    return (cell == (state if isinstance(cell, str) else float(state))) != denied


PRICES = {"tea": 3, "jam": 4, "bread": 2, "butter": 5, "spread": 4, "milk": 1, "soy": 2, "rice": 3}
PRICES |= {"salt": 1, "figs": 6, "oats": 2, "watch": 90, "strap": 20, "wine": 9, "cola": 2}


def till(seed, n=900, figs=0.2):
    """A line for each purchase or return. Some returns are on a receipt of their own."""
    rng, lines = random.Random(seed), []
    for receipt in range(n):
        hunger = rng.choice([0.08, 0.45])
        items = {one for one in ("tea", "jam", "rice", "salt", "oats") if rng.random() < hunger}
        items |= {rng.choice(["wine", "cola"]), *["figs"] * (rng.random() < figs)}
        if rng.random() < 0.5:
            is_vegan = rng.random() < 0.08
            has_butter = not is_vegan and rng.random() < 0.97
            items |= {"bread", "butter" if has_butter else "spread", *["soy"] * is_vegan}
        elif rng.random() < 0.6:
            items |= {"butter", "soy"} if rng.random() < 0.4 else {"milk"}
        items |= {"watch", "strap"} if rng.random() < 0.012 else set()
        own = [(f"R{receipt}", item, rng.randint(1, 3)) for item in sorted(items)]
        if rng.random() < 0.2:
            item = rng.choice(sorted(items if rng.random() < 0.8 else PRICES))
            own.insert(rng.randint(0, len(own)), (f"{rng.choice('RRC')}{receipt}", item, -1))
        lines += own
    return [
        {"receipt": key, "item": item, "quantity": quantity}
        | {"amount": quantity * PRICES[item] if rng.random() < 0.97 else None}
        for key, item, quantity in lines
    ]


class Baskets:
    options = {"basket": "receipt", "item": "item", "quantity": "quantity"}  # noqa: RUF012

    def __init__(self, lines):
        self.frame, by_key = pl.DataFrame(lines), {}
        for line in lines:
            by_key.setdefault(line["receipt"], []).append(line)
        self.lines = [own for own in by_key.values() if any(one["quantity"] > 0 for one in own)]
        returns = (own for own in by_key.values() if not any(one["quantity"] > 0 for one in own))
        self.strays = [one for own in returns for one in own]
        self.rows = [{one["item"] for one in own if one["quantity"] > 0} for own in self.lines]
        self.all = set(range(len(self.rows)))
        self._holding = {item: {i for i in self.all if item in self.rows[i]} for item in PRICES}

    def cells(self, subject):
        assert subject == "basket size"
        return list(map(len, self.rows))

    def clauses(self, text):
        return re.split(", | and | with ", text) if text else []

    def where(self, text):
        items = self.clauses(text)
        assert {item.removeprefix("not ") for item in items} <= set(PRICES), f"unread: {text}"
        wanted = {item.removeprefix("not "): not item.startswith("not ") for item in items}
        return self.all.intersection(
            *(self._holding[k] if v else self.all - self._holding[k] for k, v in wanted.items())
        )

    def known(self, text):
        return self.all

    def total(self, rows, name, items=PRICES):
        return sum(one[name] or 0 for i in rows for one in self.lines[i] if one["item"] in items)
