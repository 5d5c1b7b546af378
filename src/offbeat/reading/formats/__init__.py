"""From bytes or objects to records of cells, before anything is typed.

`files` tells a file's format, and `objects` takes what is already in memory. Text (`delimited`),
sheets (`workbook`) and typed columns (`frames`) all become a `grid`. In it, `top` and `footer` find
the body by the evidence of `header`, and `readings` scores it as a table and as baskets. `body`
joins those steps, and then `table` takes out the columns, or `lines` the baskets.
"""
