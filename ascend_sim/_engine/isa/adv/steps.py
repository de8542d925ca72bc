"""Basic instructions over whole tiles. Each step waits for its result, as library code must."""

from ascend_sim._base.operations import Op, RoundMode
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.memory import least, parts
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.datapath.sweep import require_support
from ascend_sim._engine.datapath.vectors import begin_vector, run_first, set_scalar
from ascend_sim._engine.isa import arithmetic, casts
from ascend_sim._engine.isa.adv.tiles import Tile, columns_of, dense, retyped, rows_of
from ascend_sim._engine.isa.enums import SelMode
from ascend_sim._engine.isa.params import BinaryRepeatParams, UnaryRepeatParams
from ascend_sim._engine.isa.strided import move_scalars
from ascend_sim._engine.isa.tensors import LocalTensor, bind, bind_pair
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.flags import finish_pipe
from ascend_sim._engine.machine.launch import DTYPE_COUNT
from ascend_sim._engine.machine.masks import MAX_REPEATS, lanes_of, leave_counter_mode, reset_mask
from ascend_sim._engine.machine.storage import PipeIndex

_FILL, _CAST, _UNARY, _WITH_SCALAR, _BINARY = range(5)
_MAX_PITCH = MAX_REPEATS * BLOCK_BYTES


class _Step(Record):
    family: int
    op: int
    """For a cast, its rounding mode."""
    scalar: Number = 0


@routine
def settle() -> None:
    """Wait for the vector unit, and leave the mask as the vendor's library does."""
    core = current_core()
    leave_counter_mode(core)
    reset_mask(core)
    finish_pipe(core, PipeIndex.V, PipeIndex.V)


@routine
def _by_count(step: _Step, dst: LocalTensor, a: LocalTensor, b: LocalTensor, count: int) -> None:
    if step.family == _FILL:
        arithmetic.duplicate(dst, step.scalar, count)
    elif step.family == _CAST:
        casts.cast(dst, a, step.op, count)  # type: ignore[call-overload]
    elif step.family == _UNARY:
        arithmetic.Unary(step.op)(dst, a, count)
    elif step.family == _WITH_SCALAR:
        arithmetic.WithScalar(step.op)(dst, a, step.scalar, count)
    else:
        arithmetic.Binary(step.op)(dst, a, b, count)


@routine
def _by_repeats(step: _Step, dst: Tile, a: Tile, b: Tile) -> None:
    """Issue one instruction, with a repeat for each row."""
    lanes, rows = dst.columns, dst.rows
    strides = dst.pitch // BLOCK_BYTES, a.pitch // BLOCK_BYTES, b.pitch // BLOCK_BYTES
    unary = UnaryRepeatParams(1, 1 - a.is_spread, strides[0], strides[1])
    leave_counter_mode(current_core())
    if step.family == _FILL:
        arithmetic.duplicate(dst.first, step.scalar, lanes, rows, 1, strides[0])
    elif step.family == _CAST:
        casts.cast(dst.first, a.first, step.op, lanes, rows, unary)  # type: ignore[call-overload]
    elif step.family == _UNARY:
        arithmetic.Unary(step.op)(dst.first, a.first, lanes, rows, unary)
    elif step.family == _WITH_SCALAR:
        arithmetic.WithScalar(step.op)(dst.first, a.first, step.scalar, lanes, rows, unary)
    else:
        binary = BinaryRepeatParams(
            1, 1 - a.is_spread, 1 - b.is_spread, strides[0], strides[1], strides[2]
        )
        arithmetic.Binary(step.op)(dst.first, a.first, b.first, lanes, rows, binary)


@routine
def _down_the_rows(step: _Step, dst: Tile, a: Tile, b: Tile) -> None:
    for row in range(0, dst.rows if dst.columns else 0, MAX_REPEATS):
        batch = rows_of(dst, row, MAX_REPEATS)
        _by_repeats(step, batch, rows_of(a, row, batch.rows), rows_of(b, row, batch.rows))


@routine
def _folded(row: Tile, column: int, repeats: int, lanes: int) -> Tile:
    """See part of one row as a tile with a row for each repeat."""
    pitch = 0 if row.is_spread or repeats == 1 else tags.bytes_of(row.first._dtype, lanes)
    return Tile(columns_of(row, column, lanes).first, repeats, lanes, pitch, row.is_spread)


@routine
def _along_a_row(step: _Step, dst: Tile, a: Tile, b: Tile, lanes: int) -> None:
    if not (a.is_spread or b.is_spread):
        _by_count(step, dst.first, a.first, b.first, dst.columns)
        return
    full, rest = divmod(dst.columns, lanes)
    for column, repeats, width in ((0, full, lanes), (full * lanes, 1, rest)):
        _down_the_rows(
            step,
            _folded(dst, column, repeats, width),
            _folded(a, column, repeats, width),
            _folded(b, column, repeats, width),
        )


@inline
def _is_solid(tile: Tile, shape: Tile) -> bool:
    is_packed = shape.rows == 1 or tile.pitch == tags.bytes_of(tile.first._dtype, shape.columns)
    return is_packed and not tile.is_spread


@routine
def _issue(step: _Step, dst: Tile, a: Tile, b: Tile) -> None:
    """Cover `dst` with as few instructions as the strides' limits allow."""
    if dst.rows <= 0 or dst.columns <= 0:
        return
    a = Tile(a.first, dst.rows, dst.columns, a.pitch, a.is_spread)
    b = Tile(b.first, dst.rows, dst.columns, b.pitch, b.is_spread)
    lanes = least(lanes_of(dst.first._dtype), lanes_of(a.first._dtype))
    has_repeat_form = 64 <= lanes <= 128 and max(dst.pitch, a.pitch, b.pitch) <= _MAX_PITCH
    if _is_solid(dst, dst) and _is_solid(a, dst) and _is_solid(b, dst):
        _by_count(step, dst.first, a.first, b.first, dst.rows * dst.columns)
    elif has_repeat_form and dst.columns <= dst.rows * lanes:
        for column in range(0, dst.columns, lanes):
            strip = columns_of(dst, column, lanes)
            _down_the_rows(step, strip, columns_of(a, column, lanes), columns_of(b, column, lanes))
    else:
        for row in range(dst.rows):
            _along_a_row(step, rows_of(dst, row, 1), rows_of(a, row, 1), rows_of(b, row, 1), lanes)
    settle()


class _Unary(Record):
    op: int

    @routine
    def __call__(self, dst: Tile, src: Tile) -> None:
        _issue(_Step(_UNARY, self.op), dst, src, src)


class _WithScalar(Record):
    op: int

    @routine
    def __call__(self, dst: Tile, src: Tile, scalar: Number) -> None:
        _issue(_Step(_WITH_SCALAR, self.op, scalar), dst, src, src)


class _Binary(Record):
    op: int

    @routine
    def __call__(self, dst: Tile, a: Tile, b: Tile) -> None:
        combine(self.op, dst, a, b)


@routine
def combine(op: int, dst: Tile, a: Tile, b: Tile) -> None:
    _issue(_Step(_BINARY, op), dst, a, b)


abs, exp, ln, sqrt, relu, invert = map(
    _Unary, (Op.ABS, Op.EXP, Op.LN, Op.SQRT, Op.RELU, Op.BITWISE_NOT)
)
adds, muls, maxs, mins, axpy, shift_right = map(
    _WithScalar, (Op.ADDS, Op.MULS, Op.MAXS, Op.MINS, Op.AXPY, Op.SHIFT_RIGHT)
)
add, sub, mul, div, larger, both, either = map(
    _Binary, (Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.MAX, Op.BITWISE_AND, Op.BITWISE_OR)
)


@routine
def fill(dst: Tile, value: Number) -> None:
    _issue(_Step(_FILL, Op.DUPLICATE, value), dst, dst, dst)


@routine
def cast(dst: Tile, src: Tile, mode: int) -> None:
    _issue(_Step(_CAST, mode), dst, src, src)


@inline
def can_cast(target: int, source: int, mode: int) -> bool:
    modes = current_core().chip[0].cast_modes
    return modes[tags.index_of(source) * DTYPE_COUNT + tags.index_of(target)] >> mode & 1 == 1


@routine
def convert(dst: Tile, src: Tile) -> None:
    """Round to the nearest value of another type, or else copy the bits."""
    target, source = dst.first._dtype, src.first._dtype
    if target != source:
        rounds = can_cast(target, source, RoundMode.CAST_RINT)
        cast(dst, src, RoundMode.CAST_RINT if rounds else RoundMode.CAST_NONE)
    elif dst.first._address != src.first._address or src.is_spread or dst.pitch != src.pitch:
        halves = retyped(src, tags.UINT16)
        either(retyped(dst, tags.UINT16), halves, halves)


@routine
def to_whole(dst: Tile, src: Tile, mode: int) -> None:
    """Round float32 to whole numbers. A chip with no such cast goes through int32."""
    if can_cast(tags.FLOAT32, tags.FLOAT32, mode):
        cast(dst, src, mode)
    else:
        cast(retyped(dst, tags.INT32), src, mode)
        cast(dst, retyped(dst, tags.INT32), RoundMode.CAST_NONE)


@routine
def affine(dst: Tile, src: Tile, factor: float, offset: float) -> None:
    muls(dst, src, factor)
    adds(dst, dst, offset)


@routine
def clip(dst: Tile, src: Tile, limit: Number) -> None:
    mins(dst, src, limit)
    maxs(dst, dst, -parts(limit)[1])


@routine
def horner(dst: Tile, x: Tile, coefficient: float) -> None:
    """Take the next coefficient of a polynomial, in falling order: `(dst + coefficient) * x`."""
    adds(dst, dst, coefficient)
    mul(dst, dst, x)


@routine
def scalar_moves(dst: LocalTensor, src: LocalTensor, count: int) -> None:
    """Move elements from or to a place that the vector unit cannot start at."""
    core = current_core()
    finish_pipe(core, PipeIndex.V, PipeIndex.S)
    move_scalars(dst, src, count)
    finish_pipe(core, PipeIndex.S, PipeIndex.V)


# On the chip these three go through the compare register, so they take one row of any length, and
# need none of the scratch area at the top of the UB.
@routine
def test(bits: Tile, src: Tile, mode: int, scalar: Number) -> None:
    core = bind_pair(bits.first, src.first)
    begin_vector(core, Op.COMPARE_SCALAR, 2)
    require_support(core, Op.COMPARE_SCALAR, src.first._dtype)
    core.job.mode = mode
    core.job.operands[0].dtype = tags.UINT1
    set_scalar(core, scalar)
    run_first(core, src.columns)
    settle()


@routine
def choose(dst: Tile, bits: Tile, if_set: Tile, otherwise: Tile) -> None:
    bind(current_core(), 3, otherwise.first)
    _select(dst, bits, if_set, 4, 0)


@routine
def keep(dst: Tile, bits: Tile, if_set: Tile, otherwise: Number) -> None:
    _select(dst, bits, if_set, 3, otherwise)


@routine
def _select(dst: Tile, bits: Tile, if_set: Tile, arity: int, scalar: Number) -> None:
    core = bind_pair(dst.first, if_set.first)
    bind(core, 2, bits.first)
    begin_vector(core, Op.SELECT, arity)
    require_support(core, Op.SELECT, dst.first._dtype)
    has_scalar = arity == 3
    core.job.mode = (
        SelMode.VSEL_TENSOR_SCALAR_MODE if has_scalar else SelMode.VSEL_TENSOR_TENSOR_MODE
    )
    core.job.operands[2].dtype = tags.UINT1
    set_scalar(core, scalar)
    run_first(core, dst.columns)
    settle()


@routine
def widened(tile: Tile, scratch: LocalTensor) -> Tile:
    """Return a tile in float32: itself, or else a copy at the start of the scratch space."""
    if tile.first._dtype == tags.FLOAT32:
        return tile
    wide = dense(scratch, tags.FLOAT32, tile.rows, tile.columns)
    convert(wide, tile)
    return wide
