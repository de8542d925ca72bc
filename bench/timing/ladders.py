"""Launches the re-created kernel of each published measurement, and returns its estimate."""

import csv
import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import ladder_kernels as kernels

import ascend_sim as sim
from ascend_sim import asc

SOC_NAMES = {"950PR": "Ascend950PR_9589"}
SCALAR_LOOP_SAMPLE = 256
"""The scalar rung takes 200M instructions, so one part in this many is timed and scaled up."""
COMBINERS = {"Min": asc.min, "Max": asc.max, "Add": asc.add, "Mul": asc.mul}


@dataclass(frozen=True, eq=False)
class Row:
    """A line of one of the measurement files; a cell that holds JSON is decoded."""

    cells: dict

    def __getattr__(self, name):
        try:
            return json.loads(self.cells[name])
        except ValueError:
            return self.cells[name]

    def soc_with(self, **costs):
        return sim.soc(SOC_NAMES.get(self.soc, f"Ascend{self.soc}"), **costs)


def read_rows(name):
    with Path(__file__).with_name(name).open(newline="", encoding="utf-8") as file:
        return [Row(cells) for cells in csv.DictReader(file)]


def estimate(row, soc, launch):
    """Return what `launch(row)` takes, shape-only, in the row's cache state."""
    l2 = "warm" if row.cache == "warm" else "cold"
    with sim.Device(soc, check=False, timing=True, l2=l2, trace_events=0) as device:
        device._profiles = False
        launch(row)
    return device


@cache
def predict(row, soc):
    soc = sim.soc(soc, ub_bytes=row.params.get("ub_bytes", soc.ub_bytes))
    timing = estimate(row, soc, LAUNCHERS[row.op]).launches[0].timing
    if row.params.get("excludes_launch"):
        return timing.core_us[0]
    if row.params.get("scalar_loop"):
        return timing.launch_us + timing.core_us[0] * SCALAR_LOOP_SAMPLE
    return timing.launch_us + (timing.time_us - timing.launch_us) * _sample_of(row)


def _sample_of(row):
    """Rungs of one-row loads take 2M instructions, so a part is timed and scaled up."""
    return 16 if row.op == "load_only" and row.tile_shape[0] == 1 else 1


def _add(row):
    rows, columns = row.shape
    is_scalar = row.params.get("scalar_loop", False)
    rows //= SCALAR_LOOP_SAMPLE if is_scalar else 1
    tile = row.tile_shape[0]
    given = row.params.get("ub_byte_offsets")
    step = max(32768, 2 * tile)
    addresses = (
        [given[name][n] for n in (0, 1) for name in "xyz"] if given else range(0, 6 * step, step)
    )
    x = sim.Spec((rows, columns), row.dtype)
    bypass = row.params.get("l2_bypass_loads", False)
    kernels.add[row.block_dim](
        x, x, x, rows, columns, tile, row.buffers, tuple(addresses), bypass, is_scalar
    )


def _load_only(row):
    given = row.params
    shape = row.shape[0] // _sample_of(row), row.shape[1]
    kernels.load_only[row.block_dim](
        sim.Spec(shape, row.dtype),
        *shape,
        *row.tile_shape,
        given.get("passes", 1),
        given.get("column_slices", 1),
        given.get("every_core_reads_all", False),
        given.get("staggered", False),
    )


def _gelu(row):
    x = sim.Spec(row.shape, row.dtype)
    is_fused = row.params["style"] != "separate_calls"
    kernels.gelu[row.block_dim](x, x, row.shape[1], *row.tile_shape, is_fused)


def _banks(row):
    given = {"src0_blk_stride": 1, "src0_rep_stride": 8} | row.params
    names = ("iterations", "dst", "src0", "src1", "src0_blk_stride", "src0_rep_stride")
    kernels.banked_adds[1](*(given[name] for name in names))


def _queued(row):
    x = sim.Spec(row.shape, row.dtype)
    sizes = x.size, row.tile_shape[0], row.params["tiles_per_core"], row.loads_per_tile
    kernels.queued[row.block_dim](x, x, x, x, x, sim.Spec(8, "int32"), *sizes)


def _fold(row):
    x, y = sim.Spec(row.shape, row.dtype), sim.Spec(1 << 16, row.dtype)
    height, width = (1, *row.tile_shape)[-2:]
    pitch = row.shape[-1]
    if row.op.endswith("all"):
        each = row.params["elems_per_block"]
        walk = each, width, math.ceil(each / width), x.size, 1
    elif row.op.endswith("axis0"):
        walk = width, height * pitch, row.shape[0] // height, x.size, width
    else:
        walk = height * pitch, width, pitch // width, x.size, height
    combine = COMBINERS[row.vector_ops[0]]
    kernels.fold_tiles[row.block_dim](x, y, combine, pitch, height, width, *walk)


def _divide(row):
    x, divisor = sim.Spec(row.shape, row.dtype), sim.Spec(16, row.dtype)
    sizes = row.shape[0], row.params["rows_per_block"], row.tile_shape[0]
    kernels.divide_rows[row.block_dim](x, divisor, x, *sizes)


LAUNCHERS = {
    "add": _add,
    "load_only": _load_only,
    "gelu": _gelu,
    "vector_only": _banks,
    "empty": lambda row: kernels.empty[row.block_dim](),
    "relu": _queued,
    "add4": _queued,
    "div_broadcast_row": _divide,
    **dict.fromkeys(
        (
            "reduce_min_all",
            "reduce_prod_axis0",
            "reduce_mean_axis0",
            "reduce_max_axis1",
            "reduce_min_axis1",
        ),
        _fold,
    ),
}
