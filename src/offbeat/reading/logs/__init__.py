"""From a raw log to a table.

`entries` cuts a file into lines and gives each to the style that fits it: a header with a time
(`headers`, `stamps`), a web server's line (`access`), or named fields (`fields`). `table` joins the
files, and adds each message's template (`masking`, `templates`) and whom it names (`people`).
"""
