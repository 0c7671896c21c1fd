"""The engine. Read `value`, `op`, `table` and `backward` first, in that order."""

# Each of these adds its rows to the table, or a method to `Value`.
from autograd.core import backward, choosing, further, powers, table

__all__ = ["backward", "choosing", "further", "powers", "table"]
