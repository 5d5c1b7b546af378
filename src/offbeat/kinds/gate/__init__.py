"""The gate: is a new batch of a feed like the earlier ones?

`learning` cuts the history, `tallies` counts each batch, `expectation` says which of the new one's
figures are unusual, `failures` words those, and `causes` tells each cause once.
"""
