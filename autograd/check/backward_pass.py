"""A function and a backward pass that are not the engine's, both seen as maps of flat lists."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from autograd.check.arguments import (
    Arguments,
    as_input,
    as_value,
    blocks,
    elements,
    map_blocks,
    precision_of,
    read,
    settled,
    shape_of,
    write,
)
from autograd.check.curve import DOUBLE
from autograd.check.libraries import Jax, is_tensor, library_of
from autograd.check.report import GradientError
from autograd.core.value import Value
from autograd.nested import is_element, unflatten

type Numbers = Sequence[float]


class BackwardPass:
    """`f` of the inputs `xs`, whose `result` was one call's, and a way to pull gradients back."""

    source: str
    """Whose gradient it is, for messages."""
    takes_upstream = True
    leaves: Sequence[Value] = ()
    """The inputs in the graph of `result`, if `f` builds one."""
    gradient_precision = DOUBLE

    def __init__(self, chosen: dict[str, Any]) -> None:
        self.names = {name: [key for key, _ in elements(x, name)] for name, x in chosen.items()}
        """The elements of each argument."""
        self.keys = [key for keys in self.names.values() for key in keys]
        self.xs = [
            as_input(x, key).data for name in chosen for key, x in elements(chosen[name], name)
        ]
        self.skipped: list[str] = []
        self.precision = precision_of(chosen)

    def start(self) -> Self:
        """Make the first call of `f`."""
        self.result = self.call(self.xs)
        self.precision = max(self.precision, precision_of(self.result))
        return self

    def call(self, xs: Numbers) -> Any:
        """Run `f`."""
        raise NotImplementedError

    def pull_back(self, xs: Numbers, upstream: Numbers) -> list[float]:
        """Run `f` and then its backward pass. Give a gradient for each input."""
        raise NotImplementedError


class HandWritten(BackwardPass):
    """The function given as `gradient=`. Every call gets new arrays, which it is free to change."""

    source = "your gradient"

    def __init__(
        self, f: Callable[..., Any], arguments: Arguments, gradient: Callable[..., Any]
    ) -> None:
        self._f, self._arguments, self._gradient = f, arguments, gradient
        self._needs_values = False
        super().__init__(arguments.chosen)

    def start(self) -> Self:
        """Give `f` plain floats if it will take them, since it may keep what it is given."""
        try:
            super().start()
        except AttributeError as error:
            if not hasattr(Value, error.name or ""):
                raise
            self._needs_values = True  # it calls methods such as x.tanh()
            super().start()
            self.leaves = self._last_leaves
        names = list(self._arguments.given)
        self.takes_upstream = bool(shape_of(self.result)) or not _accepts(
            self._gradient, len(names)
        )
        return self

    def call(self, xs: Numbers) -> Any:
        chosen = self._arguments.chosen
        if self._needs_values:
            self._last_leaves = list(map(Value, xs, self.keys))
        chosen = unflatten(chosen, self._last_leaves) if self._needs_values else write(chosen, xs)
        return settled(self._f(*self._arguments.replaced(chosen)))

    def pull_back(self, xs: Numbers, upstream: Numbers) -> list[float]:
        self.call(xs)  # a layer's backward pass reads what its forward pass kept
        given = self._arguments.given | write(self._arguments.chosen, xs)
        if self.takes_upstream:
            given["upstream gradient"] = write(self.result, upstream)
        if not _accepts(self._gradient, len(given)):
            raise TypeError(
                f"gradient must take ({', '.join(given)}): the arguments of f and then, "
                "where f has many outputs, a gradient for each in the shape of the result"
            )
        try:
            found = settled(self._gradient(*given.values()))
        except (IndexError, ValueError, ArithmeticError) as error:
            shapes = ", ".join(f"{name} {shape_of(tree)}" for name, tree in given.items())
            raise GradientError(
                f"your gradient raised {type(error).__name__}: {error}\n"
                f"It was given these shapes: {shapes}."
            ) from error
        by_name = self._by_argument(found)
        self.skipped = [name for name in self._arguments.given if by_name.get(name, 0) is None]
        checked = [by_name[name] for name in self.names if by_name[name] is not None]
        self.gradient_precision = precision_of(checked)
        return [x for name in self.names for x in self._numbers(name, by_name[name])]

    def _by_argument(self, found: Any) -> dict[str, Any]:
        """Take one gradient for each chosen argument, or one for each of all the arguments."""
        names, chosen = list(self._arguments.given), list(self._arguments.chosen)
        if len(chosen) == 1:
            want, got = shape_of(self._arguments.chosen[chosen[0]]), shape_of(found)
            is_listed = isinstance(found, (tuple, list)) and len(found) == len(names)
            if not (is_listed and len(names) > 1 and (got != want or _has_none(found))):
                is_wrapped = isinstance(found, (tuple, list)) and got == (1, *want)
                return {chosen[0]: found[0] if is_wrapped else found}
        for candidates in chosen, names:
            if not is_element(found) and len(found := list(found)) == len(candidates):
                return dict(zip(candidates, found))
        raise GradientError(
            f"your gradient must return {len(chosen)} gradients, one for each of "
            f"{', '.join(chosen)}; it returned {found!r:.60}"
        )

    def _numbers(self, name: str, tree: Any) -> Iterator[float]:
        """Match one argument's gradient with its elements."""
        if tree is None:
            return (0.0 for _ in self.names[name])
        found = dict(elements(tree, name))
        if found.keys() != set(self.names[name]):
            want, got = shape_of(self._arguments.chosen[name]), shape_of(tree)
            problem = f"has shape {got}, but {name} has shape {want}"
            if want == got:
                problem = f"must have the same rows and keys as {name} itself"
            raise GradientError(f"your gradient for {name} {problem}")
        return (as_value(found[key], f"your gradient of {key}").data for key in self.names[name])


def _has_none(items: Sequence[Any]) -> bool:
    return any(item is None for item in items)


def _accepts(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # some built-in functions have no signature
        pass
    return True


class OfLibrary(BackwardPass):
    """PyTorch's or JAX's own gradient of `f`. What is no array of floats reaches `f` untouched."""

    def __init__(self, f: Callable[..., Any], arguments: Arguments, library: Jax) -> None:
        self._f, self._arguments, self._library = f, arguments, library
        self.source = library.name

        def prepared(block: Any) -> Any:
            found = library.prepare(block)
            return [] if found is None else found

        chosen = map_blocks(prepared, arguments.chosen)
        self._like = blocks(chosen)
        if not self._like:
            raise ValueError(f"nothing to check: {library.name} differentiates arrays of floats")
        super().__init__({name: tree for name, tree in chosen.items() if blocks(tree)})
        self.skipped = [name for name in chosen if name not in self.names]
        self.gradient_precision = precision_of(chosen)

    def _flat(self, *tensors: Any) -> list[Any]:
        """`f`, from a list of arrays to a list of arrays."""
        source = iter(tensors)
        chosen = map_blocks(
            lambda x: x if self._library.prepare(x) is None else next(source),
            self._arguments.chosen,
        )
        results = blocks(self._f(*self._arguments.replaced(chosen)))
        if not any(is_tensor(y) and library_of(y) is self._library for y in results):
            raise TypeError(
                f"f must return arrays of {self.source}'s for it to differentiate; "
                "or else give the backward pass as gradient="
            )
        return [y for y in map(self._library.prepare, results) if y is not None]

    def call(self, xs: Numbers) -> Any:
        found = self._library.call(self._flat, write(self._like, xs))
        return found[0] if len(found) == 1 else found

    def pull_back(self, xs: Numbers, upstream: Numbers) -> list[float]:
        weights = write(blocks(self.result), upstream)
        return read(self._library.pull_back(self._flat, write(self._like, xs), weights))

    def gradient_function(self, upstream: Numbers) -> Callable[..., Any]:
        """Give the gradient as a function of the same arguments, to be checked in its turn."""
        weights = write(blocks(self.result), upstream)

        def gradient(*args: Any) -> Any:
            given = dict(zip(self._arguments.given, args))
            found = map(self._library.prepare, blocks([given[k] for k in self._arguments.chosen]))
            return self._library.pull_back(self._flat, [x for x in found if x is not None], weights)

        return gradient
