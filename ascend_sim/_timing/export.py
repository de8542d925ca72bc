"""Timed launches in the formats of the vendor's profiler."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Protocol

from ascend_sim._base.dtypes import BFLOAT16
from ascend_sim._base.errors import UsageError
from ascend_sim._base.findings import Site
from ascend_sim._base.plan import Plan
from ascend_sim._base.soc import Soc
from ascend_sim._base.spec import Spec
from ascend_sim._timing.lines import PIPE_NAMES
from ascend_sim._timing.model import Timing
from ascend_sim._timing.trace import LANES, Slice

_COLOURS = {
    "MTE2": "thread_state_iowait",
    "MTE3": "rail_response",
    "VECTOR": "cq_build_failed",
    "SCALAR": "startup",
    "SET_FLAG": "black",
    "WAIT_FLAG": "yellow",
}
_IRREGULAR_TYPES = {"mse_loss_v2": "MSELossV2", "nll_loss_grad": "NLLLossGrad"}
_NOT_TIMED = "no launch was timed; use Device(timing=True)"
_MISSING = "N/A"
_NO_MODEL = 4294967295
_CUBE_PIPES = ("mac", "scalar", "mte1", "mte2", "fixpipe")
_VECTOR_PIPES = {"vec": "vector", "scalar": "scalar", "mte2": "mte2", "mte3": "mte3"}


class Profiled(Protocol):
    """What the exports need of a `Launch`."""

    name: str
    soc: Soc
    block_dim: int
    plan: Plan | None
    timing: Timing | None

    @property
    def unit(self) -> str: ...

    @property
    def inputs(self) -> Mapping[str, Spec]: ...

    @property
    def outputs(self) -> Mapping[str, Spec]: ...


def _timed(launches: Iterable[Profiled]) -> Iterator[tuple[Profiled, Timing, float]]:
    """Yield the timed launches, back to back, each with its start."""
    timed = [(launch, launch.timing) for launch in launches if launch.timing]
    if not timed:
        raise UsageError(_NOT_TIMED)
    start_us = 0.0
    for launch, timing in timed:
        yield launch, timing, start_us
        start_us += timing.time_us


def _core_name(core: int) -> str:
    return f"core{core // 2}.veccore{core % 2}"


def chrome_trace(launches: Iterable[Profiled]) -> dict[str, Any]:
    """Return a Chrome trace with msprof's lanes, which Perfetto and MindStudio Insight open."""
    events: list[dict[str, Any]] = []
    cores: set[int] = set()
    dropped = 0
    profiles = []
    lane_ends: dict[tuple[int, str], float] = {}
    for launch, timing, start_us in _timed(launches):
        dropped += timing.trace.dropped
        profiles.append({"name": launch.name, "lines": list(map(asdict, timing.lines))})
        causes = {(row.site, row.pipe): row.waits_for for row in timing.lines if row.waits_for}
        pending: dict[tuple[int, int], dict[str, Any]] = {}
        for piece in timing.trace:
            cores.add(piece.core)
            # As in msprof, a slice starts only when the last one of its lane has ended.
            lane = piece.core, piece.lane
            start = max(start_us + piece.start_us, lane_ends.get(lane, 0.0))
            length = max(start_us + piece.start_us + piece.duration_us - start, 0.0)
            length = 1 / launch.soc.clock_mhz if piece.name == "SET_FLAG" else length
            lane_ends[lane] = start + length
            place: dict[str, Any] = {"pid": _core_name(piece.core), "tid": piece.lane, "ts": start}
            pipe = PIPE_NAMES[LANES.index(piece.lane)]
            cause = causes.get((piece.site, pipe)) if piece.site else None
            events += _slice_events(piece, place, length, cause)
            if piece.name == "SET_FLAG":
                pending[piece.block, piece.detail] = place
            elif piece.name == "WAIT_FLAG" and (piece.block, piece.detail) in pending:
                arrival = place | {"ts": start + length}
                events += _arrow(pending.pop((piece.block, piece.detail)), arrival, len(events))
    document = {"displayTimeUnit": "ns", "profilingType": "op", "schemaVersion": 2}
    if dropped:
        note = f"capped: {dropped} later slices are left out; raise Device(trace_events=...)"
        document["otherData"] = {"note": note, "droppedSlices": dropped}
    return document | {
        "traceEvents": [*_lane_order(sorted(cores)), *events],
        "lineProfiles": profiles,
    }


def _slice_events(
    piece: Slice, place: dict[str, Any], length: float, cause: Site | None
) -> list[dict[str, Any]]:
    args = {"code": str(piece.site or ""), "detail": piece.site.source if piece.site else ""}
    head = place | {"name": piece.name, "cname": _COLOURS.get(piece.name) or _COLOURS[piece.lane]}
    if piece.name in _COLOURS:
        if cause and piece.name == "WAIT_FLAG":
            args["waits_for"] = str(cause)
        return [head | {"ph": "B", "args": args}, head | {"ph": "E", "ts": place["ts"] + length}]
    if piece.detail:
        args["process_bytes"] = str(piece.detail)
    return [head | {"ph": "X", "dur": length, "args": args}]


def _arrow(source: dict[str, Any], target: dict[str, Any], identity: int) -> list[dict[str, Any]]:
    shared = {"name": "flow", "id": identity, "cat": f"{source['tid']}To{target['tid']}"}
    # A set that had to queue for its lane may have been drawn after its wait has ended.
    departure = {"ph": "s", "ts": min(source["ts"], target["ts"])}
    return [source | shared | departure, target | shared | {"ph": "t"}]


def _lane_order(cores: Sequence[int]) -> Iterator[dict[str, Any]]:
    for core in cores:
        shared = {"ph": "M", "pid": _core_name(core)}
        yield shared | {"name": "process_sort_index", "args": {"sort_index": core}}
        for index, lane in enumerate(LANES):
            yield shared | {"name": "thread_sort_index", "tid": lane, "args": {"sort_index": index}}


def _tensor_columns(side: str, tensors: Mapping[str, Spec]) -> dict[str, str]:
    shapes = ";".join(",".join(map(str, spec.shape)) for spec in tensors.values())
    names = [
        "DT_BF16" if spec.dtype is BFLOAT16 else spec.dtype.vendor_name for spec in tensors.values()
    ]
    return {
        f"{side} Shapes": f'"{shapes}"',
        f"{side} Data Types": ";".join(names),
        f"{side} Formats": ";".join(["ND"] * len(tensors)),
    }


def _op_type(launch: Profiled) -> str:
    """An operator goes by its IR name, and a kernel that is launched directly by its own."""
    if launch.plan is None and launch.unit != "aicpu":
        return launch.name
    camel_case = "".join(word[:1].upper() + word[1:] for word in launch.name.split("_"))
    return _IRREGULAR_TYPES.get(launch.name, camel_case)


def op_summary(launches: Sequence[Profiled]) -> list[dict[str, Any]]:
    """Return a row for each launch, in the columns of msprof's op_summary.

    A step on the AI CPU has a row too, though no time.
    """
    listed = [launch for launch in launches if launch.timing or launch.unit == "aicpu"]
    if not listed:
        raise UsageError(_NOT_TIMED)
    rows, start_us = [], 0.0
    for task, launch in enumerate(listed):
        timing = launch.timing
        row: dict[str, Any] = {
            "Device_id": 0,
            "Model ID": _NO_MODEL,
            "Task ID": task,
            "Stream ID": 0,
            "Op Name": launch.name,
            "OP Type": _op_type(launch),
            "OP State": "dynamic",
            "Task Type": "AI_VECTOR_CORE" if timing else "AI_CPU",
            "Task Start Time(us)": round(start_us, 3),
            "Task Duration(us)": round(timing.time_us, 3) if timing else _MISSING,
            "Task Wait Time(us)": 0,
            "Block Num": launch.block_dim,
            "Mix Block Num": 0,
            "HF32 Eligible": "NO",
            **_tensor_columns("Input", launch.inputs),
            **_tensor_columns("Output", launch.outputs),
            "Context ID": _MISSING,
        }
        counters = _counters(timing, launch.soc)
        rows.append(row | (counters if timing else dict.fromkeys(counters, _MISSING)))
        start_us += timing.time_us if timing else 0.0
    return rows


def _counters(timing: Timing | None, soc: Soc) -> dict[str, Any]:
    cores_us = timing.core_us if timing else (0.0,)
    core_us = sum(cores_us) / len(cores_us)
    counters: dict[str, Any] = {
        "aicore_time(us)": 0,
        "aic_total_cycles": 0,
        **{f"aic_{pipe}_{part}": 0 for pipe in _CUBE_PIPES for part in ("time(us)", "ratio")},
        "aic_icache_miss_rate": 0,
        "aiv_time(us)": round(core_us, 3),
        "aiv_total_cycles": round(sum(cores_us) * soc.clock_mhz),
    }
    for column, pipe in _VECTOR_PIPES.items():
        pipe_us = timing.pipe_us[pipe] if timing else 0.0
        counters[f"aiv_{column}_time(us)"] = round(pipe_us, 3)
        counters[f"aiv_{column}_ratio"] = round(pipe_us / core_us, 3) if core_us else 0
    return counters | {"aiv_icache_miss_rate": _MISSING, "cube_utilization(%)": 0}
