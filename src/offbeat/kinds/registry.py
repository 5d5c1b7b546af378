"""Every kind, in the order that the help and a scan list them."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from offbeat.kinds import (
    anomalies,
    compare,
    constraints,
    exceptions,
    incidents,
    itemsets,
    motifs,
    negative,
    outliers,
    rare,
    reversals,
    rules,
    subgroups,
    trends,
)

if TYPE_CHECKING:
    from offbeat.findings.loading import Kinds

KINDS = {
    kind.name: kind
    for kind in (
        constraints.KIND,
        itemsets.KIND,
        rules.KIND,
        anomalies.KIND,
        exceptions.KIND,
        reversals.KIND,
        rare.KIND,
        negative.KIND,
        motifs.KIND,
        subgroups.KIND,
        trends.KIND,
        incidents.KIND,
        outliers.KIND,
        compare.KIND,
    )
}


def descriptions() -> Kinds:
    """The gate has no miner, but its failures are findings too."""
    each = {name: kind.description for name, kind in KINDS.items()}
    return each | {"gate": lambda: resolve_name("offbeat.kinds.gate.finding:GateFinding")()}
