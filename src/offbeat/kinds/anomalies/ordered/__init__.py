"""Anomalous rules in sequences: X is a run, and Y and A are what comes next."""
