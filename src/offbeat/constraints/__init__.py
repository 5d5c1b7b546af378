"""Find and count what holds in nearly every row. Kinds and the pipeline both build on it."""
