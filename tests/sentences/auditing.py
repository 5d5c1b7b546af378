"""Read sentences as a sceptical reader would, and hold each of their figures to the rows."""

import re
from decimal import Decimal

NUMBER = r"(?:under 0\.0*1|[-+]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?(?: [mb]illion)?)"


class Auditor:
    """A list of forms of words, each with a function that recounts what it states.

    A form is a regular expression in which `#name` stands for a number and `<name>` for any text.
    """

    def __init__(self):
        self.forms, self.met = {}, set()

    def form(self, pattern):
        pattern = re.sub(r"(?<!\?P)<(\w+)>", r"(?P<\1>.+?)", pattern)
        pattern = re.sub(r"#(\w+)", lambda name: f"(?P<{name[1]}>{NUMBER})", pattern)

        def register(recount):
            self.forms[recount] = re.compile(rf"(?:{pattern})(?: |$)")
            return recount

        return register

    def audit(self, text, world, **said):
        """Every word must belong to a form. What one form notes in `said`, later ones can use."""
        rest = text
        while rest:
            matches = ((recount, form.match(rest)) for recount, form in self.forms.items())
            recount, match = next(((r, m) for r, m in matches if m), (None, None))
            assert match, f"No form reads {rest!r}, in {text!r}"
            groups = {name: one for name, one in match.groupdict().items() if one is not None}
            try:
                recount(world, said, **groups)
            except AssertionError as error:
                raise AssertionError(f"The rows deny {text!r}: {error}") from None
            self.met |= {(recount.__name__, name) for name in (None, *groups)}
            rest = rest[match.end() :]
        return said

    def unmet(self):
        """Name the forms, and their optional parts, that no sentence had."""
        every = (
            (recount.__name__, name)
            for recount, form in self.forms.items()
            for name in (None, *form.groupindex)
        )
        return " ".join(f"{name}:{part}" for name, part in every if (name, part) not in self.met)


def read(text):
    return float(text.replace(",", "").replace(" million", "e6").replace(" billion", "e9"))


def about(text, value):
    """Assert that a computed figure is the value, rounded to three digits or more."""
    figure = Decimal(repr(read(text))).normalize()
    step = 10.0 ** min(figure.as_tuple().exponent, figure.adjusted() - 2) if figure else 0
    assert abs(read(text) - value) <= step / 2 + 1e-9, f"{text} should be {value}"


def agree(text, value, *, digits=None):
    """Assert that a figure is the value, rounded to the figure's last digit or to `digits`."""
    if text.startswith("under "):
        assert value < read(text[6:]), f"{value} is not {text}"
        return
    step = 10.0 ** Decimal(text.replace(",", "")).as_tuple().exponent
    if digits:
        step = 10.0 ** (Decimal(text.replace(",", "")).adjusted() + 1 - digits)
    assert abs(read(text) - value) <= step / 2 + 1e-9, f"{text} should be {value}"


def counts(*pairs):
    """Assert that each figure is the number of some rows. One that is left unsaid must be 0."""
    for text, rows in pairs:
        size = rows if isinstance(rows, int) else len(rows)
        assert read(text or "0") == size, f"{text} should be {size}"


def share(text, part, whole):
    """A share just short of all is rounded down, so that it is never 100%."""
    percent = 100 * len(part) / len(whole)
    if 99 < percent < 100:
        assert 0 <= percent - read(text) < 0.1 + 1e-9, f"{text}% should be {percent}"
    else:
        agree(text, percent, digits=2 if 0 < percent < 10 else None)
