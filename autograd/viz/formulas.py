"""A node's operation and its slopes, in the symbols that a student would write."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from itertools import groupby

from autograd.core.backward import topological_order
from autograd.core.edges import Step
from autograd.core.notation import ATOM, BLACKBOARD, SUM, Term
from autograd.core.value import Scalar, Value
from autograd.viz.text import brief

MOST_EXPANDED = 12


def formula(node: Value, spell: Callable[[Scalar], Term]) -> Term:
    """Write the operation that made `node`, with each operand as `spell` gives it."""
    assert node.op is not None
    return BLACKBOARD.write(node.op, node.operands, spell)


def in_symbols(node: Value, names: Mapping[Value, str], expand: Container[Value] = ()) -> str:
    """Write `node` in terms of its operands, and those in `expand` in terms of theirs.

    >>> x = Value(2.0)
    >>> h = x + 1
    >>> in_symbols(h * x, {x: "x"}, expand={h})
    '(x + 1)·x'
    """

    def spell(x: Scalar) -> Term:
        return formula(x, spell) if isinstance(x, Value) and x in expand else _atom(x, names)

    return formula(node, spell)[0]


def in_numbers(node: Value, values: Mapping[Value, float]) -> str:
    """Write `node` in terms of its operands' numbers."""
    written, _ = formula(node, lambda x: _atom(values[x] if isinstance(x, Value) else x, {}))
    return written.replace("·", " × ")


def rules(node: Value, names: Mapping[Value, str]) -> list[str]:
    """Write the slope of `node` along each of its operands.

    >>> x = Value(0.0)
    >>> y = x.sigmoid()
    >>> rules(y, {x: "net", y: "out"})
    ['out·(1 − out)']
    """
    assert node.op is not None
    if not node.op.formula:
        return _derived_rules(node, names)
    terms = [_atom(x, names).wrapped(ATOM) for x in node.operands]
    fields = {"y": _atom(node, names).wrapped(ATOM), **dict(zip("abc", terms, strict=False))}
    found = []
    for i, term in enumerate(terms):
        fields["x"], fields["partner"] = term, terms[i - len(terms) // 2]
        template = node.op.formula[min(i, len(node.op.formula) - 1)]
        found.append(re.sub(r"\{(\w+)\}", lambda field: fields.get(field[1], field[0]), template))
    return found


def with_rules(steps: Sequence[Step], names: Mapping[Value, str]) -> Iterator[tuple[Step, str]]:
    """Pair each step with its local slope in symbols."""
    for _, run in groupby(steps, key=lambda step: id(step.node)):
        of_one_node = list(run)
        written = rules(of_one_node[0].node, names)
        yield from ((step, written[step.position]) for step in of_one_node)


def as_factor(written: str) -> str:
    """Put a rule or a number in parentheses if it could be misread after a × sign.

    >>> as_factor("1 − y²"), as_factor("y·(1 − y)"), as_factor("−3")
    ('(1 − y²)', 'y·(1 − y)', '(−3)')
    """
    outside = re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", written)
    return f"({written})" if re.search("^[-−]| [-−+] ", outside) else written


def _derived_rules(node: Value, names: Mapping[Value, str]) -> list[str]:
    """Read an operation's rule off the graph that its partials build from stand-in Values."""
    terms = [_atom(x, names)[0] for x in (node, *node.operands)]
    stand_ins = dict(zip(map(Value, (node.data, *node.numbers)), terms, strict=True))
    unknown = [f"∂{terms[0]}/∂{term}" for term in terms[1:]]
    if len(unknown) > MOST_EXPANDED:
        return unknown
    try:
        y, *operands = stand_ins
        found = node.op.slopes(y, operands)  # type: ignore[union-attr]
    except Exception:  # a rule written with `math` runs on floats only
        return unknown

    def write(slope: Scalar, otherwise: str) -> str:
        if not isinstance(slope, Value):
            return brief(slope)
        parts = topological_order(slope)
        made = {x for x in parts if x.op}
        if len(made) > MOST_EXPANDED:
            return otherwise
        known = {x: stand_ins.get(x) or x.label or brief(x.data) for x in parts if not x.op}
        return in_symbols(slope, known, made) if made else known[slope]

    return list(map(write, found, unknown))


def _atom(x: Scalar, names: Mapping[Value, str]) -> Term:
    written = names[x] if isinstance(x, Value) else brief(x)
    # A negative number, or a label such as "a + b", does not hold together by itself.
    return Term(written, SUM if re.search(r"^−|[-+*/^·×]| − ", written) else ATOM)
