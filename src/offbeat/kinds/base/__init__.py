"""What every kind is built on: its declaration, its base classes, and the scope of a run."""
