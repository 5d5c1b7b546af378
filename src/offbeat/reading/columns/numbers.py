"""Numbers as people write them: 1,234.5 and 1.234,5, $12, (40), 7%, 3 kg."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from offbeat.data.durations import parse_durations

EXACT_BELOW = 1e15  # a float keeps every number of up to 15 digits
# What stands in a column of numbers or dates where there is none.
NOT_AVAILABLE = (
    r"(?i)^(n/?a|n\.a\.?|<na>|nan|nat|null|nil|missing|unknown|\\n|[-–—.]+|[+-]?inf(inity)?"
    r"|#(n/a|div/0!|value!|ref!|name\?|num!|null!|spill!|calc!|field!|blocked!|unknown!))$"
)
INFINITE = r"(?i)^[+-]?(inf(inity)?|∞)$"
# What may stand beside a number. Only the shortest units are known without a space before them.
_CURRENCY = r"(?:US|R|A|C|NZ|HK)?\p{Sc}|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN)\b"
_UNIT = r"(?: [\p{L}°][\p{L}/²³]{0,11}|%| %|°[CF]?|[kmc]?m|[km]?g|ml|ms|lbs?)$"
# The marks of footnotes: 12*, 12†, 12[3], 12 (p) or 12². But the ² of 12 m² belongs to its unit.
_MARK = r" ?(?:[*†‡§¶]{1,3}|\[(?:\w{1,3}|note \w+)\]|\([a-z]\))"
_RAISED = " ?[⁽¹²³⁰⁴-⁹ᵃᵇᶜᵈᵉᵖʳ][⁾¹²³⁰⁴-⁹,]*"
# G stands for the grouping mark and D for the decimal mark. Groups are of three, or Indian.
_GROUPED = r"\d{1,3}(?:[ '\u2019]\d{3})+|[1-9]\d{0,2}(?:G\d{3})+|[1-9]\d?(?:G\d\d)+G\d{3}"
_FORM = rf"^[+-]?(?:(?:\d+|{_GROUPED})(?:D\d*)?|D\d+)(?:[eE][+-]?\d+)?$"
_FORMS = {
    ".": _FORM.replace("G", ",").replace("D", r"\."),
    ",": _FORM.replace("G", r"\.").replace("D", ","),
}
# A number in any style, for telling a header from data before the style is known.
_ROUGH = re.compile(
    r"[(+\-−]? ?[$€£¥₹]? ?[+\-−]?[.,]?\d[\d.,'\u2019 ]*([eE][+-]?\d+)? ?[$€£%)-]?"
    rf"(?:{_MARK}|{_RAISED})?"
)


@dataclass(frozen=True)
class NumberStyle:
    decimal: str = "."
    unit: str | None = None  # written beside the numbers; a cell with another is not read

    def parse_plain(self, texts: pl.Series) -> pl.Series | None:
        """The quick way, which works where every text is blank or as a program writes numbers."""
        if self.decimal != ".":
            return None
        numbers = texts.cast(pl.Float64, strict=False)
        lost = numbers.null_count() - texts.null_count()
        return finite(numbers) if not lost or lost == texts.is_in(["", "?"]).sum() else None

    def parse(self, texts: pl.Series) -> pl.Series:
        """Give the number in each tidy text, or null."""
        if (plain := self.parse_plain(texts)) is not None:
            return plain
        bare = without_marks(texts).str.replace_all("[−–]", "-")
        if self.unit:
            bare = bare.str.replace(self.unit, "", literal=True).str.strip_chars()
        bare = bare.str.replace(r"^([+-]) +", "${1}")
        bare = bare.str.replace(r"(\d)[.,]-+$", "${1}")  # 12,- is a round sum, where 12- is a debit
        bare = bare.str.replace(r"^\( ?(.*?) ?\)$|^([^-]+?) ?-$", "-${1}${2}")
        grouping = "[, '\u2019]" if self.decimal == "." else "[. '\u2019]"
        digits = bare.str.replace_all(grouping, "").str.replace(",", ".", literal=True)
        wrong = ~bare.str.contains(_FORMS[self.decimal]).fill_null(False)
        return finite(digits.cast(pl.Float64, strict=False).set(wrong, None))


class DurationStyle(NumberStyle):
    """Lengths of time, as seconds."""

    def parse(self, texts: pl.Series) -> pl.Series:
        return finite(parse_durations(texts))


def without_marks(texts: pl.Series) -> pl.Series:
    if not texts.str.contains(f"(?:{_MARK}|{_RAISED})$").any():
        return texts
    bare = texts.str.replace(rf"(\d.*?)(?:{_MARK})+$", "${1}")
    return bare.str.replace(rf"([\d%)]){_RAISED}$", "${1}")


def finite(numbers: pl.Series) -> pl.Series:
    """Make NaN and infinity unknown, and -0 plain 0."""
    values = numbers.to_numpy() + 0.0
    values[np.isinf(values)] = np.nan
    return pl.Series(numbers.name, values, pl.Float64, nan_to_null=True)


def find_unit(texts: pl.Series, counts: pl.Series, words: bool) -> str | None:
    """Give the commonest currency sign, percent sign or (with `words`) unit."""
    pattern = f"({_CURRENCY}|{_UNIT if words else '%$'})"
    units = pl.DataFrame({"unit": texts.str.extract(pattern).str.strip_chars(), "count": counts})
    totals = units.drop_nulls().group_by("unit").sum().sort("count", "unit")
    return totals["unit"][-1] if totals.height else None


def looks_like_number(text: str) -> bool:
    return _ROUGH.fullmatch(text) is not None
