"""From bytes or objects to records of cells, before anything is typed.

`files` tells a file's format, and `objects` takes what is already in memory. Text (`delimited`) and
sheets (`workbook`) become a `grid`, in which `shape`, `header` and `footer` find the data, and from
which `body` takes it. Columns that have types go through `frames`.
"""
