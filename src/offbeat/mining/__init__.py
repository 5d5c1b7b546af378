"""The miners, a module a kind, and the steps that they share."""
