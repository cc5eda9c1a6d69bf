"""The 8-bit product of a few queries with a panel of candidates, with the test against their floors inside it.

It is written in LLVM's instructions, which numba compiles for this processor, so no compiler has to be installed.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic


class Kernel(NamedTuple):
    name: str
    lanes: int  # 32-bit numbers in a register; 0 if the processor has no kernel, and BLAS multiplies in float32
    has_vnni: bool  # one instruction for four products and their sum
    rows: int  # queries in a tile
    registers: int  # of candidates in a tile
    speed: float  # roughly, against float32

    @property
    def panel(self) -> int:
        """The number of candidates in a tile."""
        return self.lanes * self.registers

    @property
    def levels(self) -> int:
        """The largest code. Without VNNI, four products are added in 16 bits."""
        return 63 if self.lanes and not self.has_vnni else 127


KERNELS = {  # by the processor's feature, the best first
    "avx512vnni": Kernel("AVX-512 VNNI", 16, True, rows=6, registers=4, speed=5),
    "avxvnni": Kernel("AVX-VNNI", 8, True, rows=6, registers=2, speed=4),
    "avx512bw": Kernel("AVX-512", 16, False, rows=5, registers=4, speed=2.5),
    "avx2": Kernel("AVX2", 8, False, rows=4, registers=2, speed=2.5),
}
FALLBACK = Kernel("float32", 0, False, rows=1, registers=1, speed=1)


def _chosen() -> Kernel:
    """Choose the kernel by the features that numba compiles for, which NUMBA_CPU_FEATURES can narrow."""
    features = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return next((kernel for feature, kernel in KERNELS.items() if f"+{feature}" in features.split(",")), FALLBACK)


KERNEL = _chosen()
STEP = 8  # bytes of a code that one turn of the loop takes, as two groups of four
# After its codes, a panel has a row for each of these. The first undoes the shift that makes a query's code unsigned.
CORRECTION, SCALE, SLACK, BIAS = range(4)

_I8, _I16, _I32, _I64, _FLOAT = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()


class _Emitter:
    def __init__(self, builder: Any) -> None:
        self.builder, self.lanes = builder, KERNEL.lanes
        self.ints, self.floats = ir.VectorType(_I32, self.lanes), ir.VectorType(_FLOAT, self.lanes)

    def address(self, base: Any, offset: Any, kind: Any) -> Any:
        offset = _I64(offset) if isinstance(offset, int) else offset
        return self.builder.inttoptr(self.builder.add(base, offset), kind.as_pointer())

    def load(self, base: Any, offset: Any, kind: Any) -> Any:
        return self.builder.load(self.address(base, offset, kind), align=1)

    def spread(self, number: Any) -> Any:
        """Repeat a value in every lane."""
        empty = ir.VectorType(number.type, self.lanes)(ir.Undefined)
        return self.builder.shuffle_vector(self.builder.insert_element(empty, number, _I32(0)), empty, self.ints(None))

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)

    def add_products(self, total: Any, queries: list[Any], candidates: list[Any]) -> Any:
        """In each lane: the products of eight unsigned bytes of a query with eight signed ones of a candidate."""
        builder, bits, pairs = self.builder, 32 * self.lanes, zip(queries, candidates, strict=True)
        if KERNEL.has_vnni:
            for query, candidate in pairs:
                total = self.call(f"llvm.x86.avx512.vpdpbusd.{bits}", self.ints, total, query, candidate)
            return total
        as_bytes, shorts = ir.VectorType(_I8, 4 * self.lanes), ir.VectorType(_I16, 2 * self.lanes)
        of_bytes = "llvm.x86.avx2.pmadd.ub.sw" if bits == 256 else "llvm.x86.avx512.pmaddubs.w.512"
        of_shorts = "llvm.x86.avx2.pmadd.wd" if bits == 256 else "llvm.x86.avx512.pmaddw.d.512"
        halves = [self.call(of_bytes, shorts, *(builder.bitcast(side, as_bytes) for side in pair)) for pair in pairs]
        return builder.add(total, self.call(of_shorts, self.ints, builder.add(*halves), shorts([1] * 2 * self.lanes)))

    def multiply_add(self, left: Any, right: Any, addend: Any) -> Any:
        return self.call(f"llvm.fmuladd.v{self.lanes}f32", self.floats, left, right, addend)


def _emit(builder: Any, codes: Any, numbers: Any, panel: Any, steps: Any, bounds: Any, masks: Any) -> Any:
    emit, rows, registers = _Emitter(builder), range(KERNEL.rows), range(KERNEL.registers)
    register_bytes, row_bytes = 4 * KERNEL.lanes, 4 * KERNEL.panel
    after_codes = builder.add(panel, builder.mul(steps, _I64(2 * row_bytes)))

    def of_candidates(base: Any, row: int, register: int, kind: Any) -> Any:
        return emit.load(base, row * row_bytes + register * register_bytes, kind)

    queries = [emit.load(codes, 8 * row, _I64) for row in rows]
    corrections = [of_candidates(after_codes, CORRECTION, register, emit.ints) for register in registers]
    totals = [[cgutils.alloca_once_value(builder, correction) for correction in corrections] for _ in rows]
    with cgutils.for_range(builder, steps) as loop:
        here = builder.add(panel, builder.mul(loop.index, _I64(2 * row_bytes)))
        # With VNNI the two groups go one after the other, or the registers would not hold them.
        for groups in ([0], [1]) if KERNEL.has_vnni else ([0, 1],):
            theirs = [[of_candidates(here, group, register, emit.ints) for group in groups] for register in registers]
            for row in rows:
                start = builder.add(queries[row], builder.mul(loop.index, _I64(STEP)))
                ours = [emit.spread(emit.load(start, 4 * group, _I32)) for group in groups]
                for total, candidates in zip(totals[row], theirs, strict=True):
                    builder.store(emit.add_products(builder.load(total), ours, candidates), total)

    any_passes = _I64(0)
    for row in rows:
        scale, slack, floor = (emit.spread(emit.load(numbers, 4 * (3 * row + n), _FLOAT)) for n in range(3))
        mask = _I64(0)
        for register in registers:
            own = {name: of_candidates(after_codes, name, register, emit.floats) for name in (SCALE, SLACK, BIAS)}
            product = builder.fmul(builder.sitofp(builder.load(totals[row][register]), emit.floats), own[SCALE])
            bound = emit.multiply_add(product, scale, emit.multiply_add(slack, own[SLACK], own[BIAS]))
            builder.store(bound, emit.address(bounds, row * row_bytes + register * register_bytes, emit.floats), 1)
            passes = builder.bitcast(builder.fcmp_ordered(">=", bound, floor), ir.IntType(KERNEL.lanes))
            mask = builder.or_(mask, builder.shl(builder.zext(passes, _I64), _I64(register * KERNEL.lanes)))
        builder.store(mask, emit.address(masks, 8 * row, _I64))
        any_passes = builder.or_(any_passes, mask)
    return any_passes


@intrinsic
def tile(context: Any, codes: Any, numbers: Any, panel: Any, steps: Any, bounds: Any, masks: Any) -> Any:
    """Bound a tile of pairs, and return 0 if none reaches its query's floor. All but `steps` are addresses.

    codes    int64 [rows]: the address of each query's code
    numbers  float32 [rows, 3]: each query's scale, slack and floor
    panel    int32 [2 steps + 4, candidates]: four bytes of each code in a row, and then the four rows named above
    bounds   float32 [rows, candidates], which is written
    masks    int64 [rows], which is written: a bit for each candidate that reaches the floor
    """
    return types.int64(*[types.int64] * 6), lambda context, builder, signature, values: _emit(builder, *values)


@intrinsic
def lowest_bit(context: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.cttz(*values, cgutils.true_bit)
