"""What offbeat says, as data: it is worded at the edge, for the command or for Python."""
