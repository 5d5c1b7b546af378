"""A trend's figures, a series' best pieces and their likelihood, worked out the slow way."""

import calendar
from datetime import date, timedelta
from itertools import combinations, pairwise
from statistics import fmean

import numpy as np


def days(first, last):
    first, last = date.fromisoformat(first), date.fromisoformat(last)
    return [first + timedelta(i) for i in range((last - first).days + 1)]


def is_at(day, cycle, names):
    names_of = {
        "weekday": calendar.day_name[day.weekday()],
        "month": calendar.month_name[day.month],
    }
    return cycle is None or names_of[cycle] in names


def meets(row, item):
    column, value = item.split("=")
    return str(row[column]) == value


def figure(rows, finding, some_days):
    """Give a finding's figure over some days of the column `date`, and the rows that it is of."""
    some_days, column = set(some_days), finding["column"]
    own = [r for r in rows if r["date"] in some_days and all(meets(r, i) for i in finding["items"])]
    if finding["statistic"] == "rows":
        return len(own) / len(some_days), len(own)
    if finding["statistic"] == "blank":
        return fmean(row[column] is None for row in own), len(own)
    own = [row for row in own if row[column] is not None]
    if finding["statistic"] == "share":
        return fmean(meets(row, finding["outcome"]) for row in own), len(own)
    return fmean(row[column] for row in own), len(own)


def misfit(values, weights, cuts, degree):
    total = 0
    for a, b in pairwise(cuts):
        times = np.arange(a, b)
        line = np.polyfit(times, values[a:b], degree, w=np.sqrt(weights[a:b]))
        total += weights[a:b] @ (values[a:b] - np.polyval(line, times)) ** 2
    return total


def best_cuts(values, weights, n_pieces, degree, shortest):
    n = len(values)
    each = ([0, *inner, n] for inner in combinations(range(1, n), n_pieces - 1))
    fit = [cuts for cuts in each if min(np.diff(cuts)) >= shortest]
    return min(fit, key=lambda cuts: misfit(values, weights, cuts, degree), default=None)


def ridge_regression(columns, covariance, ridges):
    """Give the log determinant of the normal equations, and the penalised sum of squares."""
    x, y, precision = columns[:, :-1], columns[:, -1], np.linalg.inv(covariance)
    normal = x.T @ precision @ x + np.diag(ridges)
    beta = np.linalg.solve(normal, x.T @ precision @ y)
    return np.linalg.slogdet(normal)[1], (y - x @ beta) @ precision @ (
        y - x @ beta
    ) + ridges @ beta**2
