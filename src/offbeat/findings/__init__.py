"""Results: one columnar type, its sentences, and its files."""

from offbeat.findings.loading import load
from offbeat.findings.result import Findings
from offbeat.findings.section import Section

__all__ = ["Findings", "Section", "load"]
