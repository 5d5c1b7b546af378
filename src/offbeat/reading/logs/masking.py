"""Put a mask in place of each part of a message that varies by its very form."""

import polars as pl

from offbeat.reading.formats.logs.access import REQUEST
from offbeat.reading.text import in_parallel

MASK = "\x01"  # reading takes it out of every line
_LONGEST = 1_000  # characters of a message that its template is made from
_W, _JOIN = "[A-Za-z0-9_]", "[-./@$+~]"
_CODE = rf"(?:{_W}+{_JOIN}{{1,2}})*{_W}*[0-9]{_W}*(?:{_JOIN}+{_W}+)*"  # a word with a digit
_PART = rf"[\w{MASK}]+"
_MONTH = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_UNIT = r"(?i:[kmgt]i?b|bytes?|b|ms|msecs?|s|secs?|seconds?|milliseconds?|minutes?|mins?)"
_HEX = rf"(?:[a-fA-F]{{1,4}}|{MASK})"
_DOMAIN = "com|net|org|edu|gov|mil|io|co|info|biz|local|lan|internal|de|uk|fr|nl|ru|cn|jp|br|eu"
# Each applies to what those before it have left. `$1` keeps the character before.
_VARYING = {
    r"[a-zA-Z][\w+.-]*://[^\s\"'<>\])]*": MASK,
    rf"[\w.+{MASK}-]+@[\w.{MASK}-]+": MASK,
    r"(^|[^\w/])(?:[A-Za-z]:\\|\\\\|[.~]{0,2}/+[\w.\x01])[^\s\"'<>()\[\],;:]*": f"${{1}}{MASK}",
    rf"(?:\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +)?(?:{MASK} )?\b(?:{_MONTH}) +{MASK}"
    rf"(?:[ :,{MASK}]+[A-Z]{{3,4}} {MASK})?": MASK,
    rf"(^|\W){_HEX}(?:::?{_HEX}){{2,}}(\W|$)": f"${{1}}{MASK}${{2}}",  # IPv6 and MAC addresses
    r"\b(?:[a-f]{8,}|[A-F]{8,}|(?i:true|false|null))\b": MASK,
    # An exception's name says what happened, so only its package goes.
    r"\b(?:[a-z]+\.)+(\w*(?:Exception|Error))\b": "${1}",
    rf"{_PART}(?:-{_PART})*(?:(?:\.[\w{MASK}$-]+){{2,}}|\.(?:{_DOMAIN})\b)": MASK,
    r'((?i:name|title|label|tag|query)=)"[^"]*"': f"${{1}}{MASK}",
    rf"{MASK} ?{_UNIT}\b": MASK,
    rf"(^|[\s=:(\[])[-+]{MASK}": f"${{1}}{MASK}",
}


def without_codes(messages: pl.Series) -> pl.Series:
    """Mask the words that have a digit. This is the only step that sees every line."""
    text = pl.first()
    if (long := (messages.str.len_bytes() > _LONGEST).arg_true()).len():
        cut = messages.gather(long).str.head(_LONGEST).str.replace(r"\s\S*$", "")
        messages = messages.clone().scatter(long, cut)
    if not (requests := messages.str.starts_with(REQUEST)).any():
        return in_parallel(messages, text.str.replace_all(_CODE, MASK))
    request = pl.when(text.str.starts_with(REQUEST)).then(text.str.slice(5))
    path = request.str.replace_all("[^/ ]*[0-9][^/ ]*", MASK)
    own = in_parallel(messages, REQUEST + path + " " + text.str.slice(1, 3))
    return own.fill_null(without_codes(messages.set(requests, None)))


def masked(messages: pl.Series) -> pl.Series:
    """Mask paths, addresses, dates, units and the like, in messages whose codes are masked."""
    first = pl.first()
    text = first.str.extract(".*", 0)  # its first line
    for pattern, mask in _VARYING.items():
        text = text.str.replace_all(pattern, mask)
    # A request's path says what was asked for, unless a part of it says who asked.
    path = first.str.slice(1).str.replace_all("[^/ ]*[@~][^/ ]*", MASK)
    text = pl.when(first.str.starts_with(REQUEST)).then(path).otherwise(text)
    return (
        messages.to_frame().select(text.str.replace_all(r"\s+", " ").str.strip_chars()).to_series()
    )


def collapsed(text: pl.Expr) -> pl.Expr:
    """A list of values, or a time, has one mask."""
    return text.str.replace_all(rf"{MASK}(?:[ ,:;./@#_-]*{MASK})+", MASK)
