"""The picture of a model: columns of neurons joined by their weights, and a box for the rest.

A model is anything with `named_modules`, `children`, `state_dict` and `parameters`, as in `nn`.
Only the wiring that a `forward` declares is drawn (see `marks.wiring`).
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from autograd.nested import shape
from autograd.viz.drawing.markup import blank_picture, caption, cell, legend, table, words
from autograd.viz.palette import LIGHT, largest, shade
from autograd.viz.picture import Picture
from autograd.viz.text import brief, counted, layer_name, printable, shorten

MOST_MODULES, MOST_UNFOLDED, LEGIBLE_UNFOLDED = 200, 30, 12
MOST_NEURONS, MOST_NUMBERED, MOST_LISTED = 16, 9, 6
# In points.
GAP, BOX_GAP, LETTER = 150, 36, 6.5


@dataclass
class _Stage:
    """One innermost module. A dense one has `weights`, a row for each neuron."""

    title: str
    details: list[str]
    weights: list[list[float]] = field(default_factory=list)
    biases: list[float] = field(default_factory=list)
    apart: bool = False
    """Whether it is unknown what feeds this stage."""


def network(model: Any, level: str | None) -> Picture:
    """Draw `model`'s innermost modules from left to right, in the order that it lists them."""
    if level not in (None, "neuron", "layer"):
        raise ValueError(
            f"without example=, a model is drawn at level 'neuron' or 'layer'; got {level!r}"
        )
    modules = list(_innermost(model))
    unfold = level == "neuron" or (level is None and len(modules) <= LEGIBLE_UNFOLDED)
    if len(modules) > (MOST_UNFOLDED if unfold else MOST_MODULES):
        raise ValueError(
            f"this model has {len(modules):,} layers, and a picture holds {MOST_MODULES} "
            f"({MOST_UNFOLDED} at level='neuron'): draw one of its children"
        )
    name, stages = type(model).__name__, _stages(modules, unfold)
    canvas = _Canvas(stages, name)
    for stage in stages:
        if stage.apart:
            canvas.leave_gap()
        (canvas.add_neurons if stage.weights else canvas.add_box)(stage)

    is_own = any(m.children() and not _wiring(m) for _, m in model.named_modules())
    can_unfold = len(modules) <= MOST_UNFOLDED and any(_is_dense(m) for _, m, _ in modules)
    notes = {
        f"{printable(name)} with {counted(len(model.parameters()), 'parameter')}.": True,
        "To see how its own forward() joins its parts, pass example=.": is_own,
        "Wide layers show their first and last neurons.": canvas.abridged,
        "The number in a neuron is its bias.": canvas.numbered and any(s.biases for s in stages),
        "Folded by layer. Finer level: 'neuron'.": can_unfold and not unfold,
    }
    text = words(" ".join(note for note, applies in notes.items() if applies), 11, "muted")
    caption(canvas.picture, [text, legend("weight") if any(s.weights for s in stages) else None])
    return canvas.picture


def _wiring(module: Any) -> str | None:
    return getattr(module.forward, "wiring", None) if _is_module(module) else None


def _is_module(layer: Any) -> bool:
    return hasattr(layer, "named_modules")


def _function_name(f: Any) -> str:
    return printable(getattr(f, "name", None) or getattr(f, "__name__", type(f).__name__))


def _is_dense(module: Any) -> bool:
    return _wiring(module) == "dense"


def _with_functions(model: Any) -> list[tuple[str, Any]]:
    """List the modules with their paths, and in its turn each plain function in a series."""
    found: list[tuple[str, Any]] = model.named_modules()
    for path, module in list(found):
        layers = module.layers if _wiring(module) == "series" else []
        if all(map(_is_module, layers)):
            continue
        start, i = path and f"{path}.", found.index((path, module)) + 1
        for layer in layers:
            if not _is_module(layer):
                found.insert(i, (start, layer))
                i += 1
            elif i < len(found) and found[i][1] is layer:
                within, i = f"{found[i][0]}.", i + 1
                while i < len(found) and found[i][0].startswith(within):
                    i += 1
    return found


def _innermost(model: Any) -> Iterator[tuple[str, Any, bool]]:
    """Yield each layer with its path, and whether it is unknown that the one before feeds it."""
    above: list[tuple[str, Any]] = []  # each enclosing module, after the start of its paths
    joined, is_first = True, True
    for path, module in _with_functions(model):
        while above and not path.startswith(above[-1][0]):
            joined &= bool(_wiring(above.pop()[1]))
        if any(_is_dense(outer) for _, outer in above):
            continue  # a layer's activation
        joined &= not above or bool(_wiring(above[-1][1]))
        holds = _is_module(module) and (_wiring(module) == "series" or module.children())
        if holds:
            above.append((path and f"{path}.", module))
        if _is_dense(module) or not holds:
            yield path, module, not (joined or is_first)
            joined, is_first = True, False


def _stages(modules: list[tuple[str, Any, bool]], unfold: bool) -> list[_Stage]:
    stages: list[_Stage] = []
    for path, module, apart in modules:
        if not _is_module(module):
            stages.append(_Stage(shorten(_function_name(module), 40), [], apart=apart))
            continue
        state, kind = module.state_dict(), printable(type(module).__name__)
        name = shorten(layer_name(printable(path)), 40)
        if unfold and _is_dense(module):
            stages.append(_Stage(name or kind, [], state["weight"], state.get("bias", []), apart))
            if module.activation is not None:
                stages[-1].details.append(_function_name(module.activation))
        elif stages and stages[-1].weights and _wiring(module) == "elementwise" and not apart:
            stages[-1].details.append(kind)  # an activation, as a module of its own
        else:
            sizes = [f"{key} {'×'.join(map(str, shape(x)))}" for key, x in state.items()]
            lines = [shorten(printable(line), 40) for line in [name, *sizes[:MOST_LISTED]] if line]
            stages.append(_Stage(kind, lines + ["…"] * (len(sizes) > MOST_LISTED), apart=apart))
    return stages


class _Canvas:
    """Places each part itself, since Graphviz would reorder the neurons to avoid crossings."""

    def __init__(self, stages: list[_Stage], name: str) -> None:
        self.picture = blank_picture(f"diagram of {printable(name)}", outputorder="edgesfirst")
        self.picture.engine = "neato"
        self.picture.graph_attr.update(inputscale="72")
        dense = [stage.weights for stage in stages if stage.weights]
        sizes = [size for weights in dense for size in (len(weights), len(weights[0]))]
        self.numbered = all(len(weights) * len(weights[0]) <= MOST_NUMBERED for weights in dense)
        self.pitch, self.diameter = (80, 42) if self.numbered else (27, 18)
        self.top = (min(max(sizes, default=0), MOST_NEURONS) - 1) * self.pitch / 2
        self.abridged = max(sizes, default=0) > MOST_NEURONS
        self.x = 0.0
        self.places: dict[str, tuple[float, float]] = {}
        self.column: dict[int, str] = {}  # the latest neurons, or the latest box as number 0
        self.size = 0  # how many neurons that column stands for; 0 for a box

    def leave_gap(self) -> None:
        self.column, self.size = {}, 0
        self.x += BOX_GAP

    def add_box(self, stage: _Stage) -> None:
        width = LETTER * max(len(stage.title) + 2, *map(len, stage.details), 6) + 16
        self.x += (GAP / 2 if self.size else BOX_GAP) + width / 2
        label = _heading(stage.title, stage.details)
        box = self._node(self.x, 0, label, fillcolor=LIGHT["leaf"], width=f"{width / 72:.2f}")
        for source in self.column.values():
            self.picture.edge(source, box, arrowhead="none" if self.size else "normal")
        self.column, self.size = {0: box}, 0
        self.x += width / 2

    def add_neurons(self, stage: _Stage) -> None:
        if self.size != len(stage.weights[0]):
            feeding = list(self.column.values()) if self.size == 0 else []
            self.x += GAP / 2
            self._column(_Stage("input", []), len(stage.weights[0]), "leaf")
            for box in feeding:
                for neuron in self.column.values():
                    self.picture.edge(box, neuron, arrowhead="none", tailport="e")
        sources = self.column
        self.x += GAP * (1.5 if self.numbered else 1)
        self._column(stage, len(stage.weights), "card")
        drawn = [
            (source, target, stage.weights[i][j])
            for i, target in self.column.items()
            for j, source in sources.items()
        ]
        scale = largest(weight for _, _, weight in drawn)
        for source, target, weight in sorted(drawn, key=lambda edge: abs(edge[2])):
            self._weight(source, target, weight, scale)

    def _column(self, stage: _Stage, size: int, fill: str) -> None:
        half = MOST_NEURONS // 2
        slots: list[int | None] = list(range(size))
        if size > MOST_NEURONS:
            slots[half : 1 - half] = [None]
        self.column, self.size = {}, size
        for slot, i in enumerate(slots):
            y = ((len(slots) - 1) / 2 - slot) * self.pitch
            if i is None:
                self._text(self.x, y, words("⋮", 14, "muted"))
                continue
            bias = brief(stage.biases[i], 2) if self.numbered and stage.biases else ""
            self.column[i] = self._node(
                self.x, y, words(bias, 10), shape="circle", fixedsize="shape",
                width=f"{self.diameter / 72:.2f}", fillcolor=LIGHT[fill], color=LIGHT["muted"],
            )  # fmt: skip
        details = [" × ".join([f"{size:,}", *stage.details])]
        above = self.top + self.diameter / 2 + 18 + 8 * len(details)
        self._text(self.x, above, _heading(stage.title, details))

    def _weight(self, source: str, target: str, weight: float, scale: float) -> None:
        share = min(1.0, abs(weight) / scale) if scale else 0.0
        colour, width = LIGHT[shade(weight, scale)], 0.4 + (2.8 if self.numbered else 1.6) * share
        self.picture.edge(source, target, arrowhead="none", color=colour, penwidth=f"{width:.1f}")
        if self.numbered:
            (x0, y0), (x1, y1) = self.places[source], self.places[target]
            label = table([[cell(words(brief(weight, 3), 10), "page")]])
            # Near the target, where the lines to different neurons have drawn apart.
            self._text(x1 + 0.2 * (x0 - x1), y1 + 0.2 * (y0 - y1), label)

    def _text(self, x: float, y: float, label: str) -> None:
        self._node(x, y, label, shape="plain", style="")

    def _node(self, x: float, y: float, label: str, **style: str) -> str:
        name = str(len(self.places))
        self.places[name] = x, y
        self.picture.node(name, f"<{label}>", pos=f"{x:.1f},{y:.1f}!", **style)
        return name


def _heading(title: str, details: list[str]) -> str:
    lines = [words(title, 12, bold=True), *(words(d, 11, "muted") for d in details)]
    return table([cell(line)] for line in lines)
