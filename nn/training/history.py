"""The record of a `fit`, which a notebook shows as curves."""

from collections.abc import Sequence
from dataclasses import dataclass, field

lazy from autograd.viz import notebook
lazy from nn.training.curves import draw_curves


@dataclass
class History:
    """Each epoch's mean loss and metrics: on the batches as they trained, and on validation data.

    >>> History([0.9, 0.4], metrics={"accuracy": [0.5, 0.75]})
    History(epochs=2, loss=0.4, accuracy=0.75)
    """

    loss: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    metrics: dict[str, list[float]] = field(default_factory=dict)
    val_metrics: dict[str, list[float]] = field(default_factory=dict)

    @property
    def epochs(self) -> int:
        """The number of epochs finished."""
        return len(self.loss)

    def record(self, columns: Sequence[Sequence[float]], *, validation: bool = False) -> None:
        """Add the losses of some epochs, and then their figures for each name in `metrics`."""
        (self.val_loss if validation else self.loss).extend(columns[0])
        for name, figures in zip(self.metrics, columns[1:], strict=True):
            (self.val_metrics if validation else self.metrics).setdefault(name, []).extend(figures)

    def _figures(self) -> list[tuple[str, list[float], list[float]]]:
        metrics = [(name, ys, self.val_metrics.get(name, [])) for name, ys in self.metrics.items()]
        return [("loss", self.loss, self.val_loss), *metrics]

    def latest(self) -> dict[str, float]:
        """Give the last figure of each kind, with `val_` before those of the validation data."""
        return {
            prefix + name: ys[-1]
            for name, *series in self._figures()
            for prefix, ys in zip(("", "val_"), series)
            if ys
        }

    def svg(self) -> str:
        """Draw the loss, and each metric below it."""
        panels = [
            (name, {kind: ys for kind, ys in zip(("training", "validation"), series) if ys})
            for name, *series in self._figures()
        ]
        return draw_curves(panels, self.epochs)

    def __repr__(self) -> str:
        figures = "".join(f", {name}={y:.4g}" for name, y in self.latest().items())
        return f"History(epochs={self.epochs}{figures})"

    def _as_view(self) -> notebook.View:
        return notebook.image(self.svg(), repr(self)) if self.loss else notebook.View(repr(self))

    def _repr_mimebundle_(self, *_: object, **__: object) -> notebook.Bundle:
        return self._as_view().bundle()

    def _mime_(self) -> tuple[str, str]:
        return self._as_view().mime()
