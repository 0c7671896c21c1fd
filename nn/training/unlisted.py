"""Notice weights that a loss depends on, but that the model does not list."""

import os
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

from autograd import Value, topological_order

OUR_FILES = tuple(str(Path(__file__).parents[2] / name) + os.sep for name in ("nn", "autograd"))
_GRAPHS = 4  # to look through


class Unlisted:
    """A leaf in the graphs of two runs outlasts them, as a weight does. One made in a run does not.

    It warns once, of those that are neither the model's nor the optimizer's.
    """

    def __init__(self, listed: Collection[Value]) -> None:
        self._listed, self._met, self._left = listed, set[Value](), _GRAPHS

    def look_in(self, losses: Sequence[Value], also_met: Sequence[Value] | None = None) -> None:
        """Look through the graphs of these runs. A trace of one may have met some leaves too."""
        if also_met is not None:
            self._met.update(leaf for leaf in also_met if leaf not in self._listed)
            if not self._met:
                return
        for loss in losses[: self._left]:
            self._left -= 1
            leaves = [v for v in topological_order(loss) if not v.op and v not in self._listed]
            if found := [leaf for leaf in leaves if leaf in self._met]:
                self._left = 0
                return _warn(found)
            self._met.update(leaves)


def _warn(found: list[Value]) -> None:
    names = ", ".join(leaf.label or f"Value({leaf.data:.4g})" for leaf in found[:3])
    warnings.warn(
        f"the loss depends on {len(found):,} Value{'s' * (len(found) > 1)} that the model does not "
        f"list ({names}{', ...' * (len(found) > 3)}), so fit will not train and save will not keep "
        "them. Keep a weight in an attribute of the model; detach() what is meant to stay fixed",
        skip_file_prefixes=OUR_FILES,
        stacklevel=2,
    )
