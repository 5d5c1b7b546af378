"""Odd sequences: by their events, their steps and their counts, or by their own changes."""
