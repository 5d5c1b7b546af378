"""How the forms `format`, `spelling` and `range` tell a bad cell from the rest of its column."""
