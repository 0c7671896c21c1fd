"""A thin layer over llvmlite, so that native code can be written as ordinary arithmetic."""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from llvmlite import binding, ir

DOUBLE, INT, INDEX, POINTER = ir.DoubleType(), ir.IntType(64), ir.IntType(32), ir.PointerType()


@cache
def vector_width() -> int:
    """Count the doubles in one of this processor's vector registers."""
    features = binding.get_host_cpu_features()
    return 8 if features.get("avx512f") else 4 if features.get("avx") else 2


def vector(lanes: int, element: Any = DOUBLE) -> Any:
    """Return the type of `lanes` elements; one lane is a plain scalar."""
    return element if lanes == 1 else ir.VectorType(element, lanes)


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
        return self.wrap(ir.Constant(kind, x))

    def like(self, x: Expr | float) -> Expr:
        """Turn a Python number into a constant of this one's type."""
        return x if isinstance(x, Expr) else self.constant(x, self.ir.type)

    __add__, __radd__ = _arithmetic("fadd", "add"), _arithmetic("fadd", "add", True)
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", True)
    __mul__, __rmul__ = _arithmetic("fmul", "mul"), _arithmetic("fmul", "mul", True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv", "sdiv"), _arithmetic("fdiv", "sdiv", True)
    __mod__ = _arithmetic("frem", "srem")
    __and__, __or__ = _arithmetic("", "and_"), _arithmetic("", "or_")
    __lshift__, __rshift__ = _arithmetic("", "shl"), _arithmetic("", "ashr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ["<", "<=", ">", ">="])
    equals, differs = map(_comparison, ["==", "!="])

    def __neg__(self) -> Expr:
        return self.wrap(self.builder.fneg(self.ir))

    def __abs__(self) -> Expr:
        return self.call("llvm.fabs")

    def pick(self, yes: Expr, no: Expr | float) -> Expr:
        """Choose lane by lane, with this as the condition."""
        return self.wrap(self.builder.select(self.ir, yes.ir, yes.like(no).ir))

    def at_most(self, limit: Expr | float) -> Expr:
        """Take the smaller of the two. A NaN here stays."""
        return (self > limit).pick(self.like(limit), self)

    def cast(self, instruction: str, element: Any) -> Expr:
        """Convert each lane, with an instruction such as `bitcast` or `uitofp`."""
        return self.wrap(getattr(self.builder, instruction)(self.ir, vector(self.lanes, element)))

    def call(self, name: str | int, *others: Expr | float) -> Expr:
        """Call an LLVM intrinsic or a C maths function whose arguments all have this type."""
        if isinstance(name, int):
            kind = ir.FunctionType(DOUBLE, [DOUBLE] * (1 + len(others))).as_pointer()
            function = self.builder.inttoptr(ir.Constant(INT, name), kind)
            return self.wrap(self.builder.call(function, [self.ir, *(x.ir for x in others)]))
        if name.startswith("llvm."):
            name += ".f64" if self.lanes == 1 else f".v{self.lanes}f64"
        args = [self.ir, *(self.like(x).ir for x in others)]
        module, kind = self.builder.module, ir.FunctionType(self.ir.type, [x.type for x in args])
        function = module.globals.get(name) or ir.Function(module, kind, name)
        return self.wrap(self.builder.call(function, args))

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
        return self.wrap(self.builder.extract_element(self.ir, ir.Constant(INDEX, i)))

    def spread(self, lanes: int) -> Expr:
        """Repeat this scalar in every lane."""
        if lanes == 1:
            return self
        first = pack([self], lanes)
        return first.shuffle(first, [0] * lanes)

    # Pointers.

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


def unzip(vectors: Sequence[Expr]) -> tuple[list[Expr], list[Expr]]:
    """Read the vectors as one long run, and split it into its even lanes and its odd lanes."""
    pairs, span = list(zip(vectors[::2], vectors[1::2], strict=True)), 2 * vectors[0].lanes
    even, odd = ([a.shuffle(b, range(first, span, 2)) for a, b in pairs] for first in (0, 1))
    return even, odd


def pack(scalars: Sequence[Expr], lanes: int) -> Expr:
    """Make a vector that starts with `scalars`."""
    if lanes == 1:
        return scalars[0]
    packed = ir.Constant(vector(lanes, scalars[0].ir.type), 0)
    for i, x in enumerate(scalars):
        packed = x.builder.insert_element(packed, x.ir, ir.Constant(INDEX, i))
    return scalars[0].wrap(packed)


def repeat(count: Expr, body: Callable[..., Sequence[Expr] | None], *state: Expr) -> list[Expr]:
    """Emit `for i in range(count): state = body(i, *state)`, and return the last state."""
    b = count.builder
    entry, test, inside, after = b.block, *(b.append_basic_block() for _ in range(3))
    b.branch(test)
    b.position_at_end(test)
    starts = [count.like(0), *state]
    i, *now = variables = [count.wrap(b.phi(x.ir.type)) for x in starts]
    b.cbranch((i < count).ir, inside, after)
    b.position_at_end(inside)
    results = body(i, *now) or ()
    for variable, first, then in zip(variables, starts, [i + 1, *results], strict=True):
        variable.ir.add_incoming(first.ir, entry)
        variable.ir.add_incoming(then.ir, b.block)
    b.branch(test)
    b.position_at_end(after)
    return now


def either(condition: Expr, yes: Callable[[], object], no: Callable[[], object]) -> None:
    """Emit `yes() if condition else no()`."""
    with condition.builder.if_else(condition.ir) as (then, otherwise):
        with then:
            yes()
        with otherwise:
            no()


class Native:
    """A function compiled for this processor. Its arguments and result are pointers or ints."""

    def __init__(self, arguments: Sequence[Any], write_body: Callable[..., None]) -> None:
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
            cpu=binding.get_host_cpu_name(),
            features=binding.get_host_cpu_features().flatten(),
            jit=True,
        )
        module = ir.Module()
        function = ir.Function(module, ir.FunctionType(INT, arguments), "main")
        builder = ir.IRBuilder(function.append_basic_block())
        write_body(*(Expr(builder, argument) for argument in function.args))
        parsed = binding.parse_assembly(str(module))
        parsed.verify()
        engine = binding.create_mcjit_compiler(parsed, machine)
        engine.finalize_object()
        self._engine = engine  # owns the machine code: keep this object while that may run
        self.address: int = engine.get_function_address("main")
        types = [ctypes.c_int64 if kind is INT else ctypes.c_void_p for kind in arguments]
        self.call: Callable[..., int] = ctypes.CFUNCTYPE(ctypes.c_int64, *types)(self.address)
