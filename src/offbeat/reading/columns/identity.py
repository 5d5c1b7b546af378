"""Whether a column names people or accounts: by the look of its values, and by its heading."""

import polars as pl

from offbeat.reading import words
from offbeat.reading.text import are_most

CONTACT = r"\S@\S+\.\w|^(\+\d|\(\d+\))[\d ()./-]{7,}$|^\d{3}[ .-]\d{3}[ .-]\d{4}$"  # mail, phone
# Values that give an account away by their form alone.
_ACCOUNT = "|".join(
    [
        r"^\d{3}-\d\d-\d{4}$|^(\d{4}[ -]?){3}\d{3,7}$",  # social security and card numbers
        r"^[A-Z]{2}\d\d( ?[A-Z\d]{4}){3,}",  # IBAN
        r"^(\d{1,3}\.){3}\d{1,3}$",  # IP address
        r"(?i:^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$)",  # UUID
    ]
)
_PHONE = r"^\(?\d([ ()./-]{0,2}\d){6,14}$"  # any national form. Other codes can look so too
_NO_PHONE = "|".join(
    [
        r"^(1[89]|20)\d\d ?[-/] ?(1[89]|20)\d\d$|^\d+0 ?- ?\d+(00|99)$",  # spans and bands
        r"^(19|20)\d\d[-/.]\d\d?[-/.]\d\d?$|^\d\d?[-/.]\d\d?[-/.](19|20)\d\d$",  # dates
    ]
)
_NAME = r"\p{Lu}[\p{L}'\u2019.-]*"
_FULL_NAME = rf"^{_NAME},?( (\p{{Ll}}{{2,3}} )*{_NAME}){{1,3}}$"
_ADDRESS = r"\d\w?,? \p{Lu}\p{L}+ \p{L}|\p{Lu}\p{L}+ \p{L}+,? \d"  # a number, and a street
_BAND = r"^\P{L}*\d\P{L}*(\p{L}{1,6}\.?)?\W*$|^\P{L}*[A-Za-z]?\P{L}*$"  # 25-39, <=50K, 3 years, B+
_FEW_VALUES = 20  # a column with more may hide a name among its ordinary words
_EXAMINED = 1000  # distinct values; more only cost time
_PHONE_DIGITS = 7


def identifies(name: str, values: pl.Series) -> str | None:
    """Say why a column, with these distinct texts, plainly names people or accounts."""
    values, is_ordinary = values.head(_EXAMINED), words.is_ordinary(name)
    if are_most(values.str.contains(CONTACT)):
        return "e-mail addresses or telephone numbers"
    if not is_ordinary and are_most(values.str.contains(_ACCOUNT)):
        return "the form of account numbers"
    are_brands = words.is_about(name, "card") and not values.str.contains(r"\d").any()
    if words.is_personal(name) and not (are_brands or values.str.contains(words.ANSWER).all()):
        return "its heading"
    return None


def may_identify(name: str, values: pl.Series) -> str | None:
    """Say why a column's distinct texts or whole numbers might. Doubt counts as a reason."""
    if values.cast(pl.String).str.contains(words.ANSWER).all():
        return None
    is_many = len(values) > _FEW_VALUES
    if values.dtype == pl.String:
        values = values.head(_EXAMINED)
        if are_full_names(values) and not words.is_about(name, "goods"):
            return "written as full names are"
        if are_most(values.str.contains(_PHONE) & ~values.str.contains(_NO_PHONE)):
            return None if words.is_about(name, "goods") else "written as telephone numbers are"
    if words.is_ordinary(name):
        return None
    if words.ends_with(name, "id") or words.is_about(name, "often a person"):
        return "its heading"
    if values.dtype == pl.String:
        return None if not is_many and _are_ordinary(values) else "its values could be names"
    if words.is_personal(name) or (is_many and words.ends_with(name, "serial")):
        return "its heading"
    digits = values.cast(pl.String).str.len_bytes()
    is_long = (
        digits.n_unique() == 1 and digits[0] >= _PHONE_DIGITS and not are_most(values % 10 == 0)
    )
    is_amount = words.money_rank(name) or words.mentions(name, "large")
    return "as long as telephone numbers are" if is_long and not is_amount else None


def look_like_full_names(values: pl.Series) -> pl.Series:
    """Mark them in any letter case, since some systems keep names without capitals."""
    return values.str.contains(_FULL_NAME) | (
        ~values.str.contains(r"\p{Lu}") & values.str.to_titlecase().str.contains(_FULL_NAME)
    )


def are_full_names(values: pl.Series) -> bool:
    if not are_most(is_so := look_like_full_names(values)):
        return False
    is_so &= ~_has_ordinary_word(values)
    return 3 * is_so.sum() > 2 * len(values) and not _share_a_word(values)


def _are_ordinary(values: pl.Series) -> bool:
    """Whether they are bands, grades or everyday words. A few surnames are such words too."""
    is_plain = values.str.contains(_BAND) | _has_ordinary_word(values)
    has_capital = values.str.contains(r"\p{Lu}\p{Ll}|[._@]")
    is_name = (~is_plain & look_like_full_names(values)) | values.str.contains(_ADDRESS)
    return (
        are_most(is_plain) or (are_most(~has_capital) and 3 * is_plain.sum() >= len(values))
    ) and (3 * is_name.sum() < len(values))


def _has_ordinary_word(values: pl.Series) -> pl.Series:
    each = values.str.to_lowercase().str.extract_all(r"\p{L}+")
    word = pl.element()
    is_ordinary = word.is_in(words.CATEGORY_WORDS) | word.str.contains(words.CATEGORY_ENDING)
    return each.list.eval(is_ordinary).list.any()


def _share_a_word(values: pl.Series) -> bool:
    """Whether most end alike, as `Oak Street` and `Elm Street` do."""
    ends = values.str.extract(r"(\S+)$").drop_nulls()
    return len(ends) > 3 and 2 * ends.unique_counts().to_numpy().max() > len(values)
