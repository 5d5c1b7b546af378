"""How logs say that a message is grave."""

import polars as pl

from offbeat.reading.text import per_distinct

_QUIET = "trace|debug[1-5]?|dbg|verbose|fine[r]?|finest|config|info|inf|information|notice|note"
_WARNING, _ERROR = "warn|warning|wrn", "error|err|severe|failure"
_FATAL = "fatal|ftl|crit|critical|alert|emerg|emergency|panic"
# PostgreSQL's own are ordinary words, so they count in capitals only.
_WORD = f"(?i:{_QUIET}|{_WARNING}|{_ERROR}|{_FATAL})|LOG|DETAIL|HINT|STATEMENT|CONTEXT"
LEVEL = rf"(?:[\[<(] *(?:\w*:)?(?:{_WORD}) *[\]>)]:?|(?:\w+\.|[^ ]*\]:)?(?:{_WORD})(?::|[ \t|,]|$))"
LETTER = r"(?:[VDIWEF][ /]|\[[VDIWEF]\])"
_LETTERS = {one[0]: one for one in ("VERBOSE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL")}
_SYSLOG = ("EMERG", "ALERT", "CRIT", "ERROR", "WARN", "NOTICE", "INFO", "DEBUG")  # RFC 5424
_NUMBERED = {str(place): name for place, name in enumerate(_SYSLOG)} | {
    str(10 * place): name  # by pino and Bunyan
    for place, name in enumerate(("TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"), 1)
}


def level_of(texts: pl.Series, *, is_start: bool = False) -> pl.Series:
    """Give the level that each field names, or each line's start up to the end of its time."""
    if is_start:
        texts = texts.str.extract(rf"^<[0-9]+>|^[IWEF][0-9]|\b(?:{_WORD})\b", 0)
    return per_distinct(texts, _named)


def _named(texts: pl.Series) -> pl.Series:
    text = pl.first()
    priority = (text.str.extract("^<([0-9]{1,3})>").cast(pl.Int64) % 8).cast(pl.String)
    word = text.str.extract(r"([A-Za-z]+)[0-9]?\W*$")
    level = pl.coalesce(priority, word, text).replace(_NUMBERED | _LETTERS)
    return texts.to_frame().select(level).to_series()


def are_levels(texts: pl.Series) -> pl.Series:
    return texts.str.contains(f"^(?:{_WORD})$").fill_null(False)


def gravity(level: pl.Expr) -> pl.Expr:
    """Give 1 for a warning, 2 for an error or worse, and 0 for any other level."""
    is_error = level.str.contains(f"^(?i:{_ERROR}|{_FATAL})$")
    return 2 * is_error.cast(pl.Int8) + level.str.contains(f"^(?i:{_WARNING})$").cast(pl.Int8)
