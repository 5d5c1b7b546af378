"""From a log's lines to their fields.

`recognising` tells a log from a table. `entries` cuts a file into lines, and gives each to the
style that fits it: a header with a time (`headers`, `stamps`), a web server's line (`access`), or
named fields (`fields`).
"""
