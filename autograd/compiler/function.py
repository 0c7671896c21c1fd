"""What `jit(f)` returns."""

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Any

from autograd.compiler.cache import Cache
from autograd.compiler.layout import (
    Floats,
    HoldsValues,
    Layout,
    as_arguments,
    join,
    numbers_in,
    split,
    stack,
)
from autograd.compiler.native.kernel import lanes_for
from autograd.compiler.program import Program
from autograd.compiler.variant import Variant, single
from autograd.core.derivatives import grad
from autograd.core.observing import observing
from autograd.core.value import Value
from autograd.nested import map_nested


class Compiled:
    """A function of Values, run natively on numbers and arrays. It traces once for each shape.

    Given Values, or inside another trace, it runs `f` itself, so that no graph is cut.
    """

    def __init__(self, f: Callable[..., Any]) -> None:
        if not callable(f):
            raise TypeError(f"jit takes a function, got {type(f).__name__}")
        if inspect.isfunction(f) and f.__code__.co_varnames[:1] == ("self",):
            raise TypeError("jit cannot decorate a method; compile it bound, as jit(thing.method)")
        functools.update_wrapper(self, f, updated=())
        self.f, self._cache = f, Cache(size=64)

    def __call__(self, /, *args: Any, **named: Any) -> Any:
        return self._call(self._by_position(args, named), gradient=False)

    def value_and_grad(self, /, *args: Any, **named: Any) -> Any:
        """Return `f(*args)`, and a tuple with its gradient along each argument."""
        return self._call(self._by_position(args, named), gradient=True)

    def _by_position(self, args: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        """Put the arguments that were given by name in their positions."""
        if not named:
            return args
        bound = inspect.signature(self.f, follow_wrapped=False).bind(*args, **named)
        if bound.kwargs:
            raise TypeError(
                f"jit passes arguments by position, and cannot place {', '.join(bound.kwargs)}: "
                "give the arguments before it too, or fix it with functools.partial"
            )
        return bound.args

    def _call(self, args: tuple[Any, ...], gradient: bool) -> Any:
        chunks: list[Any] = []
        try:
            layout = split(args, chunks)
        except HoldsValues:
            return _eagerly(self.f, args, gradient)
        if observing():
            return _eagerly(self.f, args, gradient)
        variant = self._variant(layout, gradient, 0, args)
        numbers = variant.run(chunks)
        if numbers is None:  # eager code raises the error, if there is one
            numbers = numbers_in(_eagerly(self.f, args, gradient))[1]
        return variant.read(numbers)

    def map(self, /, *args: Any, **named: Any) -> Any:
        """Call `f` for each example along the arguments' first axis, and stack the results."""
        args = self._by_position(args, named)
        if not args:
            raise TypeError("map needs at least one argument")
        if observing():
            return [_eagerly(self.f, example) for example in zip(*args, strict=True)]
        layouts, sources = zip(*map(stack, args), strict=True)
        count, *others = counts = [len(source) for source in sources]
        if count == 0 or set(others) - {count}:
            raise ValueError(f"map needs the same number of examples, at least 1; got {counts}")
        layout = Layout(tuple, (), layouts)
        first = _example(layout, sources, 0)
        variant = self._variant(layout, False, lanes_for(count), first)
        results = variant.map(sources, lambda i: self.f(*_example(layout, sources, i)))
        return variant.read(results)

    def tape(self, *args: Any, gradient: bool = False) -> Program:
        """Return the program for arguments of this shape, to print.

        >>> print(Compiled(lambda x: 3 * x.sin()).tape(1.0, gradient=True))
        v0 = input()
        v1 = sin(v0)
        v2 = 3 * v1
        v3 = cos(v0)
        v4 = 3 * v3
        return v2, v4
        """
        return self._variant(split(args, []), gradient, 0, args).program

    def _variant(self, layout: Layout, gradient: bool, lanes: int, args: Any) -> Variant:
        key = layout, gradient, lanes
        return self._cache.get(key, lambda: Variant(self.f, *key, lambda: _as_values(args)))

    def __reduce__(self) -> tuple[Any, ...]:
        # After `@jit`, the function's name leads here. Pickle must look one step further.
        name = getattr(self.f, "__qualname__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            self.f.__qualname__ = f"{name}.f"
        return Compiled, (self.f,)


def _as_values(args: Any) -> Any:
    return map_nested(lambda x: x if isinstance(x, Value) else Value(x), args)


def _eagerly(f: Callable[..., Any], args: Any, gradient: bool = False) -> Any:
    values = _as_values(args)
    if not gradient:
        return f(*values)
    # Fresh nodes, so that a Value passed twice, or also closed over, counts once for each.
    values = map_nested(lambda x: x * 1.0, values)
    result = single(f(*values))
    return result, grad(result, values)


def _example(layout: Layout, sources: Sequence[Floats], i: int) -> Any:
    return as_arguments(layout, list(map(Value, join([matrix[i] for matrix in sources]))))
