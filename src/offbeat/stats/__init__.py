"""Measures from 2×2 counts, tests, and corrections for the size of a search."""
