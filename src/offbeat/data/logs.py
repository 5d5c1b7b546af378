"""The columns that a log is read into. It has those for which its lines give a value."""

SHOWN = "<*>"  # in a template, in place of what varies
PLACES = ("source", "host")  # what wrote a line
PEOPLE = ("address", "user")  # whom it names
LOG_COLUMNS = ("time", "level", "source", "template", "text", "host", *PEOPLE, "session")
WHOLE_LINES = ("text", "session")  # which may hold the value of any other
# A name may stand anywhere in a line, so every text that is taken from one may hold one.
LOG_ROLES = {"time": ("time",), "personal": PEOPLE, "private": (*PLACES, "template", "session")}
