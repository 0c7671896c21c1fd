"""A node's operation and its slopes, in the symbols that a student would write."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from itertools import groupby

from autograd.core.backward import topological_order
from autograd.core.choosing import where_op
from autograd.core.edges import Step, slopes
from autograd.core.notation import ATOM, BLACKBOARD, SUM, Term, atom
from autograd.core.value import Scalar, Value
from autograd.viz.text import brief

MOST_EXPANDED = 12

_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_LOOSE = re.compile("[-−–+±*/^·×÷<=>≤≥ ]")
_FIELD = re.compile(r"\{(\w+)\}")


def formula[T](node: Value, operands: Sequence[T], spell: Callable[[T], Term]) -> Term:
    """Write the operation that made `node`, with each of `operands` as `spell` gives it.

    >>> from autograd import where
    >>> formula(where(False, 1, Value(2.0)), "cpq", Term).text
    'where(false, …, q)'
    """
    assert node.op is not None
    if node.op is not where_op:
        return BLACKBOARD.write(node.op, operands, spell)
    # The graph holds only the branch that was taken, and of a comparison only its answer.
    holds, is_answer = bool(node.numbers[0]), not isinstance(node.operands[0], Value)
    condition = str(holds).lower() if is_answer else spell(operands[0]).text
    branches = (spell(operands[1]).text, "…") if holds else ("…", spell(operands[2]).text)
    return Term(f"where({condition}, {', '.join(branches)})")


def as_term(name: str) -> Term:
    """Make a term of a name. A label such as `a + b` does not hold together by itself."""
    return Term(name, SUM if _LOOSE.search(_BRACKETED.sub("", name)) else ATOM)


def in_symbols(node: Value, names: Mapping[Value, str], expand: Container[Value] = ()) -> str:
    """Write `node` in terms of its operands, and those in `expand` in terms of theirs.

    >>> x = Value(2.0)
    >>> h = x + 1
    >>> in_symbols(h * x, {x: "x"}, expand={h})
    '(x + 1)·x'
    """

    def spell(x: Scalar) -> Term:
        if isinstance(x, Value) and x in expand:
            return formula(x, x.operands, spell)
        return _atom(x, names)

    return formula(node, node.operands, spell).text


def rules(node: Value, names: Mapping[Value, str]) -> list[str]:
    """Write the slope of `node` along each of its operands.

    >>> x = Value(0.0)
    >>> y = x.sigmoid()
    >>> rules(y, {x: "net", y: "out"})
    ['out·(1 − out)']
    """
    assert node.op is not None
    if node.op is where_op and not isinstance(node.operands[0], Value):
        return list(map(brief, slopes(node)))
    if not node.op.formula:
        return _derived_rules(node, names)
    terms = [_atom(x, names).wrapped(ATOM) for x in node.operands]
    fields = {"y": _atom(node, names).wrapped(ATOM), **dict(zip("abc", terms, strict=False))}
    found = []
    for i, term in enumerate(terms):
        fields["x"], fields["partner"] = term, terms[i - len(terms) // 2]
        template = node.op.formula[min(i, len(node.op.formula) - 1)]
        found.append(_FIELD.sub(lambda field: fields.get(field[1], field[0]), template))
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
    return f"({written})" if re.search("^[-−]| [-−+] ", _BRACKETED.sub("", written)) else written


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
    return as_term(names[x]) if isinstance(x, Value) else atom(brief(x))
