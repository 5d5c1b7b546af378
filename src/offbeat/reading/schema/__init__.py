"""Recognise each column's roles. `recognising.py` takes the steps, and the others judge."""
