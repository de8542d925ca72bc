"""The loop of a reduction: each row is a repeat, which goes up a tree without leaving registers.

Its mode is the height of the tree. The job's `whole` and `skew` hold the two words of the mask.
"""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple, cast

from llvmlite import ir as llir

from ascend_sim._base.dtypes import DType
from ascend_sim._base.operations import Op
from ascend_sim._base.soc import REPEAT_BYTES
from ascend_sim._compile.layouts import WORD
from ascend_sim._engine.values.formulas import FORMULAS
from ascend_sim._engine.values.lanes import Lanes
from ascend_sim._engine.values.rounding import decode
from ascend_sim._engine.values.steps import Row, Step, Variant

FOLDS = (Op.REDUCE_SUM, Op.REDUCE_MAX, Op.REDUCE_MIN)


class _Neighbours(NamedTuple):
    """All that a reduction's formula reads of a step."""

    even: Lanes
    odd: Lanes


def _neutral(op: Op, dtype: DType) -> float:
    if op == Op.REDUCE_SUM:
        return -0.0
    if dtype.category == "float":
        return -math.inf if op == Op.REDUCE_MAX else math.inf
    least = -1 << dtype.bits - 1 if dtype.category == "int" else 0
    return least if op == Op.REDUCE_MAX else ~least


def fold_repeat(builder: llir.IRBuilder, op: Op, variant: Variant, row: Row) -> None:
    dtype = variant.source
    lanes = 8 * REPEAT_BYTES // dtype.bits
    repeat = llir.VectorType(llir.IntType(dtype.bits), lanes)
    # A repeat is in the UB or the scratch, which have room to read past their ends.
    loaded = builder.load(builder.bitcast(row.addresses[1], repeat.as_pointer()), align=1)
    values = decode(Lanes(builder, loaded, False), dtype)
    flags = llir.VectorType(llir.IntType(1), 64)
    low, high = (Lanes(builder, builder.bitcast(word, flags)) for word in (row.whole, row.skew))
    values = low.pick(list(range(lanes)), high).choose(values, _neutral(op, dtype))

    def store(bits: Lanes) -> None:
        results = builder.bitcast(row.addresses[0], bits.value.type.as_pointer())
        builder.store(bits.value, results, align=1)

    if op == Op.REDUCE_SUM or not values.is_float or 1 << variant.mode != lanes:
        store(_by_tree(op, variant, values))
        return
    has_nan = _halved(values.is_nan().choose(values.bits().of(-1), 0), operator.or_).differs(0)
    with builder.if_else(builder.extract_element(has_nan.value, WORD(0)), False) as (some, none):
        with some:
            store(_by_tree(op, variant, values))
        with none:
            store(variant.stored(_extreme(op, values)))


def _by_tree(op: Op, variant: Variant, values: Lanes) -> Lanes:
    for _ in range(variant.mode):
        halves = (values.pick(list(range(first, values.count, 2))) for first in (0, 1))
        bits = variant.stored(FORMULAS[op](cast(Step, _Neighbours(*halves))))
        values = decode(bits, variant.source)
    return bits


def _halved(values: Lanes, combine: Callable[[Lanes, Lanes], Lanes]) -> Lanes:
    while half := values.count // 2:
        values = combine(*(values.pick(list(range(first, first + half))) for first in (0, half)))
    return values


def _extreme(op: Op, values: Lanes) -> Lanes:
    """Without a NaN the order is free, and floats whose bits are turned compare as integers."""

    def turned(bits: Lanes) -> Lanes:
        return bits ^ (bits >> bits.width - 1 & (1 << bits.width - 1) - 1)

    name = "smax" if op == Op.REDUCE_MAX else "smin"
    best = _halved(turned(values.bits(is_signed=True)), lambda a, b: a.intrinsic(name, b))
    return turned(best).view(values.value.type.element)
