"""Findings for people: in the terminal, as one offline HTML page, and in notebooks."""
