"""What a search or a count asks for, as plain data, and how this machine answers it."""
