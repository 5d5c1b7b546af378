"""Compiled code: arrays in, arrays out. Nothing outside this package imports Numba.

A search is table.py, then projection.py and walk.py for each first item, with one kind's kernel
looking at each node. threads.py runs it.
"""
