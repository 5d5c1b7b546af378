"""Rows that are odd, and why."""
