"""Pieces that several kinds are built from."""
