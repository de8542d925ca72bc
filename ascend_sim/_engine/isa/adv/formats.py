"""Conversions between NCDHW and the layouts that keep sixteen channels together."""

from enum import IntEnum

from ascend_sim._compile.memory import least, most
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.isa import layouts
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import OptionalTensor, library_call
from ascend_sim._engine.isa.adv.pieces import counted
from ascend_sim._engine.isa.adv.scratch import (
    HARMFUL_OVERLAP,
    open_scratch,
    require_alike,
    require_apart,
    type_set,
)
from ascend_sim._engine.isa.adv.tiles import (
    Tile,
    after,
    at,
    columns_of,
    dense,
    matrix,
    padded,
    rows_of,
    vector,
)
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core

_HALVES = type_set("i16 u16 f16 bf16")
_SIDE = 16
_NO_SUCH_CONVERSION = Fault(
    "bad-parameter", "trans_data converts between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D"
)


class DataFormat(IntEnum):
    NCDHW = 5
    NDC1HWC0 = 6
    FRACTAL_Z_3D = 7


@routine
def _convert(planes: Tile, pixels: Tile, is_to_pixels: bool, scratch: LocalTensor) -> None:
    """Turn up to sixteen planes into pixels of sixteen channels, or back."""
    square = dense(scratch, tags.UINT16, _SIDE, _SIDE)
    for first in range(0, pixels.rows if planes.rows or is_to_pixels else 0, _SIDE):
        src, dst = columns_of(planes, first, _SIDE), rows_of(pixels, first, _SIDE)
        if not is_to_pixels:
            src, dst = dst, src
        v.convert(rows_of(square, 0, src.rows), src)
        v.fill(rows_of(square, src.rows, _SIDE), 0)
        layouts.transpose(square.first, square.first)
        v.settle()
        v.convert(dst, square)


@library_call
def trans_data(
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    src_format: DataFormat,
    dst_format: DataFormat,
    shape: tuple[int, int, int, int, int],
) -> None:
    """Change the layout of 16-bit data of the shape (N, C, D, H, W). NCDHW pads each plane."""
    is_to_pixels = src_format == DataFormat.NCDHW
    other = dst_format if is_to_pixels else src_format
    is_fractal = other == DataFormat.FRACTAL_Z_3D
    has_plain = is_to_pixels or dst_format == DataFormat.NCDHW
    if not (has_plain and (is_fractal or other == DataFormat.NDC1HWC0)):
        report(current_core(), _NO_SUCH_CONVERSION)
    require_alike(dst, src, _HALVES)
    plain = at(src if is_to_pixels else dst, 0, tags.UINT16)
    packed = at(dst if is_to_pixels else src, 0, tags.UINT16)
    images, channels, depth, area = shape[0], shape[1], shape[2], shape[3] * shape[4]
    pitch, groups = padded(tags.UINT16, area), (channels + _SIDE - 1) // _SIDE
    all_images = padded(tags.UINT16, images) if is_fractal else images
    whole_plain = vector(plain, counted(images * channels * depth * pitch, plain))
    whole_packed = vector(packed, counted(all_images * groups * depth * area * _SIDE, packed))
    require_apart(whole_plain, whole_packed, HARMFUL_OVERLAP)
    scratch = open_scratch(temp_buffer, 2 * _SIDE * _SIDE, whole_plain, whole_packed)
    for index in range(all_images * depth * groups if area else 0):
        image, slab = divmod(index, depth * groups)
        layer, group = divmod(slab, groups)
        count = most(least(channels - group * _SIDE, _SIDE), 0) if image < images else 0
        first = ((image * channels + group * _SIDE) * depth + layer) * pitch
        planes = matrix(after(plain, first), count, pitch, depth * pitch)
        block = slab * area * all_images + image if is_fractal else index * area
        stride = all_images * _SIDE if is_fractal else _SIDE
        pixels = matrix(after(packed, block * _SIDE), area, _SIDE, stride)
        _convert(planes, pixels, is_to_pixels, scratch)
