"""What a kernel can ask about its launch, and scalar helpers."""

from typing import Annotated, Any, Generic, TypeVar

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.carriers import Element, Number
from ascend_sim._compile.memory import number as make_number
from ascend_sim._compile.memory import parts
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.datapath.scalars import bits_of_number, number_of_bits, wrap
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import brief, instruction, pure
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core

T = TypeVar("T")
ONE_BLK_SIZE = BLOCK_BYTES

_DOES_NOT_FIT = Fault(
    "integer-overflow",
    "{0:text} is {1:,}, which does not fit {2:dtype}; the chip would hold {3:,}",
    "declare it 64 bits wide",
)
_TRAPPED = Fault("bad-parameter", "the kernel called trap()")


class ConstExpr(Generic[T]):
    """Marks a parameter that pyasc compiles in. Here it is passed at run time, like any other."""

    def __new__(cls, value: T) -> T:  # type: ignore[misc]
        return value

    def __class_getitem__(cls, item: object) -> Any:
        return Annotated[item, "ConstExpr"]


@instruction
def get_block_idx() -> int:
    """Return this block's index, from 0."""
    return current_core().block.index


@instruction
def get_block_num() -> int:
    """Return the number of blocks in the launch."""
    return current_core().settings.block_dim


@instruction
def has_data_copy_pad() -> bool:
    """Say whether this chip has `data_copy_pad`, as a C++ kernel would with `#if`."""
    return current_core().chip[0].capabilities[Op.DATA_COPY_PAD].dtypes != 0


@pure
def get_sub_block_idx() -> int:
    """Return 0: a vector-only launch has one vector core a block."""
    return 0


@pure
def get_sub_block_num() -> int:
    return 1


@pure
def get_task_ratio() -> int:
    return 1


@pure
def ascend_is_aiv() -> bool:
    return True


@pure
def ascend_is_aic() -> bool:
    return False


@pure
def get_data_block_size_in_bytes() -> int:
    return BLOCK_BYTES


@pure
def ceildiv(x: int, y: int) -> int:
    """Divide and round up. A divisor of 0 gives 0."""
    return -(-x // y) if y else 0


@instruction
def trap() -> None:
    """Stop the block with a finding."""
    report(current_core(), _TRAPPED)


@routine
def narrowed(name: str, value: int, dtype: int) -> int:
    """Return what an integer type keeps of a value, and report it if that is not all."""
    kept = wrap(value, dtype)
    if kept != value or (value < 0 and not tags.is_signed(dtype)):
        report(current_core(), _DOES_NOT_FIT, name, value, dtype, kept)
    return kept


@brief
@instruction
def number(value: Number, dtype: DataType) -> Element:
    """Give a scalar a declared type: a float is rounded, and an integer must fit."""
    if not tags.is_float(dtype._tag):
        return make_number(narrowed("this value", parts(value)[0], dtype._tag), 0.0)
    return number_of_bits(bits_of_number(value, dtype._tag), dtype._tag)
