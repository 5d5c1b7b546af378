"""A home for each kind of finding. docs/code.md shows how to add one.

In a home, `__init__.py` declares the command and its options, `finding.py` says what a finding
is, and `miner.py` yields candidates. Only the first is imported for --help.
"""
