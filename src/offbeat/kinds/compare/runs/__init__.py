"""Differences between sequences: in their events, and in what follows what."""
