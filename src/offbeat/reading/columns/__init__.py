"""What each column of a table holds, and the items that it gives."""
