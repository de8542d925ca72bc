"""Element-wise operators as a first course would write them, with nothing tuned per operator."""

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import RoundMode, TPosition
from ascend_sim.kernels.common.moves import global_tensor, load, store

SCRATCH_TILES = 2


@asc.jit
def relu(v, n, step):
    asc.relu(v, v, n)


@asc.jit
def add(v, n, step):
    asc.add(v, v, v[step:], n)


@asc.jit
def sigmoid(v, n, step):
    t = v[step:]
    asc.muls(v, v, -1.0, n)
    asc.exp(v, v, n)
    asc.adds(v, v, 1.0, n)
    asc.duplicate(t, 1.0, n)
    asc.div(v, t, v, n)


@asc.jit
def gelu(v, n, step):
    t = v[step:]
    asc.mul(t, v, v, n)
    asc.muls(t, t, -0.0713548, n)
    asc.adds(t, t, -1.5957691, n)
    asc.mul(t, t, v, n)
    asc.exp(t, t, n)
    asc.adds(t, t, 1.0, n)
    asc.div(v, v, t, n)


@asc.jit
def mish(v, n, step):
    t, u = v[step:], v[2 * step :]
    asc.exp(t, v, n)
    asc.adds(t, t, 1.0, n)
    asc.ln(t, t, n)
    asc.muls(t, t, 2.0, n)
    asc.exp(t, t, n)
    asc.adds(u, t, 1.0, n)
    asc.adds(t, t, -1.0, n)
    asc.div(t, t, u, n)
    asc.mul(v, v, t, n)


@asc.jit
def addcdiv(v, n, step):
    asc.div(v[step:], v[step:], v[2 * step :], n)
    asc.axpy(v, v[step:], 0.5, n)


@asc.jit
def adam_w(v, n, step):
    mean, square, gradient = v[step:], v[2 * step :], v[3 * step :]
    asc.muls(mean, mean, 0.9, n)
    asc.axpy(mean, gradient, 0.1, n)
    asc.mul(gradient, gradient, gradient, n)
    asc.muls(square, square, 0.999, n)
    asc.axpy(square, gradient, 0.001, n)
    asc.sqrt(gradient, square, n)
    asc.muls(gradient, gradient, 30.0, n)
    asc.adds(gradient, gradient, 1e-8, n)
    asc.div(gradient, mean, gradient, n)
    asc.muls(v, v, 0.9999, n)
    asc.axpy(v, gradient, -0.01, n)


@asc.jit
def elementwise(x, y, compute, total, tile, inputs, outputs):
    """Copy in, widen, compute, narrow and copy out. Tensors lie one after another in x and y."""
    size = x.dtype.sizeof()
    pipe = asc.TPipe()
    source, result, work = asc.TQue(TPosition.VECIN, 1), asc.TQue(TPosition.VECOUT, 1), asc.TBuf()
    pipe.init_buffer(source, 2, inputs * tile * size)
    pipe.init_buffer(result, 2, outputs * tile * size)
    pipe.init_buffer(work, (inputs + SCRATCH_TILES) * tile * 4)
    share = asc.ceildiv(total, asc.get_block_num() * 256) * 256
    first = asc.get_block_idx() * share
    values = work.get(asc.float32)
    for start in range(first, min(first + share, total), tile):
        count = min(tile, first + share - start, total - start)
        loaded = source.alloc_tensor(x.dtype)
        for n in range(inputs):
            load(loaded[n * tile :], global_tensor(x + n * total + start), count)
        source.enque(loaded)
        loaded = source.deque(x.dtype)
        for n in range(inputs):
            _convert(values[n * tile :], loaded[n * tile :], count)
        source.free_tensor(loaded)
        compute(values, count, tile)
        done = result.alloc_tensor(y.dtype)
        for n in range(outputs):
            _convert(done[n * tile :], values[n * tile :], count)
        result.enque(done)
        done = result.deque(y.dtype)
        for n in range(outputs):
            store(global_tensor(y + n * total + start), done[n * tile :], count)
        result.free_tensor(done)


@asc.jit
def _convert(dst, src, count):
    if dst.dtype == src.dtype:
        asc.adds(dst, src, 0.0, count)
    else:
        widens = dst.dtype == asc.float32
        asc.cast(dst, src, RoundMode.CAST_NONE if widens else RoundMode.CAST_RINT, count)


# The formula, and how many tensors it reads and writes. Mul and Maximum cost what Add does.
RECIPES = {
    "Relu": (relu, 1, 1),
    "Sigmoid": (sigmoid, 1, 1),
    "Gelu": (gelu, 1, 1),
    "Mish": (mish, 1, 1),
    "Add": (add, 2, 1),
    "Mul": (add, 2, 1),
    "Maximum": (add, 2, 1),
    "ForeachAddcdivScalar": (addcdiv, 3, 1),
    "ApplyAdamW": (adam_w, 4, 3),
}
MIN_CORE_BYTES = 4096


def launch(row):
    compute, inputs, outputs = RECIPES[row.op]
    soc = row.soc_with()
    spec = sim.Spec(row.input_shapes[0], row.input_dtypes[0])
    if spec.dtype.is_integer:
        # Integers move as the floats of the same bytes do.
        spec = sim.Spec(spec.nbytes // 4, "float32")
    total = spec.size * row.attrs.get("list_length", 1)
    size = spec.dtype.itemsize
    bytes_per_elem = 2 * (inputs + outputs) * size + 4 * (inputs + SCRATCH_TILES)
    tile = soc.usable_ub_bytes // bytes_per_elem // 256 * 256
    blocks = min(soc.cores, -(-total * size // MIN_CORE_BYTES))
    x, y = (sim.Spec(count * total, spec.dtype) for count in (inputs, outputs))
    elementwise[blocks](x, y, compute, total, tile, inputs, outputs)
