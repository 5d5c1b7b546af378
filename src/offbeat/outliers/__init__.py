"""Rows that are odd, and why."""

from offbeat.outliers.find import find_outliers

__all__ = ["find_outliers"]
