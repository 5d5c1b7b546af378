"""The pictures of an outlier, from the peers that its reasons saved."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from offbeat.data.durations import DAY
from offbeat.data.notation import show_number
from offbeat.findings.axes import Axis, written
from offbeat.findings.description import Context
from offbeat.findings.pictures import Bar, Bars, Picture, Plot
from offbeat.text.wording import number

_BEFORE, _AFTER = 5, 2  # events that are shown round an odd one
_ALWAYS_SHOWN: dict[Any, tuple[int, ...]] = {"time": (0, DAY), "count": (0,)}  # by scale


def picture_of(finding: Mapping[str, Any], context: Context) -> Picture:
    first = {"column": finding.get("column"), **(finding.get("peers") or {})}
    every = [first, *(finding.get("more_peers") or ())]
    if drawn := [one for peers in every if (one := _of_reason(peers, finding["row"], context))]:
        return replace(drawn[0], more=drawn[1:])
    score, limit = finding["score"], context.parameters.get("threshold", 1)
    noun = context.sort.noun
    bars = [
        Bar(f"this {noun}", number(score), score, odd=True),
        Bar("the limit", number(limit), limit),
    ]
    return Bars(f"How odd it is. A {noun} past the limit is flagged", bars, shares=False)


def damage_in(finding: Mapping[str, Any]) -> str | None:
    """Say why the pictures of a saved finding cannot be drawn."""
    more = finding.get("more_peers") or []
    if not (isinstance(more, list) and all(map(_is_whole, more))):
        return "'more_peers' is incomplete"
    for name, peers in [
        ("peers", finding.get("peers") or {}),
        *(("more_peers", one) for one in more),
    ]:
        x, y, names = (len(peers.get(key) or ()) for key in ("x", "y", "names"))
        lengths = {"histogram": x - 1, "timeline": x, "categories": names, "accounts": names}
        if y != lengths.get(peers.get("form", ""), y):
            return f"the lists in {name!r} differ in length"
    return None


def _is_whole(peers: Any) -> bool:
    if not (isinstance(peers, dict) and {"name", "names", "value", "at"} <= peers.keys()):
        return False
    needed = ["column", "label", "form", "y", *["at"] * (peers.get("form") == "timeline")]
    return all(peers.get(key) is not None for key in needed)


def _of_reason(peers: Mapping[str, Any], row: int, context: Context) -> Picture | None:
    form, column, noun = peers.get("y") and peers["form"], peers["column"], context.sort.noun
    if form == "timeline" and peers["value"] is not None:
        return _timeline(peers)
    if form == "accounts":
        return _bars(peers["label"].capitalize(), peers)
    if form == "histogram" and peers["value"] is not None:
        return _histogram(f"{column}, among {peers['label']}", peers, noun)
    if form != "categories":
        return None
    caption = f"{column}, among" if context.sort.has_cells else "Among"
    if steps := _steps(row - 1, peers["at"], context):
        caption = "The step in this sequence, and how common it is among"
    return _bars(f"{caption} {peers['label']}", peers, f"  ◀ this {noun}", steps)


def _bars(
    caption: str, peers: Mapping[str, Any], mark: str = "", steps: Sequence[tuple[str, bool]] = ()
) -> Bars:
    counts, own = dict(zip(peers["names"], peers["y"], strict=True)), peers["name"]
    if own is not None:
        counts.setdefault(own, 0)
    bars = [
        Bar(
            name + mark * (name == own),
            number(count) if count % 1 == 0 else f"{count:g}",
            count,
            odd=name == own,
        )
        for name, count in counts.items()
    ]
    return Bars(caption, bars, shares=False, steps=steps)


def _histogram(caption: str, peers: Mapping[str, Any], noun: str) -> Plot:
    return Plot.histogram(
        caption,
        peers["x"],
        peers["y"],
        peers.get("scale"),
        usual_label=f"the number of {noun}s",
        odd_label=f"this {noun}: {peers['name'] or show_number(peers['value'])}",
        odd=(peers["value"], 0),
    )


def _timeline(peers: Mapping[str, Any]) -> Plot:
    """Timelines of release 0.1 have only their points, `at` and `value`."""
    points, own = list(zip(peers["x"], peers["y"], strict=True)), (peers["at"], peers["value"])
    marks, scale, limit = peers.get("marks") or (), peers.get("scale"), peers.get("limit")
    clock = peers.get("time_scale") or "date"
    across, name = Axis.of([*peers["x"], own[0]], clock), peers["name"]
    ends = [*_ALWAYS_SHOWN.get(scale, ()), *([] if limit is None else [limit])]
    if len(set(peers["y"])) == 1:  # a lone value has nothing else to give it a scale
        ends.append(0)
    return Plot(
        peers["label"],
        across,
        Axis.of_names(peers["names"]) if peers["names"] else Axis.of([*peers["y"], *ends], scale),
        peers.get("usual") or "the account's rows",
        f"{name or f'this row: {show_number(own[1])}'} ({written(own[0], clock)})",
        [point for i, point in enumerate(points) if i in marks] or [own],
        [point for i, point in enumerate(points) if i not in marks],
        line=None if limit is None else ((across.low, limit), (across.high, limit)),
        line_label="" if limit is None else f"the limit: {show_number(limit)}",
    )


def _steps(row: int, position: float | None, context: Context) -> list[tuple[str, bool]]:
    """Give the events round a position in a sequence. They are a row's own, so no file has them."""
    data = context.data
    if position is None or data is None or data.alphabet is None:
        return []
    events, at, names = data.sequences[row], int(position) - 1, data.alphabet.names
    low, high = max(at - _BEFORE, 0), at + _AFTER + 1
    steps = [
        (names[event] if 0 <= event < len(names) else "?", place == at)
        for place, event in enumerate(events[low:high].tolist(), low)
    ]
    last = ("…", False) if high < len(events) else ("the end", at == len(events))
    return [*([("…", False)] if low > 0 else []), *steps, last]
