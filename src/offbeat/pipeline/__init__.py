"""One way from any kind's candidates to its list, and the commands that span kinds."""
