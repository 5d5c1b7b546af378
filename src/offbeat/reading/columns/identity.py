"""Whether a column names people or accounts, by its own name and by the look of its values."""

import re

import polars as pl

from offbeat.reading.text import words

# Those who are named, and the things that name them.
_PERSONAL = re.compile(
    "customer|cust|client|member|user|account|acct|card|household|shopper|patient|(sales)?person"
    "|employee|emp|worker|student|pupil|teacher|doctor|physician|nurse|clinician|surgeon|driver"
    "|passenger|guest|tenant|owner|holder|cardholder|buyer|seller|payee|payer|sender|recipient"
    "|beneficiary|borrower|applicant|claimant|donor|author|manager|cashier|clerk|approver"
    "|participant|respondent|subscriber|attendee|kunden?|cliente|paciente|mitarbeiter"
    "|(first|last|middle|full|sur|nick|user|vor|nach)?name|nom|pr[eé]nom|nombre|apellidos?|login"
    "|e?mail|phone|telephone|tel|mobile|fax|address|ip|ssn|iban|mrn|passport|uuid|guid|id"
)
# These often name people, as `created_by` and `assigned_to` do, and often don't.
_OFTEN_PERSONAL = re.compile(r"agent|rep|provider|staff|operator|by|to|(p|pat|u?subj)id")
# Places, goods, kinds and measures. However many values they have, they are nobody's name.
_IMPERSONAL = re.compile(
    "country|state|province|region|county|city|town|district|borough|zone|area|origin|dest"
    "|destination|airport|station|store|shop|branch|site|ward|department|dept|product|item|article"
    "|sku|brand|model|make|drug|medication|diagnosis|icd|procedure|treatment|condition|disease"
    "|species|breed|colou?r|language|currency|occupation|job|industry|service|category|type|kind"
    "|class|group|segment|status|level|grade|genre|reason|method|channel|outcome|mcc|year|month|day"
    "|hour|age|amount|price|cost|total|balance|salary|income|count|score|size|quantity|weight|label"
    "|.+(country|state|region|city|category|type|status|amount)"  # run together, as in MERCHSTATE
)
_ABOUT = ("is", "has", "num", "number", "n", "type", "kind")  # `has_email`, `type of customer`
# These say how a thing is named, so the word before them says what it is.
_SERIAL = re.compile("id|no|nr|nbr|num|number|nummer|#|key|ref")
_NUMBERED = re.compile("flight|train|bus|route|room|seat|gate|badge|batch|lot|serial|port")
_SUFFIX = re.compile(rf"({_SERIAL.pattern}|name|code|\d+)")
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
# A category with up to this many values is taken to name nobody, whatever it is called. A higher
# figure would let a small team's names into saved files, and a lower one would hide plain values.
_FEW_VALUES = 20
_ANSWER = r"(?i)^(yes|no|y|n|true|false|t|f|0|1|unknown|n/?a)$"  # these name nobody


def identifies(name: str, values: pl.Series) -> bool:
    """Whether a column, with these distinct texts, plainly names people or accounts."""
    telling = CONTACT if is_ordinary(name) else f"{CONTACT}|{_ACCOUNT}"
    if 2 * values.str.contains(telling).sum() > len(values):
        return True
    brands = _subject(name) == "card" and not values.str.contains(r"\d").any()
    return is_personal(name) and not (brands or values.str.contains(_ANSWER).all())


def may_identify(name: str, values: pl.Series) -> bool:
    """Whether nothing shows that a column's texts or whole numbers are nobody's name."""
    if is_ordinary(name) or values.cast(pl.String).str.contains(_ANSWER).all():
        return False
    subject, last = _subject(name), _words(name)[-1]
    if last == "id" or _OFTEN_PERSONAL.fullmatch(subject):
        return True
    many = len(values) > _FEW_VALUES
    if values.dtype == pl.String:
        return many
    return is_personal(name) or subject == "subject" or (many and bool(_SERIAL.fullmatch(last)))


def is_personal(name: str) -> bool:
    return _PERSONAL.fullmatch(_subject(name)) is not None and not is_ordinary(name)


def numbers_things(name: str) -> bool:
    """Whether many whole numbers under this name label things, as those of flights do."""
    is_named = _NUMBERED.fullmatch(_words(name)[-1]) or is_personal(name) or is_serial(name)
    return bool(is_named) and not is_ordinary(name)


def is_serial(name: str) -> bool:
    """Whether a name ends as those of identifiers do: `order_no`, `tailnum`."""
    last = _words(name)[-1]
    return last.endswith(("num", "_id")) or _SERIAL.fullmatch(last) is not None


def is_ordinary(name: str) -> bool:
    parts = _words(name)
    is_about = (len(parts) > 1 and parts[0] in _ABOUT) or "per" in parts
    return is_about or _IMPERSONAL.fullmatch(_subject(name)) is not None


def _words(name: str) -> list[str]:
    return words(re.sub(r"\(.*?\)", "", name)) or [""]


def _subject(name: str) -> str:
    """`patient_no` and `CARDNUM` are about a patient and a card, and `card_type` about a type."""
    parts = _words(name)
    while len(parts) > 1 and _SUFFIX.fullmatch(parts[-1]):
        parts.pop()
    stem = re.sub(f"(?<=.){_SUFFIX.pattern}$", "", parts[-1])
    return stem if _PERSONAL.fullmatch(stem) or _IMPERSONAL.fullmatch(stem) else parts[-1]
