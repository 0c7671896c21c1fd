"""Run a function once, on real numbers, and make a program of what it did.

The `recorder` hands the function `stand_ins` for its numbers, and writes down its `steps`.
`giveaways` and `integers` refuse code that could tell them from the real thing. Then `slopes`
differentiates the steps by each operation's `rules`, and `lowering` makes them a `Program`.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.errors import TraceError
from autograd.compiler.layout import Floats, Layout, as_arguments, numbers_in
from autograd.compiler.tracing.recording import recorder
from autograd.compiler.tracing.recording.steps import Recording
from autograd.core.observing import observing
from autograd.core.value import Value


class Trace(NamedTuple):
    """One run of a function: what it did, and what came of it."""

    recording: Recording
    results: Layout
    numbers: Floats
    failed: bool
    """Whether eager code would have raised, in which case the numbers mean nothing."""
    asks_kinds: bool
    """Whether it might have done otherwise with integers in place of floats."""

    def agrees(self, other: Any) -> bool:
        """Tell whether another `Trace`, or an eager result, came to the same, up to rounding."""
        results, numbers = other[1:3] if isinstance(other, Trace) else numbers_in(other)
        if self.failed or results.size != self.results.size:
            return self.failed
        return bool(np.allclose(numbers, self.numbers, rtol=1e-7, atol=1e-12, equal_nan=True))


def trace(
    f: Callable[..., Any],
    layout: Layout,
    numbers: Floats,
    kinds: Iterable[type] = repeat(Value),
    leaves: Sequence[Value] = (),
) -> Trace:
    """Record `f` on these numbers, which eager code would get as these kinds.

    The recording's first leaves are `leaves`, whether or not `f` uses them.
    """
    if layout.size > recorder.MAX_NODES:
        raise TraceError(
            f"the arguments hold over {recorder.MAX_NODES:,} numbers: use map for many examples"
        )
    scribe = recorder.Recorder(leaves)
    inputs = list(map(scribe.input, numbers.tolist(), kinds))
    result = scribe.run(f, *as_arguments(layout, inputs))
    return Trace(scribe.recording, *numbers_in(result), scribe.failed, scribe.asks_kinds)


def is_tracing() -> bool:
    """Tell whether this code runs inside a trace."""
    return type(observing()) is recorder.Recorder
