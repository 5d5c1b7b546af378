"""Motifs (Prum, Rodolphe and de Turckheim): runs rarer or commoner than their parts say."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import COUNT, Option, switch

KIND = Kind(
    name="motifs",
    entry="offbeat.kinds.motifs.miner:MotifMiner",
    in_scan=True,
    prefers="sequences",
    summary="Runs of events that sequences avoid or favour.",
    groups={
        "Motifs": (
            Option("length", COUNT, "Only runs of so many events."),
            Option("max_length", COUNT, "The most events in a run. Default: 8."),
            switch("both_strands", "DNA: count a run and its reverse complement together."),
        ),
        "Focus": tuple(one for one in shared.TESTED_FOCUS if one not in shared.UNIT),
    },
    examples=("genome.fa", "genome.fa --length 6 --both-strands", "log.txt --layout sequences"),
    doctest="""
        >>> import random
        >>> bases = "".join(random.Random(0).choices("ACGT", k=20_000)).replace("GATC", "GTTC")
        >>> [(one["run"], one["count"]) for one in find_motifs([bases], top=1)]
        [(['G', 'A', 'T', 'C'], 0)]
    """,
)
