"""The addresses and the user names in messages."""

import re

import polars as pl

from offbeat.reading.logs.masking import MASK
from offbeat.reading.text import in_parallel, per_distinct
from offbeat.reading.words import FAILURE, NO_NAME, SYSTEM_USER

_BYTE, _GROUP = "(?:25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])", "[0-9a-fA-F]{1,4}"
_IP = (
    rf"{_BYTE}(?:\.{_BYTE}){{3}}|{_GROUP}(?::{_GROUP}){{7}}"
    rf"|[0-9][0-9a-fA-F]{{3}}(?::{_GROUP})*::{_GROUP}(?::{_GROUP})*"
)
# A version, such as Chrome/120.0.0.0 or 4.19.0.2-1, is no address.
_ADDRESS = rf"(?:^|[ =:,@#\[(<\"']|[^A-Za-z]/)({_IP})(?:$|[^A-Za-z0-9.+~-]|\.(?: |$))|rhost=([^ ]+)"
_NAME = rf"([\w{MASK}](?:[\w.@\\{MASK}-]*[\w${MASK}])?)"
_QUOTE = "['\"\\[(<]?"
_CUES = (
    rf"(?i:\b(?:r?user(?:_?name|_?id)?|logname|login|account|acct|owner))"
    rf"['\"]?(?:=| ?: ?){_QUOTE}{_NAME}",
    rf"(?i:\b(?:invalid|illegal|unknown) user +){_QUOTE}{_NAME}",
    rf"(?i:\b(?:user(?:name)?|account|role)) {_QUOTE}{_NAME}",
    r"(?i:\b(?:password|publickey|none|pam|interactive|failures?|log[io]n|logout"
    r"|authentication|auth|sign-?in)(?: failed| succeeded| successful| attempts?)? (?:for|by|as)"
    rf"(?: (?:invalid |illegal )?user)? +){_QUOTE}{_NAME}",
    rf"(?i:\b(?:logged in as|authenticated as|granted to|denied to)) {_QUOTE}{_NAME}",
    rf"{_NAME}(?:\(uid=| : TTY=| : [^;]*; TTY=|\) CMD "
    r"|['\"]? (?:has )?(?:logged|signed) (?:in|out|on|off)\b)",
)
_USER = "|".join(_CUES)


def addresses_in(messages: pl.Series) -> pl.Series:
    return _first_group(messages, _ADDRESS)


def users_in(messages: pl.Series) -> pl.Series:
    names = _first_group(messages, _USER)
    return per_distinct(names, lambda own: own.set(own.str.contains(NO_NAME), None))


def may_name_users(messages: pl.Series) -> pl.Series:
    return messages.str.contains(_USER)


def _first_group(messages: pl.Series, pattern: str) -> pl.Series:
    """Groups are slow to capture, so that is done on the distinct matches."""
    bare = re.sub(r"(?<!\\)\((?!\?)", "(?:", pattern)
    matches = in_parallel(messages, pl.first().str.extract(bare, 0))
    first = pl.coalesce(pl.first().str.extract_groups(pattern).struct.unnest())
    return per_distinct(matches, lambda own: own.to_frame().select(first).to_series())


def without_users(messages: pl.Series, named: pl.Series) -> pl.Series:
    """Mask the users that masked messages name, and wherever else a real account's name stands.

    Those that only fail may be an intruder's guesses, which are often ordinary words.
    """
    cued, real = may_name_users(messages).arg_true(), set(named)
    is_no_name, fails = re.compile(f"{NO_NAME}|{SYSTEM_USER}").search, re.compile(FAILURE).search

    def hidden(found: re.Match[str]) -> str:
        name, (start, end) = found[found.lastindex or 0], found.span(found.lastindex or 0)
        if is_no_name(name):
            return found[0]
        if not fails(found.string):
            real.add(name)
        return found.string[found.start() : start] + MASK + found.string[end : found.end()]

    texts = messages.clone().scatter(cued, [re.sub(_USER, hidden, one) for one in messages[cued]])
    names = sorted(one for one in real if one and len(one) > 2 and not is_no_name(one))
    words = texts.str.extract_all(r"\w+(?:[.'-]\w+)*|\W+")
    is_name = pl.element().str.to_lowercase().is_in([name.lower() for name in names])
    own = pl.when(is_name).then(pl.lit(MASK)).otherwise(pl.element())
    return words.list.eval(own).list.join("") if names else texts
