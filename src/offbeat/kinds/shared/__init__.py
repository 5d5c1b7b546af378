"""Pieces that two or more kinds have in common."""
