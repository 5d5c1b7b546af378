"""What every layer above works with: items, columns, bins and the sorts of data."""
