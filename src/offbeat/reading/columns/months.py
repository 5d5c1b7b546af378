"""The names of months and weekdays in Europe's main languages."""

# ruff: noqa: RUF001 (these are other alphabets, and no look-alikes)

import unicodedata
from collections.abc import Collection
from functools import cache

# January to December, each with its other forms, such as the genitive that follows a day.
_NAMES = {
    "en": "january february march april may june july august september october november december",
    "de": "januar/jänner februar/feber märz/maerz/mrz april mai juni juli august september oktober "
    "november dezember",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre "
    "noviembre diciembre",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre "
    "dicembre",
    "pt": "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro "
    "dezembro",
    "ca": "gener febrer març abril maig juny juliol agost/ag setembre octubre novembre desembre",
    "ro": "ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie "
    "decembrie",
    "nl": "januari februari maart/mrt april mei juni juli augustus september oktober november "
    "december",
    "sv, da, no": "januari februari mars/marts april maj/mai juni juli augusti september oktober "
    "november december/desember",
    "fi": "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta "
    "syyskuuta lokakuuta marraskuuta joulukuuta",
    "hu": "január február március április május június július augusztus szeptember október "
    "november december",
    "pl": "styczeń/stycznia luty/lutego marzec/marca kwiecień/kwietnia maja czerwiec/czerwca "
    "lipiec/lipca sierpień/sierpnia wrzesień/września października listopada grudzień/grudnia",
    "cs": "leden/ledna února březen/března duben/dubna květen/května červen/června/čvn "
    "červenec/července/čvc srpen/srpna září říjen/října listopadu prosinec/prosince",
    "sk": "januára februára marec/marca apríla mája júna júla augusta september/septembra "
    "október/októbra november/novembra december/decembra",
    "hr": "siječanj/siječnja veljača/veljače ožujak/ožujka travanj/travnja svibanj/svibnja "
    "lipanj/lipnja srpanj/srpnja kolovoza rujan/rujna listopada studeni/studenoga "
    "prosinac/prosinca",
    "tr": "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    "el": "ιανουάριος/ιανουαρίου φεβρουάριος/φεβρουαρίου μάρτιος/μαρτίου απρίλιος/απριλίου "
    "μάιος/μαΐου ιούνιος/ιουνίου ιούλιος/ιουλίου αύγουστος/αυγούστου σεπτέμβριος/σεπτεμβρίου "
    "οκτώβριος/οκτωβρίου νοέμβριος/νοεμβρίου δεκέμβριος/δεκεμβρίου",
    "ru": "январь/января февраль/февраля марта апрель/апреля май/мая июнь/июня июль/июля августа "
    "сентябрь/сентября октябрь/октября ноябрь/ноября декабрь/декабря",
    "uk": "січень/січня лютий/лютого березень/березня квітень/квітня травень/травня "
    "червень/червня липень/липня серпень/серпня вересень/вересня жовтень/жовтня листопада "
    "грудень/грудня",
    "bg": "януари февруари март април май юни юли август септември октомври ноември декември",
}
ENGLISH = tuple(_NAMES["en"].title().split())
_SHORTEST = 3  # letters of an abbreviation
# A pattern for the weekday that a long date starts with. It is passed over.
WEEKDAY = (
    r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[a-zåöø]+[td]ag|mittwoch|mo|di|mi|do|fr|sa|so"
    r"|(?:lun|mar|mer|jeu|ven|sam|dim)(?:[a-z]*d[iì]|anche|es|tes)?|miércoles|jueves|viernes"
    r"|giovedì|s[aá]ba[dt]o|domingo|domenica|[a-zç]+-feira"
    r"|poniedziałek|wtorek|środa|czwartek|piątek|sobota|niedziela"
)


def month_number(word: str, language: str = "en") -> int | None:
    """Read a name in lower case. `language` settles those with two meanings, such as listopad."""
    word = _bare(word)
    return next(filter(None, (_spellings(one).get(word) for one in (language, *_NAMES))), None)


def month_numbers(names: Collection[str]) -> dict[str, int]:
    """Number those of a column's texts that name a month, in any letter case."""
    language = language_of([name.lower() for name in names])
    numbers = {name: month_number(name.lower().removesuffix("."), language) for name in names}
    return {name: number for name, number in numbers.items() if number}


def language_of(words: Collection[str]) -> str:
    """Choose the first language that has the most of these names."""
    bare = set(map(_bare, words))
    return max(_NAMES, key=lambda one: len(bare & _spellings(one).keys())) if bare else "en"


@cache
def _spellings(language: str) -> dict[str, int | None]:
    """Give each name its month, and so any start of it that no other month's has."""
    months = enumerate(_bare(_NAMES[language]).split(), 1)
    names = {name: month for month, forms in months for name in forms.split("/")}
    starts: dict[str, int | None] = {}
    for name, month in names.items():
        for start in (name[:size] for size in range(_SHORTEST, len(name))):
            starts[start] = month if starts.get(start, month) == month else None
    return starts | names


def _bare(text: str) -> str:
    """Drop the accents, as capitals and plain ASCII do. So too Turkish's lack of a dot."""
    letters = unicodedata.normalize("NFD", text.replace("ı", "i"))
    return "".join(one for one in letters if not unicodedata.combining(one))
