"""The ways that people lay out rows of items, each with a recipe that encodes its records.

`recipes` has the table's recipe and what the others share. `baskets`, `long` and `onehot` have one
each, `vocabulary` turns their cells into items, and `roles` finds the columns that they need.
"""
