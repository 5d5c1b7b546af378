"""The forms of constraints. Each finds its own, applies them to rows, and says them."""

from offbeat.constraints.constraint import Constraint
from offbeat.constraints.forms.condition import Condition
from offbeat.constraints.forms.consensus import Consensus
from offbeat.constraints.forms.dependency import Dependency
from offbeat.constraints.forms.duplicate import Duplicate
from offbeat.constraints.forms.format import Format
from offbeat.constraints.forms.formula import Equation
from offbeat.constraints.forms.order import Order
from offbeat.constraints.forms.placeholder import Placeholder
from offbeat.constraints.forms.range import Range
from offbeat.constraints.forms.spelling import Spelling
from offbeat.constraints.forms.unknown import Unknown

# Placeholders come first, since ranges, formulas and orders pass over them. Duplicates come last,
# since a column that follows from others makes no repeat less likely.
_OF_CELLS = (Placeholder, Format, Spelling, Range)
FORMS: dict[str, type[Constraint]] = {
    form.form: form
    for form in (*_OF_CELLS, Dependency, Equation, Order, Unknown, Consensus, Duplicate, Condition)
}
RULES = [name for name, form in FORMS.items() if form.is_rule]
CELLWISE = [name for name, form in FORMS.items() if form.is_cellwise]
