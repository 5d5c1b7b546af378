"""Rows as points, and the distances between them."""
