"""CrossEntropyLoss. Rows are split evenly over the cores, and no row is shared."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ascend_sim.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT32, INT64
from ascend_sim.opdef import (
    BLOCK_BYTES,
    Arch,
    Plan,
    Reduction,
    Request,
    Spec,
    ceil_div,
    core_choices,
    fields_of,
    last_piece,
    round_down,
    round_up,
    tile_choices,
)

TARGET_DTYPES = {Arch.A950: (INT64, INT32), Arch.A2: (INT64,)}
REDUCE_ELEMS = 8192
"""The most elements that one reduction takes."""
_A2_SCRATCH_BYTES = 4160

_A2_KEYS = {BFLOAT16: 1, FLOAT16: 2, FLOAT32: 3}
_A2_SLOTS = 64
_A2_CHUNK_UNIT_BYTES = 512
_950_KEYS = {"big_c": 0, "empty": 1, "full_load": 2}
_950_SLOT_BYTES = 128
_GROUP_ROWS = 64
_PARTIALS = 3
_REPEAT_FLOATS = 64


class Objective(NamedTuple):
    """What every template's kernel needs. The vendor's derive most of it from the key."""

    rows: int
    classes: int
    reduction: int
    ignoreIndex: int
    labelSmoothing: float
    defaultWeight: int
    """1 if there are no weights."""
    bufferNum: int
    slotStride: int
    """The floats from one core's partial sum in the workspace to the next core's."""
    slotCount: int
    """The slots for each of the three partial sums."""


@dataclass(frozen=True)
class _Problem:
    request: Request
    x: Spec
    target: Spec
    reduction: Reduction
    ignore_index: int
    smoothing: float
    has_weight: bool

    @property
    def rows(self) -> int:
        return self.x.shape[0]

    @property
    def classes(self) -> int:
        return self.x.shape[1]

    @property
    def cores(self) -> int:
        return max(min(self.rows, self.request.cores), 1)

    @property
    def elem_bytes(self) -> int:
        return self.x.dtype.itemsize

    @property
    def per_block(self) -> int:
        return BLOCK_BYTES // self.elem_bytes

    @property
    def weighs_every_class(self) -> bool:
        return self.has_weight and self.smoothing > 0

    def objective(self, buffers: int, slot_stride: int, slot_count: int) -> dict[str, Any]:
        settings = int(self.reduction), self.ignore_index, self.smoothing, int(not self.has_weight)
        layout = buffers, slot_stride, slot_count
        return fields_of(Objective(self.rows, self.classes, *settings, *layout))


class _Cut(NamedTuple):
    """One of 950's templates."""

    template: str
    buffers: int
    fields: dict[str, int]
    why: str
    tile_choices: tuple[int, ...] = ()


def tile(request: Request) -> Plan:
    problem = _checked(request)
    is_a2 = request.soc.arch is Arch.A2
    return _tile_a2(problem) if is_a2 and problem.rows else _tile_950(problem)


def _checked(request: Request) -> _Problem:
    if request.soc.arch not in TARGET_DTYPES:
        raise request.refusal("it exists only on A2, A3 and 950")
    x, target, weight = request.input(0), request.input(1), request.optional_input(2)
    request.require_dtype("input", x)
    request.require_dtype("target", target, TARGET_DTYPES[request.soc.arch])
    if x.ndim != 2 or (x.shape[0] > 0 and x.shape[1] == 0):
        raise request.refusal(f"input has shape {x.shape}; it must be (N, C), with a class")
    if target.shape != x.shape[:1]:
        raise request.refusal(
            f"target has shape {target.shape}; input {x.shape} needs {x.shape[:1]}"
        )
    if weight is not None:
        request.require_dtype("weight", weight, (FLOAT32,))
        if weight.shape != x.shape[1:]:
            reason = f"weight has shape {weight.shape}; input {x.shape} needs {x.shape[1:]}"
            raise request.refusal(reason)
    smoothing = request.float_attr("label_smoothing", 0.0)
    if not 0 <= smoothing <= 1:
        raise request.refusal(f"label_smoothing is {smoothing:g}, not from 0 to 1")
    ignore_index = request.attrs.get("ignore_index", -100)
    if not -(1 << 63) <= ignore_index < 1 << 63:
        raise request.refusal(f"ignore_index {ignore_index} does not fit int64")
    reduction = request.reduction()
    return _Problem(request, x, target, reduction, ignore_index, smoothing, weight is not None)


def _tile_a2(problem: _Problem) -> Plan:
    request, classes, cores = problem.request, problem.classes, problem.cores
    front_rows, front_cores = ceil_div(problem.rows, cores), last_piece(problem.rows, cores)
    row_array = round_up(front_rows, 8)
    reserved = 3 * 4 * row_array + _A2_SCRATCH_BYTES
    is_narrow, weighs = problem.elem_bytes == 2, problem.weighs_every_class
    # In input chunks: the chunk itself, for 16 bits a float32 copy and a result, and the weights.
    parts = 4 + 2 * weighs if is_narrow else 1 + weighs
    room = round_down((request.soc.ub_bytes - reserved) // parts, _A2_CHUNK_UNIT_BYTES)
    if room <= 0:
        raise request.refusal(
            f"a core's {front_rows} rows need {reserved:,} bytes for their own results, which "
            f"leaves no room for a row in a UB of {request.soc.ub_bytes:,}; use fewer rows"
        )
    largest = room // problem.elem_bytes
    chunk = min(
        request.tile_elems(largest, problem.per_block), round_up(classes, problem.per_block)
    )
    request.require_fit(reserved + parts * chunk * problem.elem_bytes)
    chunks, tail = divmod(classes, chunk) if classes > chunk else (0, classes)
    slots = max(cores, _A2_SLOTS)
    fields = {
        "targetNum": classes,
        "frontCoreNum": front_cores,
        "frontBatchNum": front_rows,
        "tailCoreNum": cores - front_cores,
        "tailBatchNum": front_rows - 1 if cores > front_cores else 0,
        "inputUbSize": chunk,
        "castTmpBufByte": 4 * chunk * is_narrow,
        "lnTmpBufSize": row_array,
        "weightTmpBufSize": row_array,
        "weight4SmoothingBufSize": chunk * weighs,
        "totalTmpBufByte": reserved + 6 * chunk * is_narrow + 4 * chunk * weighs,
        "ubLoopNum": chunks,
        "ubTailNum": tail,
        "vecLoopNum": chunk // REDUCE_ELEMS,
        "vecTailNum": chunk % REDUCE_ELEMS,
        "tailVecLoopNum": tail // REDUCE_ELEMS,
        "tailVecTailNum": tail % REDUCE_ELEMS,
    }
    return Plan(
        op=request.op,
        template="three_pass",
        tiling_key=_A2_KEYS[problem.x.dtype],
        block_dim=cores,
        workspace_bytes=request.soc.sys_workspace_bytes + _PARTIALS * slots * 4,
        fields=fields | problem.objective(1, 1, slots),
        why=f"{problem.rows} rows go whole to {cores} cores; each row of {classes} is read three "
        f"times, in chunks of {chunk}",
        knobs={
            "cores": core_choices(request.soc),
            "tile_elems": tile_choices(largest, problem.per_block),
        },
    )


def _tile_950(problem: _Problem) -> Plan:
    request, cores = problem.request, problem.cores
    knobs: dict[str, Any] = {"cores": core_choices(request.soc)}
    if problem.rows == 0:
        cut = _Cut("empty", 1, {}, "there are no rows")
    else:
        tried = (request.buffers(),) if request.knobs.buffers else (2, 1)
        fitting = [each for each in tried if _row_capacity(problem, each) >= problem.per_block]
        legal = ("full_load", "big_c") if fitting else ("big_c",)
        is_full_load = request.template(legal[0], legal) == "full_load"
        cut = _full_load(problem, fitting[0]) if is_full_load else _big_c(problem)
        buffer_choices = tuple(sorted(fitting)) if is_full_load else (1, 2)
        knobs |= {"template": legal, "tile_elems": cut.tile_choices, "buffers": buffer_choices}
    flags = (problem.has_weight, problem.smoothing > 0, problem.ignore_index >= 0)
    key_bytes = (_950_KEYS[cut.template], problem.reduction, *(flags if problem.rows else ()))
    slot_bytes = 0 if problem.reduction is Reduction.NONE else _950_SLOT_BYTES
    fields = {
        "realCoreNum": cores,
        "frontCoreNSize": problem.rows // cores,
        "frontCoreNum": problem.rows % cores,
        "C": problem.classes,
        "labelSmooth1": 1 - problem.smoothing,
        "labelSmoothC": problem.smoothing / problem.classes if problem.classes else 0.0,
        "db": cut.buffers,
    }
    return Plan(
        op=request.op,
        template=cut.template,
        tiling_key=int.from_bytes(bytes(key_bytes), "little"),
        block_dim=cores,
        workspace_bytes=request.soc.sys_workspace_bytes + _PARTIALS * slot_bytes * request.cores,
        fields=fields | cut.fields | problem.objective(cut.buffers, _950_SLOT_BYTES // 4, cores),
        origin="vendor" if request.soc.arch is Arch.A950 else "generic",
        why=f"{cut.why}; {problem.rows} rows go whole to {cores} cores",
        knobs=knobs,
    )


def _row_capacity(problem: _Problem, buffers: int) -> int:
    """Return the rows that the full-load template can hold at once."""
    pitch = round_up(problem.classes, problem.per_block)
    room = problem.request.soc.ub_bytes - 4 * pitch - 192
    vectors = problem.elem_bytes + problem.target.dtype.itemsize + 24
    row_bytes = pitch * (2 * buffers * problem.elem_bytes + 8) + vectors
    estimate = max(room // row_bytes, 0)
    if pitch <= _REPEAT_FLOATS:
        return estimate
    # A reduction folds each row onto a power of two, in scratch.
    power = 1 << pitch.bit_length() - 1
    if power == pitch and estimate > 1:
        power //= 2
    return (room - 4 * estimate * power) // row_bytes


def _full_load(problem: _Problem, buffers: int) -> _Cut:
    request = problem.request
    pitch = round_up(problem.classes, problem.per_block)
    capacity = _row_capacity(problem, buffers)
    asked = request.tile_elems(capacity * pitch, pitch) // pitch
    if asked > capacity:
        raise request.refusal(f"UB overflow: it holds {capacity} rows of {pitch}, not {asked}")
    front_rows, other_rows = ceil_div(problem.rows, problem.cores), problem.rows // problem.cores
    step = min(asked, front_rows)
    fields = {"cOnceNum": pitch, "onceNSize": step}
    for suffix, rows in (("B", front_rows), ("T", other_rows)):
        fields[f"nLoopTimes{suffix}"] = ceil_div(rows, step) - 1
        fields[f"nTailNum{suffix}"] = last_piece(rows, step)
    why = (
        f"with {buffers} buffers the UB holds {capacity} rows of {problem.classes}, and full load "
        f"needs {problem.per_block}"
    )
    return _Cut("full_load", buffers, fields, why, tile_choices(capacity * pitch, pitch))


def _big_c(problem: _Problem) -> _Cut:
    request, classes, unit = problem.request, problem.classes, problem.per_block
    buffers = request.buffers()
    is_smoothed = problem.smoothing > 0
    fixed = 320 + _GROUP_ROWS * problem.target.dtype.itemsize + 256 * problem.has_weight
    fixed += 96 * (problem.reduction is not Reduction.NONE) + 256 * is_smoothed
    per_class = 2 * problem.elem_bytes + 8 + 4 * is_smoothed + 4 * problem.weighs_every_class

    def ub_bytes(chunk: int) -> int:
        """The last term is a block for each level of the tree over chunks."""
        return fixed + per_class * chunk + BLOCK_BYTES * ceil_div(classes, chunk).bit_length()

    sizes = range(round_down(request.soc.ub_bytes // per_class, unit), 0, -unit)
    largest = next((size for size in sizes if ub_bytes(size) <= request.soc.ub_bytes), unit)
    chunk = request.tile_elems(largest, unit)
    request.require_fit(ub_bytes(chunk))
    chunks = ceil_div(classes, chunk)
    levels = chunks.bit_length() - 1
    fields = {
        "cOnceNum": chunk,
        "cLoopTimes": chunks,
        "cOnceNumTail": classes % chunk,
        "cacheStart": levels,
        "kTimes": 2**levels,
        "kTimesTail": chunks - 2**levels,
    }
    other_rows = problem.rows // problem.cores
    for size_name, suffix, rows in (
        ("onceNSize", "B", other_rows + 1),
        ("onceNSizeT", "T", other_rows),
    ):
        group = fields[size_name] = min(rows, _GROUP_ROWS)
        fields[f"nLoopTimes{suffix}"] = ceil_div(rows, group)
        fields[f"nTailNum{suffix}"] = rows % group
    why = f"each row of {classes} is read three times, in chunks of {chunk}"
    if max(_row_capacity(problem, 1), _row_capacity(problem, 2)) < unit:
        why = f"the UB cannot hold {unit} whole rows, so {why}"
    return _Cut("big_c", buffers, fields, why, tile_choices(largest, unit))
