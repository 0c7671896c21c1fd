"""One derivative as a sum over paths.

`factors.py` shrinks the graph to its named nodes, `paths.py` finds the largest products, and
`derivation.py` writes them out.
"""
