"""Findings as data: one columnar result type, what of the source it may hold, and its files."""
