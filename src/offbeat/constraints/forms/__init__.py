"""The six forms of constraints. Each finds its own, applies them to rows, and says them."""
