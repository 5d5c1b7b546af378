"""Whether a column names people or accounts, by its own name and by the look of its values."""

import re

import polars as pl

from offbeat.reading.text import words

# Those who are named, and the things that name them.
_PERSONAL = re.compile(
    "customer|cust|client|member|user|account|acct|card|household|shopper|patient|person"
    "|employee|worker|student|pupil|teacher|doctor|physician|nurse|clinician|surgeon|driver"
    "|passenger|guest|tenant|owner|holder|cardholder|buyer|seller|payee|payer|sender|recipient"
    "|beneficiary|borrower|applicant|claimant|donor|author|manager|cashier|clerk|approver"
    "|participant|respondent|subscriber|kunden?|cliente|paciente|mitarbeiter"
    "|(first|last|middle|full|sur|nick|user|vor|nach)?name|nom|prenom|prénom|nombre|apellidos?|login"
    "|e?mail|phone|telephone|tel|mobile|fax|address|ip|ssn|iban|mrn|passport|uuid|guid|id"
)
# Places, goods, kinds and measures. However many values they have, they are nobody's name.
_ORDINARY = re.compile(
    "country|state|province|region|county|city|town|district|borough|zone|area|origin|dest"
    "|destination|airport|station|store|shop|branch|site|ward|department|dept|product|item|article"
    "|sku|brand|model|make|drug|medication|diagnosis|icd|procedure|treatment|condition|disease"
    "|species|breed|colou?r|language|currency|occupation|job|industry|service|category|type|kind"
    "|class|group|segment|status|level|grade|genre|reason|method|channel|outcome|mcc|year|month|day"
    "|hour|age|amount|price|cost|total|balance|salary|income|count|score|size|quantity|weight"
)
# These say how a thing is named, so the word before them says what it is.
_SERIAL = re.compile("id|no|nr|num|number|nummer|#|key|ref|name")
_SUFFIX = re.compile(rf"({_SERIAL.pattern}|code|\d+)")
_CONTACT = r"\S@\S+\.\w|^(\+\d|\(\d+\))[\d ()./-]{7,}$|^\d{3}[ .-]\d{3}[ .-]\d{4}$"
_ACCOUNT = "|".join(
    [
        r"^\d{3}-\d\d-\d{4}$|^(\d{4}[ -]?){3}\d{3,7}$",  # social security and card numbers
        r"^[A-Z]{2}\d\d( ?[A-Z\d]{4}){3,}",  # IBAN
        r"^(\d{1,3}\.){3}\d{1,3}$",  # IP address
        r"(?i:^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$)",  # UUID
    ]
)
_MOST_ORDINARY = 20  # values of a category that is taken to be ordinary, whatever it is called
_ANSWER = r"(?i)^(yes|no|y|n|true|false|t|f|0|1)$"


def identifies(name: str, values: pl.Series) -> bool:
    """Whether a column, with these distinct texts, plainly names people or accounts."""
    if is_ordinary(name):
        return 2 * is_contact(values).sum() > len(values)
    if 2 * (is_contact(values) | values.str.contains(_ACCOUNT)).sum() > len(values):
        return True
    return bool(_PERSONAL.fullmatch(_subject(name))) and not values.str.contains(_ANSWER).all()


def may_identify(name: str, values: pl.Series) -> bool:
    """Whether nothing shows that a column's texts or whole numbers are nobody's name."""
    if is_ordinary(name) or values.cast(pl.String).str.contains(_ANSWER).all():
        return False
    serial = bool(_SERIAL.fullmatch((words(name) or [""])[-1]))
    if values.dtype == pl.String:
        return serial or len(values) > _MOST_ORDINARY
    return serial or _subject(name) == "subject" or bool(_PERSONAL.fullmatch(_subject(name)))


def is_contact(values: pl.Series) -> pl.Series:
    """Mark e-mail addresses and telephone numbers."""
    return values.str.contains(_CONTACT)


def is_ordinary(name: str) -> bool:
    return _ORDINARY.fullmatch(_subject(name)) is not None


def _subject(name: str) -> str:
    """`patient_no` and `CARDNUM` are about a patient and a card, and `card_type` about a type."""
    parts = words(name) or [""]
    while len(parts) > 1 and _SUFFIX.fullmatch(parts[-1]):
        parts.pop()
    stem = re.sub(f"(?<=.){_SUFFIX.pattern}$", "", parts[-1])
    return stem if _PERSONAL.fullmatch(stem) or _ORDINARY.fullmatch(stem) else parts[-1]
