"""From bytes or objects to records of cells, before anything is typed."""
