"""Odd baskets."""
