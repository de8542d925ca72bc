"""Lets a sweep skip turns of the `range` loops that carry nothing from one turn to the next."""

import inspect
from typing import cast

from llvmlite import ir as llir
from numba.core import cgutils, ir, types
from numba.core.analysis import compute_cfg_from_blocks, compute_live_map, compute_use_defs

from ascend_sim._compile.callees import ArgTypes, Callee, Values
from ascend_sim._compile.layouts import WORD, RefType, field_place
from ascend_sim._compile.units import Emitter, is_expression
from ascend_sim._engine.machine.current import emit_current_core
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.strides import turns_to_skip
from ascend_sim._frontends.python.statements import call


class _Stride(Callee):
    """`stride(iterator)`: moves a range on by as many turns as the engine says."""

    name = "stride"
    parameters = inspect.signature(lambda iterator: None)

    def result_of(self, args: ArgTypes) -> types.Type:
        return types.none

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> None:
        if args[0] != types.range_iter64_type or at.loc is None:
            return
        builder, core = at.builder, emit_current_core(at)
        iterator = at.context.make_helper(builder, args[0], values[0])
        remaining = builder.load(iterator.count)
        least = builder.load(field_place(at, core, Core, "least_turns"))
        with cgutils.if_unlikely(builder, builder.icmp_signed(">=", remaining, least)):
            kinds = RefType(Core), types.int64, types.int64
            given: list[llir.Value] = [core, WORD(at.loc.line), remaining]
            skipped = cast(Callee, turns_to_skip).emit(at, kinds, given)
            builder.store(builder.sub(remaining, skipped), iterator.count)
            moved = builder.add(builder.load(iterator.iter), builder.mul(skipped, iterator.step))
            builder.store(moved, iterator.iter)


_stride = _Stride()


def offer_strides(body: ir.FunctionIR) -> None:
    graph, names = compute_cfg_from_blocks(body.blocks), compute_use_defs(body.blocks)
    live = compute_live_map(graph, body.blocks, names.usemap, names.defmap)
    for header, loop in graph.loops().items():
        block = body.blocks[header]
        if len(block.body) == 1 and isinstance(block.terminator, ir.Jump):
            block = body.blocks[block.terminator.target]  # A long loop starts with a prefix.
        steps = [
            each for each in block.find_insts(ir.Assign) if is_expression(each.value, "iternext")
        ]
        assigned = set().union(*(names.defmap[label] for label in loop.body))
        if steps and not assigned & live[header]:
            place = block.body.index(steps[0])
            offer = call(block.scope, _stride, [steps[0].value.value], None, steps[0].loc)
            block.body[place:place] = offer
