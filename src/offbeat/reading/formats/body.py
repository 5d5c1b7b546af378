"""Find the body of a grid, and decide whether it is a table or baskets."""

from collections.abc import Sequence
from dataclasses import replace

from offbeat.errors import EmptyError
from offbeat.reading.columns.basket_column import find_list_column
from offbeat.reading.columns.strings import are_bases
from offbeat.reading.formats.footer import n_remarks
from offbeat.reading.formats.grid import FrameGrid, Grid
from offbeat.reading.formats.header import PLAIN, header_doubt, is_quantity
from offbeat.reading.formats.lines import take_baskets
from offbeat.reading.formats.readings import holds_baskets
from offbeat.reading.formats.table import take_table
from offbeat.reading.formats.top import MOST_ABOVE, Top, find_top, gaps_before
from offbeat.reading.options import Settings
from offbeat.reading.records import Cells, Records
from offbeat.reading.rows import Row
from offbeat.text.messages import Detail
from offbeat.text.wording import with_options

# Most files have a header, so it takes evidence to deny one. From here up to 0, the user is asked.
_DOUBT = -1.5


def read_grid(grid: Grid, settings: Settings) -> Records:
    places, rows = grid.filled_head()
    if not rows and not (settings.in_lines or len(grid.head) > MOST_ABOVE):
        raise EmptyError("There is no data in it.")
    if not rows or (settings.in_lines and not settings.item):
        records: Records = take_baskets(grid, settings)
    else:
        gaps = gaps_before(places)
        end = len(rows) - n_remarks(rows, gaps)
        top = _with_header(find_top(rows[:end], gaps, grid.header), grid, settings)
        header, body = [] if top.header is None else rows[top.header], rows[top.start : end]
        is_open = body and not (settings.layout or settings.names_columns)
        if is_open and holds_baskets(header, top.evidence, body, grid.separator == " ", settings):
            records = take_baskets(grid, settings)
        else:
            _refuse_doubt(top, body, grid, settings)
            records = take_table(grid, top, body, settings)
    notes = (*grid.notes(), *records.notes)
    if grid.separator not in (None, ",", settings.separator):
        name = {" ": "spaces", "\t": "tabs"}.get(grid.separator or "", repr(grid.separator))
        notes = (Detail(with_options(f"Cells are separated by {name}", "separator")), *notes)
    return records if notes == records.notes else replace(records, notes=notes)


def read_framed(records: Records, settings: Settings) -> Records:
    """Read a frame as the file that it was loaded from would be read."""
    frame = records.frame
    if not isinstance(records, Cells) or frame.width < 2 or frame.is_empty():
        return records
    if any(kind.is_nested() for kind in frame.dtypes):
        return records
    if settings.in_lines and (find_list_column(frame, settings) or any(map(are_bases, frame))):
        return records
    grid = FrameGrid(records, has_names=settings.header is not False)
    if not any(map(any, grid.head[grid.header is not None :])):
        return records
    found = read_grid(
        grid, replace(settings, header=(settings.header and grid.header is None) or None)
    )
    return found if found is records else replace(found, notes=(*records.notes, *found.notes))


def _with_header(top: Top, grid: Grid, settings: Settings) -> Top:
    """Let the user overrule what was found. A frame with no names needs a plain header."""
    wanted = settings.header
    if wanted is None and isinstance(grid, FrameGrid):
        wanted = True if top.start == 0 == grid.header else None
        if grid.header is None and top.evidence < PLAIN:
            wanted = False
    if wanted and top.header is None:
        return Top(top.start + 1, top.start, top.evidence)
    if wanted is False and top.header is not None:
        return Top(top.header, None, top.evidence)
    return top


def _refuse_doubt(top: Top, body: Sequence[Row], grid: Grid, settings: Settings) -> None:
    is_open = top.header is None and settings.header is None and not isinstance(grid, FrameGrid)
    if is_open and _DOUBT < top.evidence < 0 and not all(map(is_quantity, body[0])):
        raise header_doubt(body[0])
