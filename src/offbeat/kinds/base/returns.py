"""Say what `value` makes of the lines of long data that are no purchase."""

from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.text.numbers import number
from offbeat.text.wording import counted


def notes_on_returns(data: Minable, column: str | None, run: Run) -> list[str]:
    if column is None or not data.keys:
        return []
    templates = (
        "Values are net of {lines} of returns, whose {column} comes to {total}.",
        "No value includes {lines} in no basket, such as returns on a receipt of their own. "
        "Their {column} comes to {total}.",
    )
    sums = data.summed(lambda part, _: part.other_lines(column), run).tolist()
    return [
        text.format(lines=counted(int(n), "line"), column=column, total=number(round(total, 2) + 0))
        for text, (n, total) in zip(templates, sums, strict=True)
        if n
    ]
