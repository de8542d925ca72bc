"""Prints the bits, findings, plans and times of many seeded calls, a JSON record on each line.

It uses only the first release's public names, so a change that should alter nothing can be
checked against any commit:

    python bench/record.py > after.jsonl
    PYTHONPATH=OTHER_CHECKOUT python bench/record.py | diff - after.jsonl
"""

import hashlib
import json
import warnings
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np

import ascend_sim as sim
from ascend_sim import asc, ops

CHIPS = ("Ascend910B1", "Ascend950PR_9589", "Ascend310P3", "Ascend910A")
FLOATS = (np.float32, np.float16, ml_dtypes.bfloat16)
TILINGS = (None, None, {"cores": 3}, {"buffers": 1}, {"tile_elems": 512})
CASTS = ("float32", "float16", "bfloat16", "int8", "uint8", "int32", "int64", "bool")
REDUCTIONS = ("none", "mean", "sum")
ROUNDS = 15


def operator_calls(rng):
    """Yield an operator and its arguments, once for every operator."""

    def pick(choices):
        return choices[rng.integers(len(choices))]

    def tensor(*shape):
        return rng.standard_normal(shape).astype(dtype)

    dtype, reduction = pick(FLOATS), pick(REDUCTIONS)
    rows, width = int(rng.integers(1, 70)), int(2 ** rng.uniform(2, 13))
    x, y = tensor(rows, width), tensor(pick((rows, 1)), width)
    gradient = tensor(rows, width) if reduction == "none" else tensor()
    labels, weight = rng.integers(0, width, rows), rng.random(width).astype(dtype)
    yield ops.cast, (9 * np.abs(x)).astype(pick(CASTS)), pick(CASTS)
    yield ops.leaky_relu_backward, x, y, 0.1
    yield ops.mse_loss, x, y, reduction
    yield ops.mse_loss_out, x, y, reduction
    yield ops.l1_loss_backward, gradient, x, y, reduction
    yield ops.soft_margin_loss_backward, gradient, x, y, reduction
    yield ops.smooth_l1_loss_backward, gradient, x, y, reduction, 0.7
    yield ops.cross_entropy_loss, x, labels, weight.astype(np.float32), reduction, 1, 0.0
    yield ops.multilabel_margin_loss, tensor(rows, 40), rng.integers(-1, 40, (rows, 40)), reduction
    each = tensor(rows) if reduction == "none" else tensor(1)
    yield ops.nll_loss_backward, each, x, labels, weight, reduction, 1, tensor(1)
    each = tensor(2, 5, rows) if reduction == "none" else tensor(1)
    image, classes = tensor(2, 3, 5, rows), rng.integers(0, 3, (2, 5, rows))
    yield ops.nll_loss2d_backward, each, image, classes, weight[:3], reduction, 1, tensor(1)
    state = x.copy(), tensor(rows, width), np.abs(x), np.abs(x) + dtype(1)
    settings = 1e-3, 0.9, 0.999, 0.01, 1e-8, pick((False, True)), False
    yield ops.apply_adam_w_v2, *state, tensor(rows, width), np.array([3]), *settings
    for axes in (1, 2, 3):
        shape = np.array([2, 3, *rng.integers(4, 12, axes - 1), 4 + width // 8])
        pads = rng.integers(0, 4, (axes, 2))
        padded = shape + np.pad(pads.sum(1)[::-1], (2, 0))
        for mode in ("reflection", "replication", "circular")[: 2 + (axes > 1)]:
            op = getattr(ops, f"{mode}_pad{axes}d_backward")
            given = slice(axes == 1, None)
            yield op, tensor(*padded[given]), tensor(*shape[given]), pads.ravel().tolist()
    paddings = [0, 0, 0, 0, *rng.integers(0, 3, 4).tolist()]
    yield ops.pad_v3_grad, tensor(2, 3, 12, 12 + width // 8), paddings, pick(("reflect", "edge"))


@asc.jit(auto_sync=False)
def doubled(x, y, count, stride, offset, ub_bytes, loads, waits, frees):
    """Correct with the first arguments of `kernel_calls`; each of the others breaks a rule."""
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + asc.get_block_idx() * stride)
    y_gm.set_global_buffer(y + asc.get_block_idx() * stride)
    pipe, que = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(que, 1, ub_bytes)
    for _ in range(2):
        tile = que.alloc_tensor(x.dtype)
        if loads:
            asc.data_copy(tile, x_gm, count)
        que.enque(tile)
        tile = que.deque(x.dtype)
        asc.add(tile[offset:], tile, tile, count * stride // stride)
        if waits:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(y_gm, tile, count)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        if frees:
            que.free_tensor(tile)


def kernel_calls():
    correct = {"count": 256, "stride": 256, "offset": 0, "ub_bytes": 2048}
    correct |= {"loads": True, "waits": True, "frees": True}
    faults = {
        "count": (0, 100, 250, 264, 1024, -8),
        "stride": (0, 128, 300, 1 << 24),
        "offset": (1, 8, 400),
        "ub_bytes": (512, 1 << 20),
        **dict.fromkeys(("loads", "waits", "frees"), (False,)),
    }
    yield correct
    yield from (correct | {name: value} for name, values in faults.items() for value in values)


def launch_doubled(arguments):
    y = sim.empty(1024, "float32")
    doubled[4](np.arange(1024, dtype=np.float32), y, **arguments)
    return y


def digest(result):
    tensors = result if isinstance(result, tuple) else (result,)
    return [hashlib.sha256(np.asarray(each).tobytes()).hexdigest()[:16] for each in tensors]


def describe(launch):
    plan = launch.plan
    return {
        "name": launch.name,
        "blocks": launch.block_dim,
        "plan": plan and [plan.template, plan.tiling_key, plan.workspace_bytes, plan.origin],
        "fields": plan and [dict(plan.fields), dict(plan.knobs), plan.why],
        "ub": list(map(str, launch.ub)),
        "time_us": [launch.time_us, launch.pipe_us and dict(launch.pipe_us), launch.bottleneck],
        "findings": [
            [each.kind, each.severity, each.message, each.core, each.count, lines_of(each)]
            for each in launch.findings
        ],
    }


def lines_of(finding):
    return [site.line for site in finding.sites if Path(site.file).name == Path(__file__).name]


def record(label, chip, tiling, call):
    with sim.Device(chip, timing=True, tiling=tiling) as device:
        try:
            outcome = digest(call())
        except sim.SimError as error:
            outcome = "findings" if isinstance(error, sim.KernelError) else str(error)
    launches = list(map(describe, device.launches))
    print(json.dumps([label, chip, tiling, outcome, launches], default=str))


def main():
    warnings.simplefilter("ignore", RuntimeWarning)
    for chip in CHIPS:
        for seed in range(ROUNDS):
            tiling = TILINGS[seed % len(TILINGS)]
            for op, *args in operator_calls(np.random.default_rng(seed)):
                record(f"{op.name} {seed}", chip, tiling, partial(op, *args))
        for arguments in kernel_calls():
            record(str(arguments), chip, None, partial(launch_doubled, arguments))


if __name__ == "__main__":
    main()
