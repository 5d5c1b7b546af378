"""Baskets, in each of the ways that people lay them out."""
