"""From boxes to Graphviz's language.

`draw.py` is the way in. `diagram.py` draws a graph, with `faces.py` for its boxes and `routing.py`
for its arrows. `network.py` draws a model that has not been run. Both write `markup.py`.
"""
