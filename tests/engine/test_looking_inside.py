"""Printing, the search for the first NaN, the calls behind a finding, and a device's auto_sync."""

import numpy as np
import pytest
from cpp_support import written
from on_core import check, findings_of, kinds, ub

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import RoundMode, TPosition, float32

both_modes = pytest.mark.parametrize("debug", [False, True])


@asc.jit
def racy(x: asc.GlobalAddress, talks: bool):
    source = asc.GlobalTensor()
    source.set_global_buffer(x)
    tile = asc.LocalTensor(float32, TPosition.VECCALC, 0, 16)
    asc.data_copy(tile, source, 8)
    if talks:
        block = asc.get_block_idx()
        print(f"core {block} of {asc.get_block_num()}:", 0.5, block > 0, "{}", sep=" | ")
        asc.printf("%s %03ld %.2f %x%%\n", "text", block, 0.126, 255)
        asc.dump_tensor(tile, 7, 10)
        asc.dump_tensor(source[4:], 8, 6, shape_info=asc.ShapeInfo((3, 2)))
    asc.exp(tile, tile, 8)


def said_by(block):
    return (
        f"core {block} of 3: | 0.5 | {block > 0} | {{}}\n"
        f"text 00{block} 0.13 ff%\n"
        "DumpTensor: desc=7, addr=0x0, data_type=float32, position=UB, dump_size=10\n"
        "[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, ?, ?]\n"
        "DumpTensor: desc=8, addr=0x10, data_type=float32, position=GM, dump_size=6 "
        "(the tensor has 4)\n[[4.0, 5.0],\n [6.0, 7.0]]\n"
    )


def launched(kernel, *args, blocks=3, **options):
    with sim.Device(timing=True, **options) as device, pytest.raises(sim.KernelError):
        kernel[blocks](*args)
    return device.launches[0]


@both_modes
def test_printing_is_in_block_order_and_changes_no_finding_and_no_time(debug, capsys):
    x = np.arange(8, dtype="f4")
    quiet, loud = (launched(racy, x, talks, debug=debug, threads=3) for talks in (False, True))
    assert (quiet.output, loud.output) == ("", "".join(map(said_by, range(3))))
    assert capsys.readouterr().out == loud.output
    assert kinds(loud.findings) == ["pipe-hazard"]
    assert (loud.findings, loud.time_us) == (quiet.findings, quiet.time_us)


def test_a_shape_only_launch_shows_no_values():
    assert "[?, ?, ?, ?, ?, ?, ?, ?, ?, ?]" in launched(racy, sim.Spec(8, "float32"), True).output


def test_endless_printing_is_cut(capsys):
    @asc.jit
    def chatter(n: int):
        while n:
            print("again")

    output = launched(chatter, 1, blocks=1, max_instructions=100_000).output
    assert output.endswith("[this block's output is cut at 1 MiB]\n")
    assert capsys.readouterr().out == output


def test_a_format_that_does_not_fit_is_refused_at_its_line():
    @asc.jit
    def kernel(n: int):
        asc.printf("%d %d", n)

    with pytest.raises(sim.CompileError, match="do not fit") as caught:
        kernel[1](1)
    assert "asc.printf" in caught.value.findings[0].sites[0].source


def test_cpp_prints_to_the_launch_and_forgives_a_harmless_overrun(tmp_path, capsys):
    source = written(
        tmp_path,
        """
__aicore__ inline void Load(LocalTensor<half> tile, GM_ADDR x) { DataCopy(tile, Gm<half>(x), 16); }
extern "C" __global__ __aicore__ void kernel(GM_ADDR x) {
    LocalTensor<half> tile = Ub<half>(16);
    Load(tile, x);
    printf("core %d, ", static_cast<int>(GetBlockIdx()));
    PRINTF("%.1f\\n", half(1.5));
    const uint32_t shape[] = {2, 2};
    DumpTensor(tile, 3, 16, ShapeInfo(2, shape));
}
""",
    )
    with sim.Device(threads=2) as device:
        source.kernel[2](np.float16([1, 2, 3]))
    (launch,) = device.launches
    dump = "DumpTensor: desc=3, addr=0x0, data_type=float16, position=UB, dump_size=4\n"
    assert launch.output == "".join(
        f"core {n}, 1.5\n{dump}[[1.0, 2.0],\n [3.0, ?]]\n" for n in (0, 1)
    )
    assert capsys.readouterr().out == launch.output
    (finding,) = launch.findings
    assert (finding.severity, finding.is_harmless) == ("warning", True)
    assert [caller.source for caller in finding.callers] == ["Load(tile, x);"]
    assert findings_of(source.kernel, np.float16([1, 2, 3]), pedantic=True)[0].severity == "error"


@asc.jit
def put(out: asc.GlobalTensor, count: int):
    tile = asc.LocalTensor(float32, TPosition.VECCALC, 0, 64)
    asc.duplicate(tile, 1.0, 64)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(out, tile, count)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit
def put_twice(out: asc.GlobalTensor, count: int):
    put(out, 0)
    put(out, count)


@asc.jit
def nested(y: asc.GlobalAddress, count: int):
    out = asc.GlobalTensor()
    out.set_global_buffer(y)
    put_twice(out, count)
    asc.set_flag(asc.HardEvent.V_S, 0)


@both_modes
@pytest.mark.parametrize(
    ("kind", "blocks", "count"), [("out-of-bounds", 1, 16), ("core-race", 2, 8)]
)
def test_a_finding_shows_the_calls_that_led_there(debug, kind, blocks, count):
    inner, outer = findings_of(nested, np.zeros(8, "f4"), count, blocks=blocks, debug=debug)
    assert (inner.kind, outer.callers) == (kind, ())
    assert [site.source for site in inner.callers] == ["put(out, count)", "put_twice(out, count)"]
    assert f"called from {inner.callers[1]}" in str(inner)
    pattern = f"{kind}:{inner.callers[0]}"
    assert findings_of(nested, np.zeros(8, "f4"), count, blocks=blocks, suppress=pattern) == (
        outer,
    )


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("override", [None, False, True])
def test_a_device_overrides_auto_sync(own, override):
    def body():
        tile = ub(0)
        asc.exp(tile, tile, 8)
        asc.exp(tile, tile, 8)

    kernel = asc.jit(auto_sync=own)(body)
    is_ordered = own if override is None else override
    found = findings_of(kernel, debug=True, auto_sync=override)
    assert kinds(found) == ([] if is_ordered else ["pipe-hazard"])


def filled(value, dtype=float32):
    tensor = ub(1, dtype=dtype)
    asc.duplicate(tensor[16:], value, 112)
    return tensor


def in_place_and_on():
    tile = filled(-1.0)
    asc.sqrt(tile, tile, 64)
    asc.ln(tile, ub(2), 64)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (in_place_and_on, "sqrt makes a NaN from finite operands, at bytes 64..67"),
        (lambda: asc.div(ub(0), filled(1.0)[16:], ub(2), 8), "div makes an infinity"),
        (lambda: asc.muls(ub(0), filled(1e30), 1e30, 64, 2, asc.UnaryRepeatParams()), "muls"),
        (lambda: asc.cast(ub(0, dtype=asc.float16), filled(1e6), RoundMode.CAST_NONE, 64), "cast"),
        (lambda: asc.reduce_sum(ub(0), filled(3e38), ub(2), 100), "reduce_sum"),
        (lambda: asc.block_reduce_sum(ub(0), filled(3e38), 1, 64, 1, 1, 8), "bytes 8..11"),
    ],
)
def test_nan_check_names_the_first_instruction(body, words):
    assert check(body) == ()
    (finding,) = check(body, nan_check=True, blocks=2)
    assert (finding.kind, finding.core) == ("not-finite", 0)
    assert words in finding.message


@pytest.mark.parametrize(
    "body",
    [
        lambda: asc.sub(ub(0), *[filled(np.inf)] * 2, 64),
        lambda: asc.adds(ub(0), ub(1), -np.inf, 64),
        lambda: asc.reduce_sum(ub(0), filled(np.nan), ub(2), 100),
        lambda: asc.div(ub(0), ub(1, fill=False), ub(2), 64),
        lambda: asc.ln(ub(0), filled(1.0), [0xFFFF0000, 0], 1, asc.UnaryRepeatParams()),
    ],
)
def test_nan_check_passes_over_what_was_not_finite_or_not_written_or_not_computed(body):
    assert check(body, nan_check=True) == ()
