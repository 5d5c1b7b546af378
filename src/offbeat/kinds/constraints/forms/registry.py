"""The forms by name."""

from offbeat.kinds.constraints.constraint import Constraint
from offbeat.kinds.constraints.forms.consensus import Consensus
from offbeat.kinds.constraints.forms.dependency import Dependency
from offbeat.kinds.constraints.forms.duplicate import Duplicate
from offbeat.kinds.constraints.forms.formula import Equation
from offbeat.kinds.constraints.forms.order import Order
from offbeat.kinds.constraints.forms.placeholder import Placeholder
from offbeat.kinds.constraints.forms.unknown import Unknown

# Placeholders come first, since formulas and orders pass over them. Duplicates come last, since
# a column that follows from others makes no repeat less likely.
FORMS: dict[str, type[Constraint]] = {
    form.form: form
    for form in (Placeholder, Dependency, Equation, Order, Unknown, Consensus, Duplicate)
}
RULES = [name for name, form in FORMS.items() if form.is_rule]
