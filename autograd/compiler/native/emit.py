"""A thin layer over llvmlite, so that native code can be written as ordinary arithmetic."""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from llvmlite import binding, ir

DOUBLE, INT, INDEX, POINTER = ir.DoubleType(), ir.IntType(64), ir.IntType(32), ir.PointerType()
BOOL = ir.IntType(1)


@cache
def vector_width() -> int:
    """Count the doubles in one of this processor's vector registers."""
    features = binding.get_host_cpu_features()
    return 8 if features.get("avx512f") else 4 if features.get("avx") else 2


def vector(lanes: int, element: Any = DOUBLE) -> Any:
    """Return the type of `lanes` elements; one lane is a plain scalar."""
    return element if lanes == 1 else ir.VectorType(element, lanes)


@lru_cache(maxsize=256)
def _constant(x: float, kind: Any) -> Any:
    """Keep constants, since llvmlite is slow to print one and remembers having done so."""
    return kind(x)


def _arithmetic(on_floats: str, on_ints: str, reflected: bool = False) -> Callable[..., Expr]:
    def method(self: Expr, other: Expr | float) -> Expr:
        pair = [self.ir, self.like(other).ir]
        build = getattr(self.builder, on_floats if self.is_float else on_ints)
        return self.wrap(build(*(pair[::-1] if reflected else pair)))

    return method


def _comparison(sign: str) -> Callable[..., Expr]:
    def method(self: Expr, other: Expr | float) -> Expr:
        b = self.builder
        # As in Python, NaN is unequal to everything and fails every other comparison.
        floats = b.fcmp_unordered if sign == "!=" else b.fcmp_ordered
        test = floats if self.is_float else b.icmp_signed
        return self.wrap(test(sign, self.ir, self.like(other).ir))

    return method


class Expr:
    """A value in the code being built: a number, a vector or a pointer. Operators emit code."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.ir = builder, value
        self.lanes: int = getattr(value.type, "count", 1)
        self.is_float: bool = getattr(value.type, "element", value.type) == DOUBLE

    def wrap(self, value: Any) -> Expr:
        """Make an `Expr` of another value in the same function."""
        return Expr(self.builder, value)

    def constant(self, x: float, kind: Any) -> Expr:
        """Make a constant of any type, the same in every lane."""
        return self.wrap(_constant(x, kind))

    def like(self, x: Expr | float) -> Expr:
        """Turn a Python number into a constant of this one's type."""
        return x if isinstance(x, Expr) else self.constant(x, self.ir.type)

    __add__, __radd__ = _arithmetic("fadd", "add"), _arithmetic("fadd", "add", True)
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", True)
    __mul__, __rmul__ = _arithmetic("fmul", "mul"), _arithmetic("fmul", "mul", True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv", "sdiv"), _arithmetic("fdiv", "sdiv", True)
    __mod__ = _arithmetic("frem", "srem")
    __and__, __or__ = _arithmetic("", "and_"), _arithmetic("", "or_")
    __xor__, unsigned_shift = _arithmetic("", "xor"), _arithmetic("", "lshr")
    __lshift__, __rshift__ = _arithmetic("", "shl"), _arithmetic("", "ashr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ["<", "<=", ">", ">="])
    equals, differs = map(_comparison, ["==", "!="])

    def __neg__(self) -> Expr:
        return self.wrap(self.builder.fneg(self.ir))

    def __invert__(self) -> Expr:
        return self ^ 1

    def __abs__(self) -> Expr:
        return self.call("llvm.fabs")

    def pick(self, yes: Expr, no: Expr | float) -> Expr:
        """Choose lane by lane, with this as the condition."""
        return self.wrap(self.builder.select(self.ir, yes.ir, yes.like(no).ir))

    def at_most(self, limit: Expr | float) -> Expr:
        """Take the smaller of the two. A NaN here stays."""
        return (self > limit).pick(self.like(limit), self)

    def at_least(self, limit: Expr | float) -> Expr:
        """Take the larger of the two. A NaN here stays."""
        return (self < limit).pick(self.like(limit), self)

    def cast(self, instruction: str, element: Any) -> Expr:
        """Convert each lane, with an instruction such as `bitcast` or `uitofp`."""
        return self.wrap(getattr(self.builder, instruction)(self.ir, vector(self.lanes, element)))

    def call(self, name: str, *others: Expr | float) -> Expr:
        """Call an LLVM intrinsic whose arguments all have this type."""
        name += ".f64" if self.lanes == 1 else f".v{self.lanes}f64"
        args = [self.ir, *(self.like(x).ir for x in others)]
        module, kind = self.builder.module, ir.FunctionType(self.ir.type, [x.type for x in args])
        function = module.globals.get(name) or ir.Function(module, kind, name)
        return self.wrap(self.builder.call(function, args))

    def invoke(self, result: Any, *args: Expr) -> Expr:
        """Call the function whose address this is."""
        kind = ir.FunctionType(result, [x.ir.type for x in args]).as_pointer()
        function = self.builder.inttoptr(self.ir, kind)
        return self.wrap(self.builder.call(function, [x.ir for x in args]))

    def multiply_add(self, factor: Expr | float, term: Expr | float) -> Expr:
        """Compute `self * factor + term`, fused where the processor can."""
        return self.call("llvm.fmuladd", factor, term)

    def any(self) -> Expr:
        """Tell whether this condition holds in any lane."""
        return self.wrap(self.builder.bitcast(self.ir, ir.IntType(self.lanes))).differs(0)

    def shuffle(self, other: Expr, order: Sequence[int]) -> Expr:
        """Make a vector of chosen lanes of this one followed by `other`."""
        mask = ir.Constant(ir.VectorType(INDEX, len(order)), list(order))
        return self.wrap(self.builder.shuffle_vector(self.ir, other.ir, mask))

    def lane(self, i: int) -> Expr:
        """Take one lane of a vector."""
        if self.lanes == 1:
            return self
        return self.wrap(self.builder.extract_element(self.ir, ir.Constant(INDEX, i)))

    def spread(self, lanes: int) -> Expr:
        """Repeat this scalar in every lane."""
        if lanes == 1:
            return self
        first = pack([self], lanes)
        return first.shuffle(first, [0] * lanes)

    # Pointers.

    def on_stack(self) -> Expr:
        """Put a copy of this on the function's stack, and point to it."""
        b = self.builder
        here = b.block
        b.position_at_start(b.function.entry_basic_block)
        slot = b.alloca(self.ir.type)
        b.position_at_end(here)
        b.store(self.ir, slot)
        return self.wrap(slot).cast("ptrtoint", INT).pointer()  # which sheds its type

    def pointer(self) -> Expr:
        """Take this integer as an address."""
        return self.cast("inttoptr", POINTER)

    def is_null(self) -> Expr:
        """Tell whether this points nowhere."""
        return self.cast("ptrtoint", INT).equals(0)

    def at(self, offset: Expr | int, element: Any = DOUBLE) -> Expr:
        """Point `offset` elements further on."""
        step = offset.ir if isinstance(offset, Expr) else ir.Constant(INT, offset)
        return self.wrap(self.builder.gep(self.ir, [step], source_etype=element))

    def load(self, kind: Any = DOUBLE) -> Expr:
        """Read what this points at."""
        return self.wrap(self.builder.load(self.ir, typ=kind, align=4))

    def store(self, x: Expr) -> None:
        """Write where this points."""
        self.builder.store(x.ir, self.ir, align=8)


def pack(scalars: Sequence[Expr], lanes: int) -> Expr:
    """Make a vector that starts with `scalars`."""
    if lanes == 1:
        return scalars[0]
    packed = ir.Constant(vector(lanes, scalars[0].ir.type), 0)
    for i, x in enumerate(scalars):
        packed = x.builder.insert_element(packed, x.ir, ir.Constant(INDEX, i))
    return scalars[0].wrap(packed)


def transpose(rows: Sequence[Expr]) -> Sequence[Expr]:
    """Give the columns of a square of vectors, by swapping ever larger corners."""
    n, step = len(rows), 1
    while step < n:
        upper = [n + j - step if j & step else j for j in range(n)]
        lower = [j + step for j in upper]
        rows = [
            rows[i & ~step].shuffle(rows[i | step], lower if i & step else upper) for i in range(n)
        ]
        step *= 2
    return rows


def either(
    condition: Expr, yes: Callable[[], object], no: Callable[[], object] = lambda: None
) -> None:
    """Emit `yes() if condition else no()`."""
    with condition.builder.if_else(condition.ir) as (then, otherwise):
        with then:
            yes()
        with otherwise:
            no()


def choose(condition: Expr, yes: Callable[[], Expr], no: Callable[[], Expr]) -> Expr:
    """Do what `either` does, and return the value of the branch that ran."""
    b, found = condition.builder, list[tuple[Any, Any]]()
    either(
        condition,
        lambda: found.append((yes().ir, b.block)),
        lambda: found.append((no().ir, b.block)),
    )
    result = b.phi(found[0][0].type)
    for value, block in found:
        result.add_incoming(value, block)
    return condition.wrap(result)


def loop(
    test: Callable[..., Expr], body: Callable[..., Sequence[Expr]], *state: Expr
) -> list[Expr]:
    """Emit `while test(*state): state = body(*state)`, and return the last state."""
    b = state[0].builder
    entry, top, inside, after = b.block, *(b.append_basic_block() for _ in range(3))
    b.branch(top)
    b.position_at_end(top)
    variables = [x.wrap(b.phi(x.ir.type)) for x in state]
    b.cbranch(test(*variables).ir, inside, after)
    b.position_at_end(inside)
    for variable, first, then in zip(variables, state, body(*variables), strict=True):
        variable.ir.add_incoming(first.ir, entry)
        variable.ir.add_incoming(then.ir, b.block)
    b.branch(top)
    b.position_at_end(after)
    return variables


def repeat(count: Expr, body: Callable[..., Sequence[Expr] | None], *state: Expr) -> list[Expr]:
    """Emit `for i in range(count): state = body(i, *state)`, and return the last state."""

    def step(i: Expr, *now: Expr) -> list[Expr]:
        then = body(i, *now) or ()
        return [i + 1, *then]

    return loop(lambda i, *_: i < count, step, count.like(0), *state)[1:]


def read_fields(record: Any, pointer: Expr) -> Any:
    """Read a named tuple from where Python, or other native code, put it as 64-bit integers."""
    return record(*(pointer.at(i, INT).load(INT) for i, _ in enumerate(record._fields)))


class Library:
    """Functions compiled for this processor. Each takes pointers and returns one.

    This object owns their machine code, so keep it for as long as that may run.
    """

    def __init__(self, arguments: int, bodies: Iterable[Callable[..., Expr]]) -> None:
        module, kind = ir.Module(), ir.FunctionType(POINTER, [POINTER] * arguments)
        names = []
        for n, write_body in enumerate(bodies):
            names.append(f"function{n}")
            function = ir.Function(module, kind, names[-1])
            builder = ir.IRBuilder(function.append_basic_block())
            builder.ret(write_body(*(Expr(builder, x) for x in function.args)).ir)
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
            cpu=binding.get_host_cpu_name(),
            features=binding.get_host_cpu_features().flatten(),
            jit=True,
        )
        parsed = binding.parse_assembly(str(module))
        parsed.verify()
        self._engine = binding.create_mcjit_compiler(parsed, machine)
        self._engine.finalize_object()
        self._signature = ctypes.CFUNCTYPE(*[ctypes.c_void_p] * (1 + arguments))
        self.addresses: list[int] = list(map(self._engine.get_function_address, names))

    def function(self, n: int) -> Callable[..., int | None]:
        """Give a function that Python can call. Other threads run meanwhile."""
        return self._signature(self.addresses[n])
