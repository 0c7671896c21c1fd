"""The backward pass as a sequence of steps, one for each edge."""

from collections.abc import Iterator, Sequence
from typing import overload

from autograd.core.edges import Step, replay
from autograd.core.value import Value
from autograd.files import write_whole
from autograd.viz import notebook
from autograd.viz.diagram import diagram
from autograd.viz.folding import Folding, check_level, fold
from autograd.viz.formulas import with_rules
from autograd.viz.graph import Graph, require_value
from autograd.viz.picture import Place
from autograd.viz.player import page
from autograd.viz.player.recording import record
from autograd.viz.text import counted, number, shorten, table

HEADER = ["step", "from", "to", "rule", "upstream", "×", "local", "=", "contribution", "total"]
PREVIEW = 60
MOST_PLAYED = 50_000


class Steps(Sequence[Step]):
    """The steps of one backward pass: a table under `print`, and a player in Jupyter."""

    def __init__(self, graph: Graph, level: str | None) -> None:
        self._graph, self._level = graph, level
        self._steps = tuple(replay(graph.grads))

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
        return self._table(len(self))

    def __repr__(self) -> str:
        return self._table(PREVIEW)

    def save(self, path: Place) -> None:
        """Write the player as one HTML file that works offline."""
        html = page(record(self._fold(), self._steps), self._title)
        write_whole(path, html.encode())

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        try:
            folding = self._fold()
            recording = record(folding, self._steps)
            picture = diagram(folding, self._graph.grads)._repr_mimebundle_()["text/html"]
        except (ValueError, RuntimeError) as refusal:
            return {"text/plain": f"No player: {refusal}\n\n{self!r}"}
        html = notebook.player(
            page(recording, self._title), self._title, recording["height"], picture, repr(self)
        )
        return {"text/html": html, "text/plain": f"<{self._title}>"}

    @property
    def _title(self) -> str:
        return f"{counted(len(self), 'step')} back from {self._graph.names[self._graph.root]}"

    def _fold(self) -> Folding:
        if len(self) > MOST_PLAYED:
            raise ValueError(
                f"this pass has {len(self):,} steps and the player holds {MOST_PLAYED:,}: step "
                "through one example or a smaller model, or use draw(y) or explain(y, x)"
            )
        return fold(self._graph, self._level)

    def _table(self, most: int) -> str:
        names = self._graph.names
        rows = [HEADER]
        for i, (step, rule) in enumerate(with_rules(self._steps[:most], names), 1):
            edge = [str(i), names[step.node], names[step.operand], shorten(rule, 60)]
            product = [number(step.upstream), "×", number(step.local), "="]
            rows.append([*edge, *product, number(step.contribution), number(step.total)])
        lines = [table(rows, "><<<>>>>>>")]
        if len(self) > most:
            lines.append(f"… and {counted(len(self) - most, 'more step')}; print shows them all")
        if self._graph.fault:
            lines.append(f"not finite: {self._graph.fault[1]}")
        return "\n".join(lines)


def steps(y: Value, level: str | None = None) -> Steps:
    """List the backward pass from `y` edge by edge. `level` folds the player's picture.

    >>> x = Value(3.0, label="x")
    >>> print(steps((x * x).named("y")))
    step  from  to  rule  upstream  ×  local  =  contribution  total
       1  y     x   x            1  ×      3  =             3      3
       2  y     x   x            1  ×      3  =             3      6
    """
    require_value(y, "steps(y)")
    check_level(level)
    return Steps(Graph(y), level)
