"""The gate: is a new batch of a feed like the earlier ones?

`learning` cuts the history into batches, and `tallies` counts each. `forecasts` and `departures`
find the new batch's unusual figures, `failures` words them, and `causes` tells each cause once.
"""
