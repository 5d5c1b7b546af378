"""What each column of a table holds, and the items that it gives.

A column is reduced to a `tally` of its values. `column_types` decides its type from that, with
`numbers`, `dates`, `lists`, `names` and `identity`, and `cleaning` applies the type to cells.
`plan` puts the columns together, and `coding` gives each cell its item.
"""
