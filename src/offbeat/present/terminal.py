"""Findings as text."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from offbeat.data import origins
from offbeat.data.schema import LINE_ROLES
from offbeat.findings import tables
from offbeat.findings.description import Description
from offbeat.findings.result import BATCH, Result
from offbeat.findings.section import Section
from offbeat.present.remarks import caution, further_reasons, has_few_cases, is_remarked, remarks
from offbeat.present.samples import Sample, Sampler
from offbeat.present.screen import Screen, columns_of, fitting
from offbeat.present.subjects import Subjects, flat
from offbeat.text.messages import Interface, Message, OnCases, essentials, flag, worded

_BREAKING = 3  # rows shown that break a rule
_SAMPLED = 20  # rules that get such rows
_CELL = 24  # characters, so that a few columns fit a line
_COLUMNS = 40  # more than fit a line
_COLOURS = {"holds": "green", "fails": "red"}


def listing(
    found: Result,
    screen: Screen,
    *,
    most: int | None,
    commands: Mapping[str, list[str]],
    verbose: bool,
) -> Iterator[str]:
    """Give the text in pieces: at most `most` findings a section, each with its kind's command."""
    if found.is_one_list:
        yield from _one_list(found, screen, commands, verbose)
        return
    subjects = Subjects(found)
    sampler = Sampler(found, on_screen=True) if found.is_verdict else None
    for section in found.sections:
        kind = section.description
        if section is not found.sections[0]:
            yield "\n"
        if found.kind == "scan" or len(found.sections) > 1:
            yield screen.paragraph(f"{found.title_of(section)}: {kind.tells}", bold=True)
        size = section.frame.height
        shown = size if most is None else min(size, most)
        digits = len(str(shown))
        for place, finding in enumerate(_findings(found, section, shown)):
            lead = f"{place + 1:>{digits}}. " if found.kind == "scan" or size > 1 else ""
            if found.kind == "scan":  # a screen has no room for it
                finding.pop("stands_for", None)
            yield _entry(kind, finding, lead, screen, verbose)
            is_in_doubt = finding.get("verdict") == "unclear" and "reason" in section.frame
            if sampler and kind.has_counterexamples and place < _SAMPLED and not is_in_doubt:
                [own] = subjects.of(kind, [section.frame.row(place, named=True)])
                sample = sampler.sample(section, place, _BREAKING, own)
                title = kind.records_title(found.context_of(section), checked=True)
                yield _breaking(sample, title, " " * len(lead), screen)
        if shown < size:
            yield screen.paragraph(f"... and {size - shown:,} more in the saved file.")
        if not size and (found.kind == "scan" or not section.notes):
            yield f"{section.when_empty}\n"
        # Any note may be the one that explains an empty list.
        notes = _notes(found, section, verbose or not (size or found.kind == "scan"))
        if size and notes and found.kind != "scan":
            yield "\n"
        yield from (screen.paragraph(note, dim=size > 0) for note in notes)
        if size and section.kind in commands:
            yield _command(_in_view(commands[section.kind], found, section), screen)
    if not found.sections:
        yield "Nothing found.\n"


def _one_list(
    found: Result, screen: Screen, commands: Mapping[str, list[str]], verbose: bool
) -> Iterator[str]:
    """List a scan by rank, then the plain structure, then how to get more of a kind."""
    entries = [
        (finding, section)
        for section in found.sections
        for finding in tables.described(found, section, 0, BATCH).to_dicts()
    ]
    entries.sort(key=lambda entry: entry[0]["rank"])
    plain = [finding for finding, _ in entries if finding["plain"]]
    ranks: dict[str, list[str]] = {}
    for finding, section in entries[: len(entries) - len(plain)]:
        finding.pop("stands_for", None)  # a screen has no room for it
        lead = f"{finding['rank']:>{len(str(len(entries) - len(plain)))}}. "
        yield _entry(section.description, finding, lead, screen, verbose)
        ranks.setdefault(section.kind, []).append(str(finding["rank"]))
    if not ranks:
        advice = "To look closer at one column or item, name it with {--target}."
        if found.parameters.get("target"):
            advice = "Try another {--target}, or none."
        yield screen.paragraph(Message("Nothing stands out. " + advice).worded(Interface.COMMAND))
    if plain:
        yield "\n" + screen.paragraph("Plain structure", bold=True)
        yield from (screen.paragraph(finding["text"], "- ") for finding in plain)
    notes = [note for one in found.sections for note in _notes(found, one, verbose)]
    if ranks:
        kinds = "; ".join(f"{kind} {', '.join(some)}" for kind, some in ranks.items())
        notes.append(f"By kind: {kinds}." if verbose else f"Kinds: {', '.join(ranks)}.")
    if notes:
        yield "\n" + "".join(screen.paragraph(note, dim=True) for note in dict.fromkeys(notes))
    if ranks and (first := entries[0][1]).kind in commands:
        yield _command(_in_view(commands[first.kind], found, first), screen)


def _notes(found: Result, section: Section, verbose: bool) -> list[str]:
    """Word a section's notes: all, or those that could change how a finding is read."""
    on_cases = (one for one in section.notes if isinstance(one, OnCases) and _rests_on_cases(found))
    notes = section.notes if verbose else [*on_cases, *essentials(section.notes)]
    return [worded(note, Interface.COMMAND) for note in notes]


def _rests_on_cases(found: Result) -> bool:
    return any(
        has_few_cases(section.description, finding)
        for section in found.sections
        if "unit_count" in section.frame
        for finding in section.frame.iter_rows(named=True)
    )


def _in_view(command: list[str], found: Result, section: Section) -> list[str]:
    """Add the options that make a kind's command take the lines as this section does."""
    if found.is_log:  # whose session is among the options already
        return command
    given = {"layout": "table"} if "lines" in found.data else {}
    if found.is_of_lines(section) or "lines" not in found.data:
        read = found.data.get("lines") or found.data["options"]
        given = {role: read[role] for role in LINE_ROLES if read.get(role)}
    flags = (flag(key, shlex.quote(",".join(flat([own])))) for key, own in given.items())
    typed = {word.partition(" ")[0] for word in command}
    words = (one.worded(Interface.COMMAND) for one in flags)
    return [*command, *(word for word in words if word.partition(" ")[0] not in typed)]


def _findings(found: Result, section: Section, count: int) -> Iterator[dict[str, Any]]:
    kind = section.description
    used = {*kind.sketched, *([kind.size] if "unit_count" in section.frame else [])}
    for start in range(0, count, BATCH):
        batch = tables.described(found, section, start, min(BATCH, count - start))
        needed = [name for name in batch.columns if is_remarked(name) or name in used]
        yield from batch.select(needed).iter_rows(named=True)


def _entry(
    kind: Description, finding: Mapping[str, Any], lead: str, screen: Screen, verbose: bool
) -> str:
    text = screen.paragraph(finding["text"], lead)
    if len(finding) == 1:
        return text
    indent = " " * len(lead)
    for reason in further_reasons(finding):
        text += screen.paragraph(reason, indent + "- ")
    text += screen.sparkline(*kind.sketch(finding), indent)
    mark = caution(finding)
    if not (verbose or has_few_cases(kind, finding)):
        finding = {**finding, "unit_count": None}
    said = remarks(kind, finding)
    if mark:
        said.insert(0, f"verdict: {mark}" if finding.get("verdict") else mark)
    if not said:
        return text
    style = {"fg": _COLOURS.get(mark, "yellow")} if mark else {"dim": True}
    return text + screen.paragraph(f"[{'; '.join(said)}]", indent, **style)


def _breaking(sample: Sample | None, title: str, indent: str, screen: Screen) -> str:
    """Lay out as many of a sample's columns as fit."""
    if not (sample and sample.total):
        return ""
    title = f"{title} ({len(sample.rows)} of {sample.total:,}):"
    indent += "  "
    room = screen.width - len(indent)
    lines = [""] * (len(sample.rows) + 1)
    table = _columns(sample)
    for place, column in enumerate(table):
        cells = [screen.safe(cell) for cell in column]
        widest = max(map(columns_of, cells))
        width = min(widest, room if place == len(table) - 1 else _CELL)
        if width > room:
            break
        lines = [
            line + _padded(cell, width) + "  " for line, cell in zip(lines, cells, strict=True)
        ]
        room -= width + 2
        if room < 4:
            break
    text = "".join(f"{indent}{line.rstrip()}\n" for line in lines)
    return screen.paragraph(title, indent[2:]) + text


def _columns(sample: Sample) -> list[list[str]]:
    """Give each column's name and its cells. A basket leads with the finding's own items."""
    source, rows = sample.source, sample.rows
    table = [[source.dataset.sort.noun, *map(str, rows["row"] + 1)]]
    for cells in source.cells(rows, sample.columns[:_COLUMNS]):
        own = () if cells.name in source.events else sample.own
        values = (sorted(flat([one]), key=lambda x: x not in own) for one in cells.texts.to_list())
        table.append([cells.name, *(", ".join(some).strip() for some in values)])
    if (places := source.places(rows["record"])).width:
        table.append(["found at", *(origins.said(one) or "" for one in places.to_dicts())])
    return table


def _padded(cell: str, width: int) -> str:
    if columns_of(cell) > width:
        cell = cell[: fitting(cell, width - 3)] + "..."
    return cell + " " * (width - columns_of(cell))


def _command(words: list[str], screen: Screen) -> str:
    """Write a command so that it can be pasted, over several lines if need be."""
    lines = ["More:"]
    for word in map(screen.safe, words):
        if columns_of(f"{lines[-1]} {word} \\") > screen.width:
            lines[-1] += " \\"
            lines.append(" ")
        lines[-1] += f" {word}"
    return screen.style("\n".join(lines), dim=True) + "\n"
