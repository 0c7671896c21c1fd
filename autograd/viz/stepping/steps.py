"""A pass through a graph as a sequence of steps, one for each edge."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, overload

from autograd.core.edges import Step, replay
from autograd.core.interop import to_float
from autograd.core.value import Value
from autograd.files import write_whole
from autograd.nested import flatten
from autograd.viz import notebook
from autograd.viz.drawing.diagram import diagram
from autograd.viz.folding.levels import check_level, fold
from autograd.viz.graph import Graph, require_value
from autograd.viz.picture import Place
from autograd.viz.player.page import frame, page
from autograd.viz.player.slides import slides
from autograd.viz.player.story import Story
from autograd.viz.stepping.passes import Descent, Update, forward_steps
from autograd.viz.stepping.tables import backward_table, forward_table, update_table
from autograd.viz.text import counted

PREVIEW = 60
MOST_PLAYED, MOST_PASSES = 50_000, 32


class Steps(notebook.Viewable, Sequence[Step]):
    """The steps of a pass: a table under `print`, and a player in Jupyter."""

    def __init__(
        self, graph: Graph, level: str | None, along: Sequence[Value], descent: Descent | None
    ) -> None:
        self._graph, self._level, self._along, self._descent = graph, level, along, descent
        self._passes = [list(forward_steps(graph.nodes, x)) for x in along]
        self._steps = tuple(chain(*self._passes) if along else replay(graph.grads))

    @property
    def updates(self) -> Sequence[Update]:
        """Each weight's step, if `update` was given."""
        return self._descent.updates if self._descent else ()

    @property
    def after(self) -> float:
        """The result after those steps, if each `if` and `where` goes the way that it went."""
        return self._descent.after if self._descent else self._graph.values[self._graph.root]

    def __len__(self) -> int:
        return len(self._steps)

    def __iter__(self) -> Iterator[Step]:
        return iter(self._steps)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | Sequence[Step]:
        return self._steps[index]

    def __str__(self) -> str:
        return self._text(None)

    def __repr__(self) -> str:
        return self._text(PREVIEW)

    def save(self, path: Place) -> None:
        """Write the player as one `.html` file that works offline, or slides as a `.pdf`."""
        ending = Path(path).suffix.lower()
        if ending not in (".html", ".htm", ".pdf"):
            raise ValueError(
                f"cannot save {path}: end its name with .html for the player, or .pdf for slides"
            )
        write_whole(path, (slides if ending == ".pdf" else page)(self._story(), self._title))

    def html(self) -> str:
        """Give the player as an `<iframe>`, for a page of your own or `IPython.display.HTML`."""
        return frame(self._story(), self._title)

    def _as_view(self) -> notebook.View:
        try:
            story = self._story()
            html = frame(story, self._title)
        except (ValueError, RuntimeError) as refusal:
            return notebook.View(f"No player: {refusal}\n\n{self!r}")
        still = diagram(story.folding, self._graph.grads)._as_view().svg
        return notebook.View(repr(self), html, still)

    @property
    def _title(self) -> str:
        way = "forward to" if self._along else "back from"
        return f"{counted(len(self), 'step')} {way} {self._graph.names[self._graph.root]}"

    def _story(self) -> Story:
        if len(self) > MOST_PLAYED:
            raise ValueError(
                f"this pass has {len(self):,} steps and the player holds {MOST_PLAYED:,}: step "
                "through one example or a smaller model, or use draw(y) or explain(y, x)"
            )
        return Story(fold(self._graph, self._level), self._along, self._descent)

    def _text(self, most: int | None) -> str:
        graph = self._graph
        if self._along:
            passes = zip(self._along, self._passes)
            tables = [forward_table(graph, x, found, most) for x, found in passes]
        else:
            tables = [backward_table(graph, self._steps, most)]
        if self._descent:
            tables.append(update_table(graph, self._descent, most))
        return "\n\n".join(filter(None, [*tables, graph.changed]))


def steps(
    y: Value,
    level: str | None = None,
    *,
    update: Any = None,
    lr: float | None = None,
    forward: Any = None,
) -> Steps:
    """List the backward pass from `y` edge by edge. `level` folds the player's picture.

    >>> x = Value(3.0, label="x")
    >>> print(steps((x * x).named("y")))
    step  from  to  rule  upstream  ×  local  =  contribution  total
       1  y     x   x            1  ×      3  =             3      3
       2  y     x   x            1  ×      3  =             3      6

    `update` names weights that then take a step at the rate `lr`, on paper only. `forward` asks
    for forward mode instead, with a pass along each Value that it names.

    >>> steps(x * x, update=x, lr=0.25).after, steps(x * x, forward=x)[-1].total
    (2.25, 6.0)
    """
    require_value(y, "steps(y)")
    check_level(level)
    if (update is None) != (lr is None):
        raise TypeError("update and lr go together, as in steps(y, update=weights, lr=0.1)")
    if update is not None and forward is not None:
        raise ValueError("give update or forward, not both: the update follows a backward pass")
    graph = Graph(y)
    along = [] if forward is None else _in_graph(graph, _values(forward, "forward"), "forward")
    if len(along) > MOST_PASSES:
        raise ValueError(
            f"forward names {len(along):,} Values, each of which needs a pass, and the most is "
            f"{MOST_PASSES}: name fewer, or use the one backward pass of steps(y)"
        )
    descent = None if update is None else Descent(graph, _weights(graph, update), _rate(lr))
    return Steps(graph, level, along, descent)


def _values(given: Any, option: str) -> list[Value]:
    """List, each once, the Values in nested data or the parameters of the models in it."""
    found: list[Value] = []
    for x in [given] if _is_model(given) else flatten(given):
        if not (isinstance(x, Value) or _is_model(x)):
            raise TypeError(f"{option} needs Values or a model, got {type(x).__name__}: {x!r:.40}")
        found += [x] if isinstance(x, Value) else x.parameters()
    return list(dict.fromkeys(found))


def _is_model(x: Any) -> bool:
    return hasattr(type(x), "parameters")


def _in_graph(graph: Graph, values: list[Value], option: str) -> list[Value]:
    if used := [x for x in values if x in graph.grads]:
        return used
    raise ValueError(f"{option} names no Value that {graph.names[graph.root]} was computed from")


def _weights(graph: Graph, update: Any) -> list[Value]:
    weights = _values(update, "update")
    for w in weights:
        if w.op:
            name = graph.names.get(w, "one of these")
            raise ValueError(f"only a leaf can be updated, and {name} is made by {w.op.name}")
    return _in_graph(graph, weights, "update")


def _rate(lr: Any) -> float:
    try:
        rate = to_float(lr)
    except TypeError:
        raise TypeError(f"lr must be a number, got {lr!r:.40}") from None
    if not 0 <= rate < math.inf:
        raise ValueError(f"lr must be finite and at least 0, got {rate:g}")
    return rate
