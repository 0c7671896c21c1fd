"""What an operation says when it fails."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from autograd.core.notation import arity, describe

if TYPE_CHECKING:
    from autograd.core.op import Op
    from autograd.core.value import Scalar

MATH_ERRORS = (ValueError, ZeroDivisionError, OverflowError)


def undefined(
    op: Op, operands: Sequence[Scalar], numbers: Sequence[float], cause: Exception
) -> Exception:
    """Restate an error from `op.forward`, naming the operation and its operands."""
    call = describe(op, operands, numbers)
    if isinstance(cause, OverflowError):
        return OverflowError(f"{call} is too large for a float")
    kind = ZeroDivisionError if isinstance(cause, ZeroDivisionError) else ValueError
    return kind(f"{call} is undefined: {op.domain or cause}")


def wrong_count(op: Op, count: int) -> TypeError:
    """Make the error for a call with too many operands, or too few."""
    least, *more = arity(op)[:2]
    wanted = f"at least {least} numbers" if more else f"{least} number{'s' * (least > 1)}"
    return TypeError(f"{op.name} takes {wanted}, got {count}")


def checked_slopes(op: Op, count: int, found: object) -> Sequence[Any]:
    """Make sure that a rule returned `count` slopes."""
    if isinstance(found, (tuple, list)) and len(found) == count:
        return found
    raise TypeError(
        f"the partials of {op} must return a tuple of {count}, one slope per operand, "
        f"such as (slope,); got {found!r:.60}"
    )
