"""The columns that a log is read into. It has those for which its lines give a value."""

SHOWN = "<*>"  # in a template, in place of what varies
PLACES = ("source", "host")  # what wrote a line
PEOPLE = ("address", "user")  # whom it names
LOG_COLUMNS = ("time", "level", "source", "template", "text", "host", *PEOPLE, "session")
LOG_ROLES = {"time": ("time",), "personal": PEOPLE, "private": ("host", "session")}
