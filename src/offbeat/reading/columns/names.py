"""What a column's name says about its job."""

import re

from offbeat.reading.text import words

# Patterns for a name in lower case, with its words run together. They cover the usual exports, in
# English and a few other languages. A column under any other name is judged by its values.
_SERIAL = r"(id|no|nr|num|number|#|key|code|ref|nummer|numero)"
_ORDER = (
    "invoice|order|transaction|trans|txn|tx|basket|receipt|cart|bill|session|sale|visit|ticket"
    "|purchase|rechnungs?|bestell(ung)?|beleg|bon|facture|factura|commande|pedido"
)
_PERSON = "customer|cust|member|user|client|account|card|household|shopper|kunden?"
_GOODS = "item|product|prod|article|stock|goods|artikel|produkt|produit|producto|articulo"
_SOLD = "ordered|sold|purchased|shipped|invoiced|billed|delivered"
_PATTERNS = {  # by job; an "invoice" is a "basket" whose name leaves no doubt
    "basket": rf"(sales?)?({_ORDER}){_SERIAL}?|tid",
    "invoice": rf"(invoice|receipt|basket){_SERIAL}?|(order|transaction|bill|cart){_SERIAL}",
    "person": rf"({_PERSON})({_SERIAL}|name)?",
    "item": rf"(line)?({_GOODS})s?{_SERIAL}?|(line)?(item|product)?(sku|upc|ean|barcode)(id|code)?",
    "label": rf"(line)?({_GOODS})(name|title|desc|description)",
    "heading": rf"({_GOODS}|{_ORDER})(s|s?list|sets?|names|s(bought|purchased))",
    "description": "desc|description|bezeichnung",
    "quantity": (
        rf"(line)?(item|order|sales?|net|total|{_SOLD})?"
        rf"(quantity|qty|units|menge|anzahl|quantit[eé]|qt[eé]|cantidad)({_SOLD}|pcs|units|each)?"
    ),
    "merchant": (
        rf"(merchant|merch|vendor|supplier|payee|seller|terminal|shop|store)({_SERIAL}|name)?"
    ),
    "store": rf"(store|shop|branch|outlet|till|register|filiale|kasse)({_SERIAL}|name)?",
    "load": (
        r"(source|etl)?(batch|load|upload|run|job|export|import|extract|snapshot|file)"
        rf"({_SERIAL}|name|label)?"
    ),
    "weight": "freq|frequency|counts?|n|cases|number|num|anzahl|weight|total",
    "counter": r"(unnamed0|index|idx|row(id|no|num|number|names?)?|no|nr|#)",
}
# Words that end a name. The functions below say what each set shows.
_CODE_WORDS = frozenset(
    {"id", "uuid", "guid", "code", "zip", "zipcode", "postcode", "plz", "mcc", "sku", "ean", "upc"}
    | {"isbn", "iban", "barcode", "phone", "telephone", "ssn", "fips", "naics", "name"}
)
_NUMBER_WORDS = frozenset({"no", "nr", "num", "number", "#", "ref", "key"})
_DOTTED_WORDS = frozenset({"diagnosis", "diag", "dx", "version", "release", "section", "clause"})
_DATE_WORDS = frozenset({"date", "datetime", "timestamp", "datum", "fecha"})
_TIME_WORDS = frozenset({"time", "day", "at", "created", "updated", "ts", "when", "hhmm", "zeit"})
_MEASURES = frozenset(  # that are often in the hundreds of millions
    {"volume", "population", "pop", "gdp", "bytes", "cap", "turnover", "profit", "assets", "debt"}
    | {"views", "budget", "gross", "worth", "ns", "ms", "reads", "exports", "imports", "shares"}
)
_NO_ID = re.compile("(pa|val|ac|flu|liqu|sol|lip|hum|rap|gr|cov|o|[^a-z]b)id$")  # plain words
_OUTCOME = re.compile(
    "outcome|result|response|target|label|class|classification|status|decision|verdict|diagnosis"
    "|success|failure|failed|passed|approved|accepted|rejected|converted|cancell?ed|returned|late"
    "|defect|defective|fraud|default|defaulted|churn|churned|attrition|died|death|survived"
)
_MONEY = (
    r"(amount|\bamt|betrag|\bmontant|\bimporte?|\bmonto|\bbedrag)\b",
    r"^total$",  # beside it, a price is that of one piece
    r"\b(spend|spent|paid|payment|price|cost|fare|charges?|debit|revenue|sales|usd|eur|gbp)$",
    r"^(sum|value)$",
)
_OWNERS = re.compile(
    rf"({_PERSON}|{_ORDER}|{_GOODS}|store|merchant|merch|terminal|vendor){_SERIAL}"
)


def is_named(name: str, job: str) -> bool:
    """Whether the whole name is one that columns with this job go by."""
    return re.fullmatch(_PATTERNS[job], "".join(words(name))) is not None


def names_baskets(name: str) -> bool:
    """Whether it could head a list of baskets, as `itemList` and `Transactions` do."""
    return is_named(name, "heading") or is_named(name, "basket") or is_named(name, "item")


def names_an_id(name: str) -> bool:
    return words(name)[-1:] in (["id"], ["uuid"], ["guid"])


def names_an_outcome(name: str) -> bool:
    return any(map(_OUTCOME.fullmatch, words(name)[-1:]))


def names_a_measure(name: str) -> bool:
    return not _MEASURES.isdisjoint(words(name))


def names_a_total(name: str) -> bool:
    return not {"total", "subtotal", "sum"}.isdisjoint(words(name))


def money_rank(name: str) -> int:
    """Give 1 for the surest names of a sum of money, more for less sure ones, and else 0."""
    joined = " ".join(words(name))
    return next((rank for rank, one in enumerate(_MONEY, 1) if re.search(one, joined)), 0)


def names_a_date(name: str) -> bool:
    return not _DATE_WORDS.isdisjoint(words(name)[-1:] + words(name)[:1])


def may_name_a_time(name: str) -> bool:
    """As `names_a_date`, for names such as `time` or `created` that a measurement can have too."""
    return not _TIME_WORDS.isdisjoint(words(name)[-1:] + words(name)[:1])


def mentions_a_code(name: str) -> bool:
    """Whether a code's word is anywhere in a question, or run into a name such as `artistid`."""
    parts = words(name)
    is_run_in = bool(parts) and re.search(r"\w{3}id$", parts[-1]) and not _NO_ID.search(parts[-1])
    return bool(is_run_in) or not {"zip", "zipcode", "postcode", "postal"}.isdisjoint(parts)


def names_a_code(name: str) -> bool:
    """Whether whole numbers under this name are labels, not amounts."""
    parts = words(name)
    if not parts:
        return False
    is_code = parts[-1] in _CODE_WORDS or parts[-1].endswith(("zip", "zipcode", "postcode"))
    return is_code or parts[0] == "id" or bool(_OWNERS.fullmatch("".join(parts)))


def may_name_a_code(name: str) -> bool:
    """As `names_a_code`, for names such as `ring_number` or `account` that a count can have too."""
    parts = words(name)
    if not parts:
        return False
    return parts[-1] in _NUMBER_WORDS or is_named(name, "person") or is_named(name, "invoice")


def names_a_dotted_code(name: str) -> bool:
    """Whether even numbers with a point are labels under this name, as in `icd9` or `dx_code`."""
    return re.fullmatch(r".*\bcode( \d+)?|icd( \d+)?( cm)?", " ".join(words(name))) is not None


def may_name_a_dotted_code(name: str) -> bool:
    """As `names_a_dotted_code`, for names such as `dx` that a measurement can have too."""
    parts = [word for word in words(name) if not word.isdigit()]
    return bool(parts) and (parts[-1] in _DOTTED_WORDS or names_a_code(name))
