"""From a log's entries to its table.

`table` joins the files, and adds each message's template (`masking`, `templates`) and whom it
names (`people`).
"""
