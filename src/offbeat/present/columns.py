"""A schema as text."""

from collections.abc import Iterator

from offbeat.data.schema import Schema
from offbeat.present.screen import Screen, columns_of

_WIDEST_NAME = 26  # a longer one gets a line of its own


def schema_listing(schema: Schema, screen: Screen) -> Iterator[str]:
    """Give each column with its type, and under that each of its roles, all with reasons."""
    if not schema.types:
        yield screen.paragraph(
            f"Its layout is {schema.layout}: it has only items, which have no types or roles."
        )
        return
    kinds = {name: f"{kind}: {schema.reasons[name]['type']}" for name, kind in schema.types.items()}
    kinds |= dict.fromkeys(schema.gaps, "gap: the later date keeps close to the earlier")
    names = {name: screen.safe(name) for name in kinds}
    width = min(max(map(columns_of, names.values())), _WIDEST_NAME, screen.width // 3) + 2
    for name, kind in kinds.items():
        reasons, lead = schema.reasons.get(name, {}), names[name]
        if columns_of(lead) + 2 > width:
            yield screen.paragraph(name)
            lead = ""
        lead += " " * (width - columns_of(lead))
        yield screen.paragraph(kind, lead)
        for role in schema.roles_of(name):
            yield screen.paragraph(
                f"{role.replace('_', ' ')}: {reasons[role]}", " " * width, bold=True
            )
    restating = [" = ".join(group) for group in schema.groups.get("restates", ())]
    summary = {
        "Time": ", ".join(schema["time"]) or "none",
        "Outcomes, the likeliest first": ", ".join(schema["outcome"]) or "none",
        "Columns that agree one to one, or rise and fall together": "; ".join(restating),
    }
    yield "\n"
    yield from (screen.paragraph(f"{what}: {said}.") for what, said in summary.items() if said)
