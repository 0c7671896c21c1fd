"""A pass through a graph, one edge at a time.

`steps.py` is the way in. `passes.py` adds forward mode and the update, and `tables.py` prints them.
"""
