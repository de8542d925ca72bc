"""NLLLossGrad. Its inputs are x, the gradient, the target, the weights and their total.

The output is seen as images of `classNum` planes. A matrix has planes of one element.
"""

from typing import NamedTuple

from ascend_sim.dtypes import INT32, INT64, UINT8
from ascend_sim.opdef import (
    Arch,
    Plan,
    Request,
    Spec,
    ceil_div,
    core_choices,
    fields_of,
    round_down,
    round_up,
    tile_choices,
)

TARGET_DTYPES = (INT64, INT32, UINT8)
THREADS = 1024
ZEROS = 8192
"""The elements that one copy zeroes, in the SIMT template."""

_POSITIONS = 2048
_BYTES_PER_POSITION = 8 + 4 * 4
"""A target, and a weight and a gradient with their float32 twins."""
_LEAST_WIDTH = 128
_LEAST_TILE = 256


class Problem(NamedTuple):
    xDims: int
    batchNum: int
    classNum: int
    height: int
    width: int
    reductionMode: int
    ignoreIdx: int


class Threads(NamedTuple):
    """All cores zero the output. After a barrier, some write one element for each target."""

    notVeryImportantProcessCoreNums: int
    blockPerCore: int
    blockTailCore: int
    usedThread: int
    veryImportantProcessCoreNums: int


class Boxes(NamedTuple):
    """The most that a tile has of each axis. Each axis is cut into nearly equal parts."""

    boxImages: int
    boxClasses: int
    boxWidth: int
    bufferNum: int


def tile(request: Request) -> Plan:
    x = request.input(0)
    request.require_dtype("x", x)
    request.require_dtype("target", request.input(2), TARGET_DTYPES)
    if x.ndim not in (1, 2, 4) or x.size == 0:
        raise request.refusal(f"x is {x.shape}; it must have rank 1, 2 or 4, and not be empty")
    extents = {1: (1, *x.shape, 1, 1), 2: (*x.shape, 1, 1), 4: x.shape}[x.ndim]
    images, classes, height, width = extents
    ignored = int(request.attrs.get("ignore_index", -100))
    problem = Problem(x.ndim, images, classes, height, width, int(request.reduction()), ignored)
    legal = ("simt", "boxes") if request.soc.arch is Arch.A950 else ("boxes",)
    plan = _simt if request.template(legal[0], legal) == "simt" else _boxes
    return plan(request, x, problem, legal)


def _simt(request: Request, x: Spec, problem: Problem, templates: tuple[str, ...]) -> Plan:
    positions = x.size // problem.classNum
    zeroing = min(x.size, request.cores)
    request.require_fit(min(ceil_div(x.size, zeroing), ZEROS) * x.dtype.itemsize)
    scattering = min(ceil_div(positions, THREADS), request.cores)
    threads = Threads(zeroing, x.size // zeroing, x.size % zeroing, THREADS, scattering)
    return Plan(
        op=request.op,
        template="simt",
        tiling_key=0,
        block_dim=max(zeroing, scattering),
        workspace_bytes=request.soc.sys_workspace_bytes,
        fields=fields_of(problem) | fields_of(threads),
        why=f"{zeroing} cores zero {x.size} elements; then {scattering} cores of {THREADS} threads "
        f"write those of {positions} targets",
        knobs={"template": templates, "cores": core_choices(request.soc)},
    )


def _boxes(request: Request, x: Spec, problem: Problem, templates: tuple[str, ...]) -> Plan:
    buffers, size = request.buffers(), x.dtype.itemsize
    reserved = _POSITIONS * _BYTES_PER_POSITION
    room = request.soc.usable_ub_bytes - reserved
    largest = max(round_down(room // (2 * size), _LEAST_TILE), _LEAST_TILE)
    fair_share = round_up(max(ceil_div(x.size, request.cores), 4096), _LEAST_TILE)
    capacity = request.tile_elems(min(largest, fair_share), _LEAST_TILE)
    request.require_fit(reserved + buffers * capacity * size, request.soc.usable_ub_bytes)

    classes, plane = problem.classNum, problem.height * problem.width
    widest = min(max(round_down(capacity // classes, _LEAST_WIDTH), _LEAST_WIDTH), _POSITIONS)
    width = plane if plane <= _POSITIONS and classes * plane <= capacity else min(plane, widest)
    box_classes = min(classes, capacity // width)
    is_whole = (box_classes, width) == (classes, plane)
    images = min(_POSITIONS // plane, capacity // (classes * plane)) if is_whole else 1
    boxes = Boxes(min(images, problem.batchNum), box_classes, width, buffers)
    tiles = ceil_div(problem.batchNum, images) * ceil_div(classes, box_classes)
    tiles *= ceil_div(plane, width)
    block_dim = min(tiles, request.cores)
    return Plan(
        op=request.op,
        template="boxes",
        tiling_key=0,
        block_dim=block_dim,
        workspace_bytes=request.soc.sys_workspace_bytes,
        fields=fields_of(problem) | fields_of(boxes),
        origin="generic",
        why=f"a tile of up to {capacity} elements holds {boxes[:3]} of the images, classes and "
        f"plane {problem.batchNum, classes, plane}; {tiles} tiles go to {block_dim} cores",
        knobs={
            "template": templates,
            "cores": core_choices(request.soc),
            "tile_elems": tile_choices(largest, _LEAST_TILE),
            "buffers": (1, 2),
        },
    )
