"""A node's operation and its slopes, in the symbols that a student would write."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from itertools import groupby

from autograd.core.backward import topological_order
from autograd.core.edges import Step, slopes
from autograd.core.op import OPS, Scalar
from autograd.core.value import Value
from autograd.viz.text import brief

# How tightly a term holds together, which decides where it needs parentheses.
SUM, PRODUCT, POWER, ATOM = range(4)
_INFIX = {
    OPS["+"]: (" + ", SUM),
    OPS["-"]: (" − ", SUM),
    OPS["*"]: ("·", PRODUCT),
    OPS["/"]: (" / ", PRODUCT),
    OPS["**"]: ("^", POWER),
}
MOST_TERMS = 6
MOST_EXPANDED = 12

Term = tuple[str, int]


def formula(node: Value, spell: Callable[[Scalar], Term]) -> Term:
    """Write the operation that made `node`, with each operand as `spell` gives it."""
    assert node.op is not None
    operands = node.operands

    def term(x: Scalar, needs: int = SUM) -> str:
        return _wrap(spell(x), needs)

    if node.op in _INFIX:
        sign, binding = _INFIX[node.op]
        left = term(operands[0], ATOM if binding == POWER else binding)
        return left + sign + term(operands[1], binding + 1), binding
    if node.op is OPS["neg"]:
        return "−" + term(operands[0], PRODUCT), SUM
    if node.op is OPS["sum"]:
        return _listed(" + ", [term(x, PRODUCT) for x in operands[: MOST_TERMS + 1]]), SUM
    if node.op is OPS["dot"]:
        pairs = zip(operands[: MOST_TERMS + 1], operands[len(operands) // 2 :], strict=False)
        products = [
            # A bias is a weight times the plain number 1.
            term(a, PRODUCT) + ("" if type(b) is float and b == 1 else "·" + term(b, POWER))
            for a, b in pairs
        ]
        return _listed(" + ", products), SUM
    return f"{node.op.name}({_listed(', ', list(map(term, operands[: MOST_TERMS + 1])))})", ATOM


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
    terms = [_wrap(_atom(x, names), ATOM) for x in node.operands]
    fields = {"y": _wrap(_atom(node, names), ATOM), **dict(zip("ab", terms, strict=False))}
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
        found = slopes(node, list(stand_ins))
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

    return list(map(write, found, unknown, strict=False))


def _atom(x: Scalar, names: Mapping[Value, str]) -> Term:
    written = names[x] if isinstance(x, Value) else brief(x)
    # A negative number, or a label such as "a + b", does not hold together by itself.
    return written, SUM if re.search(r"^−|[-+*/^·×]| − ", written) else ATOM


def _wrap(term: Term, needs: int) -> str:
    return term[0] if term[1] >= needs else f"({term[0]})"


def _listed(separator: str, terms: Sequence[str]) -> str:
    return separator.join(terms if len(terms) <= MOST_TERMS else [*terms[:3], "…"])
