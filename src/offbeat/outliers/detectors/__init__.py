"""The methods that score a table's rows."""
