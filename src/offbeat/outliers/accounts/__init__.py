"""Each purchase against its own account: its amount, place, type, hour and pace."""
