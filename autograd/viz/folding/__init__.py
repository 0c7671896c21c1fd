"""From a graph of many nodes to a few boxes, and what each box says. Nothing here draws.

`levels.py` chooses how far to fold. `neurons.py` makes the fine levels' boxes. `layers.py` makes
the coarse ones, with `stages.py`, `placement.py` and `weights.py`. `cards.py` words each box, and
`grids.py` arranges its values.
"""
