"""Files, frames and baskets, read into a dataset.

1. `sources` opens what the user names, and `formats/` turns it into untyped `records`.
2. `choosing` picks one of the `layouts/`, and types the columns with `columns/`. The result is a
   recipe, which can encode any part of the source. Spark makes its choice there too.
3. `reader` applies the recipe, and says how the source was read.

`alike` and `baseline` read further rows by the recipe of earlier ones.
"""
