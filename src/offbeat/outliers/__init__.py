"""Rows that are odd, and why.

`scoring` is the way in. `model` fits one of three models: `tables`, `baskets` or `accounts`. That
of tables encodes the columns as `features`, scores them with `detectors` (some through `geometry`),
and words its flags with `explaining`. All three share the tests in `fences` and `rules`, and give
`verdicts`, whose `traces` let the rows with one cause become one finding.
"""
