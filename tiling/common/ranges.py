"""The tiling of Cast and of a plain copy: one range of elements for each core."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from ascend_sim.opdef import (
    REPEAT_BYTES,
    Plan,
    Request,
    ceil_div,
    core_choices,
    fields_of,
    last_piece,
    round_down,
    round_up,
    tile_choices,
)

_BITS_PER_CORE = 8 * 4096
_LINE_ELEMS = 512
"""So many elements of any type fill whole cache lines, which the tails of old chips need."""


class Ranges(NamedTuple):
    shapeSize: int
    coreNum: int
    ubFormer: int
    # The vendor's kernel derives these, or has them built in.
    blockFormer: int
    blockTail: int
    bufferNum: int


class Footprint(NamedTuple):
    """The UB that a kernel takes, in bits for each element of a tile."""

    source_bits: int
    queue_bits: int
    """Of one input buffer and one output buffer."""
    scratch_bits: int
    reserved_bytes: int


def plan_ranges(
    request: Request,
    elems: int,
    footprint: Footprint,
    *,
    template: str,
    origin: Literal["vendor", "generic"],
    fields: Mapping[str, Any],
    why: str,
) -> Plan:
    if elems == 0:
        raise request.refusal("the tensor is empty")
    buffers = request.buffers()
    bits = buffers * footprint.queue_bits + footprint.scratch_bits
    vector_elems = 8 * REPEAT_BYTES // footprint.source_bits
    tile_multiple = vector_elems if origin == "vendor" else max(vector_elems, _LINE_ELEMS)
    ub_bytes = request.soc.usable_ub_bytes
    largest = round_down(8 * (ub_bytes - footprint.reserved_bytes) // bits, tile_multiple)
    tile_elems = request.tile_elems(max(largest, tile_multiple), tile_multiple)
    request.require_fit(ceil_div(tile_elems * bits, 8) + footprint.reserved_bytes, ub_bytes)

    worthwhile = ceil_div(elems * footprint.source_bits, _BITS_PER_CORE)
    cores = request.knobs.cores or min(request.cores, worthwhile)
    per_core = round_up(ceil_div(elems, cores), 8 if origin == "vendor" else _LINE_ELEMS)
    block_dim = ceil_div(elems, per_core)
    ranges = Ranges(elems, cores, tile_elems, per_core, last_piece(elems, per_core), buffers)
    return Plan(
        op=request.op,
        template=template,
        tiling_key=0,
        block_dim=block_dim,
        workspace_bytes=request.soc.sys_workspace_bytes,
        fields={**fields_of(ranges), **fields},
        origin=origin,
        why=f"{why}; an element takes {bits} bits of UB, so a tile holds up to {largest}; "
        f"{elems} elements go to {block_dim} cores, {per_core} to each",
        knobs={
            "cores": core_choices(request.soc),
            "tile_elems": tile_choices(largest, tile_multiple),
            "buffers": (1, 2),
        },
    )
