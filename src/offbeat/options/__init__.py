"""Options, each declared once. Nothing here imports Polars, so that --help is quick."""
