"""Find the formulas among columns of numbers: screen by regression, then fit round constants."""
