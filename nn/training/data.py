"""Examples as users give them, converted once, so that eager and compiled code see the same."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

lazy import numpy as np

from autograd.nested import flatten, is_array, shape
from nn.shapes import in_order
lazy from autograd.compiler.checksum import checksum

_PLAIN = frozenset({float, int, bool})


def examples(xs: Any, who: str) -> Sequence[Any]:
    """Read a list, an array, a tensor or a data frame as examples along the first axis."""
    if type(xs) is not list:
        if hasattr(xs, "to_numpy") and hasattr(xs, "axes"):
            xs = _from_pandas(xs)
        xs = in_order(xs, who)
        xs = np.asarray(xs) if hasattr(xs, "__array__") else list(xs)
    return _widened(xs)  # type: ignore[no-any-return]


def dataset(xs: Any, ys: Any, who: str) -> tuple[Sequence[Any], Sequence[Any]]:
    """Read examples and their targets."""
    xs, ys = examples(xs, who), examples(ys, who)
    if len(xs) != len(ys) or len(xs) == 0:
        raise ValueError(f"{who} got {len(xs)} examples and {len(ys)} targets")
    return xs, ys


class Source:
    """Examples and targets as the user holds them, where a callback may change them."""

    def __init__(self, xs: Any, ys: Any, who: str, may_change: bool) -> None:
        self._given, self._who = (xs, ys), who
        self.data = dataset(xs, ys, who)
        self._sums = self._sum_up() if may_change else []

    def refresh(self) -> tuple[Sequence[Any], Sequence[Any]]:
        """Give the `data`, converted again if it has changed."""
        if (sums := self._sum_up()) != self._sums:
            self.data, self._sums = dataset(*self._given, self._who), sums
        return self.data

    def _sum_up(self) -> list[object]:
        return [x.shape if _is_used_in_place(x) else checksum(x) for x in self._given]


def _is_used_in_place(x: Any) -> bool:
    return is_array(x) and type(x) is np.ndarray and x.dtype == float and x.flags.c_contiguous


def example(xs: Sequence[Any], i: int) -> Any:
    """Pick one example. A lone integer comes as Python's, from an array too."""
    x = xs[i]
    return x.item() if getattr(x, "ndim", 1) == 0 and x.dtype.kind == "i" else x


def holds_nan(*parts: Any) -> bool:
    """Tell whether an example holds NaN or infinity."""
    return any(isinstance(x, float) and not isfinite(x) for x in flatten(parts))


def padding_advice(xs: Sequence[Any], ys: Sequence[Any] = ()) -> str | None:
    """Say how to pad, if the examples or the targets differ in length."""
    for what, column in ("example", xs), ("target", ys):
        for i, x in enumerate(column):
            if _lengths(x) != _lengths(column[0]):
                return (
                    f"{what}s 0 and {i} differ in length, and compiled code repeats one graph. Pad "
                    "them all to the longest, as in x + [PAD] * (longest - len(x)), with a spare "
                    "token or a row of zeros. Pad labels with -100, which cross_entropy skips"
                )
    return None


def _lengths(x: Any) -> list[tuple[int, ...]]:
    """Measure an example, and each part of one such as (source, translation)."""
    return list(map(shape, [x, *x] if type(x) is tuple else [x]))


def _from_pandas(table: Any) -> Any:
    """Columns of different types would come as one array of objects, which is slow."""
    kinds = {dtype.kind for dtype in (table.dtypes if table.ndim == 2 else [table.dtype])}
    if not kinds <= set("biuf"):
        return table.to_numpy()
    if "f" in kinds or table.isna().any(axis=None):
        return table.to_numpy(dtype=float, na_value=np.nan)
    return table.to_numpy(dtype=np.int64)


def _widened(x: Any) -> Any:
    """In its own type, a row of bytes or of float32 would overflow or round inside a model."""
    if type(x) in (list, tuple):
        return x if _PLAIN.issuperset(map(type, x)) else type(x)(map(_widened, x))
    if type(x) is dict:
        return dict(zip(x, map(_widened, x.values())))
    if not hasattr(x, "__array__") or hasattr(x, "to_numpy"):
        return x
    array = x if type(x) is np.ndarray else np.asarray(in_order(x, "an example"))
    if array.dtype.kind not in "biuf":
        return x
    fits = array.dtype.kind != "f"  # an integer stays one if compiled code can hold it exactly
    if fits and array.itemsize == 8 and array.size:
        fits = max(-int(array.min()), int(array.max())) <= 2**53
    array = array.astype(np.int64 if fits else float, copy=False)
    return array if array.ndim else array.item()
