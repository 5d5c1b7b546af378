"""Findings as pictures: one offline HTML page, and views for notebooks."""

from offbeat.report.rendering import render

__all__ = ["render"]
