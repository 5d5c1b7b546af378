"""From a table or a query of a database to records, as its export would give them.

`locating` tells which sources are databases, and `fetching` reads one. `tables` finds the table
that the user means, and `casts` says how each declared type is fetched. What is particular to a
database is in its `Driver`: `sqlite`, `duck` and `postgresql`.
"""
