"""Every list of words that hints at what a column is. Only reading consults them.

They cover the usual exports, in English and a few other languages. A column under any other
heading is judged by its cells alone, and a schema overrides both.
"""

import math
import re
from functools import lru_cache
from itertools import takewhile

from offbeat.reading.text import words

_SERIAL = r"(id|no|nr|nbr|num|number|#|key|code|ref|nummer|numero)"
_ORDER = (
    "invoice|order|transaction|trans|txn|tx|basket|receipt|cart|bill|session|sale|visit|ticket"
    "|purchase|rechnungs?|bestell(ung)?|beleg|bon|facture|factura|commande|pedido"
)
_CUSTOMER = "customer|cust|member|user|client|account|card|household|shopper|kunden?"
_GOODS = "item|product|prod|article|stock|goods|artikel|produkt|produit|producto|articulo"
_STORE = "store|shop|branch|outlet|till|register|filiale|kasse"
_SOLD = "ordered|sold|purchased|shipped|invoiced|billed|delivered"

# For `is_named`: the whole heading, with its words run together.
_HEADINGS = {
    "basket": rf"(sales?)?({_ORDER}){_SERIAL}?|tid",
    "invoice": rf"(invoice|receipt|basket){_SERIAL}?|(order|transaction|bill|cart){_SERIAL}",
    "case": rf"(case|trace|session|ticket|visit|incident|journey|request){_SERIAL}?",
    "event": "(activity|event|action|stage|task|page|operation)(name|type)?",
    "customer": rf"({_CUSTOMER})({_SERIAL}|name)?",
    "item": rf"(line)?({_GOODS})s?{_SERIAL}?|(line)?(item|product)?(sku|upc|ean|barcode)(id|code)?",
    "label": rf"(line)?({_GOODS})(name|title|desc|description)",
    "list": rf"({_GOODS}|{_ORDER})(s|s?list|sets?|names|s(bought|purchased))",
    "description": "desc|description|bezeichnung",
    "quantity": (
        rf"(line)?(item|order|sales?|net|total|{_SOLD})?"
        rf"(quantity|qty|units|menge|anzahl|quantit[eé]|qt[eé]|cantidad)({_SOLD}|pcs|units|each)?"
    ),
    "merchant": (
        rf"(merchant|merch|vendor|supplier|payee|seller|terminal|shop|store)({_SERIAL}|name)?"
    ),
    "store": rf"({_STORE})({_SERIAL}|name)?",
    "batch": (
        r"(source|etl)?(batch|load|upload|run|job|export|import|extract|snapshot|file)"
        rf"({_SERIAL}|name|label)?"
    ),
    "weight": "freq|frequency|counts?|n|cases|number|num|anzahl|weight|total",
    "counter": r"(unnamed0|index|idx|row(id|no|num|number|names?)?|no|nr|#)",
    "numbered": rf"({_CUSTOMER}|{_ORDER}|{_GOODS}|store|merchant|merch|terminal|vendor){_SERIAL}",
}

# The names of a log's fields, with only their letters. The likeliest comes first.
LOG_FIELDS = {
    "time": "timestamp time ts datetime asctime eventtime realtimetimestamp timemillis date t",
    "level": "level loglevel levelname severity severitytext lvl priority l",
    "source": "logger loggername source component service servicename module syslogidentifier app "
    "sourcecontext name",
    "message": "message msg event log text body content textpayload mt m",
    "host": "host hostname",
    "address": "address ip clientip remoteip remoteaddr sourceip srcip ipaddress",
    "user": "user username userid remoteuser",
}
# In a log's messages:
FAILURE = (
    r"(?i:\b(?:fail\w*|errors?|\w*exception|fatal|panic|denied|refused|rejected|invalid|illegal"
    r"|unauthori[sz]ed|forbidden|cannot|can't|could not|couldn't|unable|timed? ?out|abort\w*"
    r"|crash\w*|corrupt\w*|killed|segfault|out of memory|no space|exceeded|unreachable"
    r"|abnormal\w*|lost|break-in|incorrect|not allowed|not permitted)\b)"
    r"|^[A-Z]+ \S+ [45][0-9][0-9]$"
)
# A word that says what happened is never a value, however many others stand in its place.
TELLING = (
    r"^(?:[A-Z_]{2,}|[0-9]+|(?i:[\w-]{2,}(?:[^e]ed|ing|error|exception)|ok|not|no|up|down|on|off|in|out"
    r"|start|stop|open|close|begin|end|done|complete|success\w*|fail\w*|errors?|timeout|lost|sent"
    r"|found|full|ready|busy|idle|dead|(?:un)?(?:available|healthy|reachable)|(?:in)?(?:valid|active)))$"
)
# What may follow "user" and be nobody's name, and the accounts that every system has.
NO_NAME = (
    r"^(?i:\w{3,}(?:[^e]ed|ing|tion)|a|an|the|is|was|has|have|had|not|no|does|did|can|cannot|may|must"
    r"|will|and|or|to|of|for|from|with|in|on|at|by|as|that|user|unknown|invalid|illegal|name|id|data"
    r"|info|list|log[io]n|logout|sessions?|requests?|agent|input|interface|space|mode|group|error"
    r"|failure|password|profile|account|manager|slice|settings|access|activity|state|status|count"
    r"|service|success|successful|ok|none|null|true|false|exists|already|successfully|runtime"
    r"|classpath)$"
)
SYSTEM_USER = r"^(?i:root|admin|administrator|guest|test|nobody|anonymous|system|daemon)$"

# For `mentions`, `ends_with` and `is_about`: one word of a heading.
_WORDS = {
    "id": "id|uuid|guid",
    "code": (
        r"id|uuid|guid|code|\w*(zip|zipcode|postcode)|plz|mcc|sku|ean|upc|isbn|iban|barcode|phone"
        "|telephone|ssn|fips|naics|name"
    ),
    "postcode": "zip|zipcode|postcode|postal",
    "run-in id": r"(?!\w*(pa|val|ac|flu|liqu|sol|lip|hum|rap|gr|cov|o)id$)\w{3,}id",
    "number": "no|nr|num|number|#|ref|key",
    "serial": r"id|no|nr|nbr|\w*num|number|nummer|#|key|ref",
    "labelled": (
        f"{_STORE}|team|dept|department|region|district|state|county|reason|cause|site|zone|ward"
        "|type|subject|school|cent(er|re)|firm"
    ),
    "numbered": "flight|train|bus|route|room|seat|gate|badge|batch|lot|serial|port",
    "dotted": "diagnosis|diag|dx|version|release|section|clause",
    "date": "date|datetime|timestamp|datum|fecha",
    "time": "time|day|at|created|updated|ts|when|hhmm|zeit",
    "planned": "scheduled|planned|due|expected|promised|expiry|expires|birth|born|dob|updated",
    "short year": "year|yr",
    "year": r"year\w{0,4}|yr|jahr|ann[eé]e|a[nñ]o",
    "month": "month|mnth|mon|mo|monat|mois|mes",
    "day": "day|tag|jour|d[ií]a",
    "hour": "hour|hr|stunde|heure|hora",
    "minute": "minute",
    "status": (
        "outcome|result|response|target|label|class|classification|status|decision|verdict"
        "|diagnosis|success|failure|failed|passed|approved|accepted|rejected|converted|cancell?ed"
        "|returned|late|defect|defective|fraud|default|defaulted|churn|churned|attrition|died"
        "|dead|death|survived"
    ),
    "happening": (  # what happened to a case, beside its status
        "survival|relapse|vote|voted|choice|chosen|win|won|winner|admit|admitted|denied|deny"
        "|hired|purchased?|bought|clicked|spam|species|resp|y"
    ),
    "outcome": (
        "profit|sales|revenue|price|value|total|amount|cost|salary|l?n?wages?|earnings|score|rating"
        "|yield|delay|loss|claims|count|cnt|freq|actual|y|outcome|response|result|target|mortality"
        "|deaths|cases|visits|accidents|fatalities|gpa|math|read|satisfaction|growth|returns?|wins"
        "|tip|margin|demand|output|spend|expenditure|gross|rate|survival|life|duration"
    ),
    "trait": (  # what a case is, or was given
        r"age|sex|gender|(fe)?male|race|ethnic\w*|black|white|hispanic|asian|married|marital|height"
        r"|educ\w*|exper\w*|tenure|kids|children|urban|rural|north|south|east|west|size|area|pop"
        r"|population|week|weekday|day|season|quarter|wave|period|start|stage|group|treat\w*|trt|arm"
        r"|dose|block|type|plan|site|index|lag\w*|pre|prev\w*|baseline"
    ),
    "coordinate": "lat|latitude|long?|lng|longitude",
    "total": "total|subtotal|sum",
    "rate": "price|rate|ratio|per|percap|average|avg|mean|median|percent|pct",
    "large": (  # measures that are often in the hundreds of millions
        "volume|population|pop|gdp|bytes|cap|turnover|profit|assets|debt|views|budget|gross|worth"
        "|ns|ms|reads|exports|imports|shares"
    ),
    "measure": (
        r"years?|months?|weeks?|days?|hours?|minutes?|seconds?|age|count|score|size|quantity|qty"
        r"|weight|height|length|distance|duration|time|temp\w*|rate|ratio|percent|pct|bytes|educ\w*"
    ),
    "size": "age|experience|tenure|weight|height|length|width|distance|duration|price|population",
    "signed": r"elev\w*|alt|altitude|balance|profit|margin|returns?|delay|temp\w*|offset",
    "latitude": "lat|latitude",
    "transformed": r"log\w*|ln|diff\w*|change|delta|growth|net|z|std|scaled|cent\w*ed|resid\w*",
    "money": "amount|price|cost|total|balance|salary|income",
    "place": (
        r"\w*(country|state|region|city)|province|county|town|district|borough|zone|area|origin"
        "|dest|destination|airport|station|store|shop|branch|site|ward|continent|location|zip"
        "|zipcode|postcode|postal"
    ),
    "thing": (  # goods and kinds
        r"\w*(category|type|status|amount)|department|dept|product|item|article|sku|brand|model"
        "|make|drug|medication|diagnosis|icd|procedure|treatment|condition|disease|species|breed"
        "|colou?r|language|currency|occupation|job|industry|service|kind|class|group|segment|level"
        "|grade|genre|reason|method|mode|channel|outcome|mcc|label|plan|priority|tier|sector"
    ),
    "goods": "sku|product|item|article|brand|model|drug|medication|diagnosis|disease|species|city",
    "person": (  # those who are named, and the things that name them
        "customer|cust|client|member|user|account|acct|card|household|shopper|patient"
        "|(sales)?person|employee|emp|worker|student|pupil|teacher|doctor|physician|nurse|clinician"
        "|surgeon|driver|passenger|guest|tenant|owner|holder|cardholder|buyer|seller|payee|payer"
        "|sender|recipient|beneficiary|borrower|applicant|claimant|donor|author|manager|cashier"
        "|clerk|approver|participant|respondent|subscriber|attendee|kunden?|cliente|paciente"
        "|mitarbeiter|(first|last|middle|full|sur|nick|user|vor|nach)?name|nom|pr[eé]nom|nombre"
        "|apellidos?|login|e?mail|phone|telephone|tel|mobile|fax|address|ip|ssn|iban|mrn|passport"
        "|uuid|guid|id"
    ),
    "often a person": "agent|rep|provider|staff|operator|by|to|subject|(p|pat|u?subj)id",
    "card": "card",
}
_BOUNDS = {"size": (0, math.inf), "month": (1, 12), "latitude": (-90, 90)}
_SUFFIX = rf"({_SERIAL}|name|\d+)"  # these say how a thing is named, and not what it is
_LINKS = ("of", "for", "de", "du", "der", "des", "van")  # a `head of department` is a head
_ABOUT = ("is", "has", "num", "number", "n", "type", "kind")  # `has_email`, `type of customer`
_MONEY = (  # from the surest
    r"(amount|\bamt|\bamnt|betrag|\bmontant|\bimporte?|\bmonto|\bbedrag)\b",
    r"^total$",  # beside it, a price is that of one piece
    r"\b(spend|spent|paid|payment|price|cost|fare|charges?|debit|revenue|sales|usd|eur|gbp)$",
    r"^(sum|value)$|\b(profit|salary|wages?|income|earnings|fees?)\b",
)

# What the cells of ordinary categories say. A column of such words names nobody.
_CATEGORY_WORDS = """
yes no true false unknown na none other others not non never always often sometimes any all both
male female man woman men women boy girl adult child senior junior single married widow own rent
high low medium mid middle large small big short tall very more less over under above below top
good bad poor fair great best better worse normal mild severe major minor full part half empty
new old first second third last next early late fast slow hot cold warm cool wet dry light heavy
north south east west central left right front back up down in out on off inner outer urban rural
open close done sent paid unpaid free sold lost won win loss pass fail error ok success alive dead
red green blue yellow orange purple pink grey gray black white brown gold silver bronze dark
basic plus pro premium standard regular express economy business corporate consumer private public
home office work school store shop online web app mobile phone email mail post air sea road rail
car bus truck bike ship van cash card credit debit check cheque bank transfer wire visa loan tax
day week month year night summer winter spring autumn fall weekend quarter hour time level class
type group control placebo test sample case team unit service support sales finance legal retail
food drink water milk bread fruit meat fish tea coffee wine beer oil gas petrol diesel electric
sun rain snow wind cloud clear storm house flat room order return refund claim health care pain
and or of the with without for to per than at by ja nein oui si nej tak nie
mon tue wed thu fri sat monday tuesday wednesday thursday friday saturday sunday jan feb mar apr
may jun jul aug sep oct nov dec january february march april june july august september october
november december
"""
_ENDINGS = "tion|sion|ment|ness|ity|ive|ous|ful|less|able|ible|ical|ial|ual|ware|logy|ics|ied|ted"
CATEGORY_WORDS = _CATEGORY_WORDS.split()
CATEGORY_ENDING = rf"[a-z]{{3}}({_ENDINGS})s?$|[a-z]{{4}}ed$"
ANSWER = r"(?i)^(yes|no|y|n|true|false|t|f|0|1|unknown|n/?a)$"


# Words that give one answer. Those of a pair of opposites stand together.
SYNONYMS = (
    (("yes", "y", "true", "t", "1"), ("no", "n", "false", "f", "0")),
    (("male", "m"), ("female", "f")),
)


def is_named(name: str, *hints: str) -> bool:
    """Whether the whole heading is one that such columns go by."""
    return any(re.fullmatch(_HEADINGS[hint], "".join(words(name))) for hint in hints)


def mentions(name: str, *hints: str) -> bool:
    return any(_is(word, *hints) for word in words(name))


def ends_with(name: str, *hints: str) -> bool:
    return any(_is(word, *hints) for word in words(name)[-1:])


def is_about(name: str, *hints: str) -> bool:
    """`patient_no` and `CARDNUM` are about a patient and a card, and `card_type` about a type."""
    parts = list(takewhile(lambda word: word not in _LINKS, _bare(name))) or _bare(name)
    while len(parts) > 1 and re.fullmatch(_SUFFIX, parts[-1]):
        parts.pop()
    stem = re.sub(f"(?<=.){_SUFFIX}$", "", parts[-1])
    is_known = _is(stem, "person", "place", "thing", "measure", "money")
    return _is(stem if is_known else parts[-1], *hints)


def counts_or_flags(name: str) -> bool:
    """Whether it only tells of something, as `has_email` and `visits per user` do."""
    parts = _bare(name)
    return (len(parts) > 1 and parts[0] in _ABOUT) or "per" in parts


def is_ordinary(name: str) -> bool:
    """Places, goods, kinds and measures are nobody's name, however many values they have."""
    is_plain = is_about(name, "place", "thing", "measure", "money", "coordinate")
    return counts_or_flags(name) or (is_plain and not mentions(name, "postcode"))


def is_personal(name: str) -> bool:
    return is_about(name, "person") and not is_ordinary(name)


def money_rank(name: str) -> int:
    """Give 1 for the surest names of a sum of money, more for less sure ones, and else 0."""
    joined = " ".join(words(name))
    return next((rank for rank, one in enumerate(_MONEY, 1) if re.search(one, joined)), 0)


def bounds_of(name: str) -> tuple[float, float] | None:
    """Give the least and the most that a number under this name can be, if the name says."""
    known = (bounds for hint, bounds in _BOUNDS.items() if is_about(name, hint))
    return (-math.inf, math.inf) if mentions(name, "transformed", "signed") else next(known, None)


def names_a_time(name: str, hint: str) -> bool:
    return any(_is(word, hint) for word in words(name)[:1] + words(name)[-1:])


def names_a_code(name: str) -> bool:
    """Whether whole numbers under this name are labels, not amounts."""
    return ends_with(name, "code") or words(name)[:1] == ["id"] or is_named(name, "numbered")


def may_name_a_code(name: str) -> bool:
    """As `names_a_code`, for names such as `ring_number` or `account` that a count can have too."""
    return ends_with(name, "number") or is_named(name, "customer", "invoice")


def names_a_label(name: str) -> bool:
    """Whether small whole numbers under it stand for stores, reasons and the like."""
    is_label = is_about(name, "labelled") and not counts_or_flags(name)
    return is_label or ends_with(name, "run-in id")


def names_a_dotted_code(name: str) -> bool:
    """Whether even numbers with a point are labels under this name, as in `icd9` or `dx_code`."""
    return re.fullmatch(r".*\bcode( \d+)?|icd( \d+)?( cm)?", " ".join(words(name))) is not None


def _bare(name: str) -> list[str]:
    return words(re.sub(r"\(.*?\)", "", name)) or [""]


@lru_cache(4096)
def _is(word: str, *hints: str) -> bool:
    return any(re.fullmatch(_WORDS[hint], word) for hint in hints)
