"""Loading C++: arguments, files as people save them, compile errors, and the cache."""

import importlib.util
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cpp_support import KERNELS, kernels_of, written
from on_core import findings_of

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim._engine.isa import enums
from ascend_sim._frontends.cpp import compiler

STORE = """
__global__ __aicore__ void store(GM_ADDR y) {
    Gm<int32_t>(y).SetValue(0, VALUE);
}
"""
STRUCTS = """
struct Inner { int16_t small; float real; };
struct Tiling { uint8_t flag; Inner inner; int64_t sizes[2]; };
__aicore__ void Show(GM_ADDR y, const Tiling& tiling) {
    const float sum = tiling.flag + tiling.inner.small + tiling.inner.real + tiling.sizes[1];
    Gm<float>(y).SetValue(0, sum);
}
__global__ __aicore__ void by_value(GM_ADDR y, Tiling tiling) { Show(y, tiling); }
__global__ __aicore__ void by_pointer(GM_ADDR y, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Tiling);
    GET_TILING_DATA(data, tiling);
    Show(y, data);
}
"""


class Inner(asc.Struct):
    small = asc.Field(asc.int16)
    real = asc.Field(asc.float32)


class Tiling(asc.Struct):
    flag = asc.Field(asc.uint8)
    inner = asc.StructField(Inner)
    first = asc.Field(asc.int64)
    second = asc.Field(asc.int64)


def stored_by(kernel, *args, dtype="i4"):
    y = np.zeros(1, dtype)
    kernel[1](y, *args)
    return y[0]


@pytest.mark.parametrize("name", ["by_value", "by_pointer"])
def test_a_struct_is_given_in_any_form(tmp_path, name):
    kernel = written(tmp_path, STRUCTS)[name]
    inner = np.dtype([("small", "i2"), ("real", "f4")], align=True)
    layout = np.dtype([("flag", "u1"), ("inner", inner), ("sizes", "i8", 2)], align=True)
    record = np.array([(1, (20, 0.5), (0, 300))], layout)[0]
    fields = {"flag": 1, "inner.small": 20, "inner.real": 0.5, "sizes": [0, 300]}
    struct = Tiling(flag=1, inner=Inner(small=20, real=0.5), first=0, second=300)
    for given in (record, record.tobytes(), fields, struct):
        assert stored_by(kernel, given, dtype="f4") == 321.5


def test_wrong_arguments_are_named(tmp_path):
    source, y = written(tmp_path, STRUCTS), np.zeros(1, "f4")
    for arguments, words in [
        ((y,), r"takes 2 arguments \(y, tiling\)"),
        ((y, b"1234"), "4 bytes, and the kernel's struct 32"),
        ((y, {"flog": 1}), "no field flog"),
        ((3, bytes(32)), "y is a int"),
    ]:
        with pytest.raises(sim.UsageError, match=words):
            source.by_value[1](*arguments)
    with pytest.raises(sim.UsageError, match="no kernel named other; it has by_value, by_pointer"):
        source["other"]


def test_macros_follow_the_chip_and_the_user(tmp_path):
    store = written(tmp_path, STORE, defines={"VALUE": "__NPU_ARCH__"}).store
    for soc, expected in (("A2", 2201), ("950", 3510), ("310P", 2002)):
        with sim.Device(soc):
            assert stored_by(store) == expected


def test_a_files_own_launcher_and_calls_as_pointers_compile(tmp_path):
    text = """
using Binary = void(const LocalTensor<int32_t>&, const LocalTensor<int32_t>&,
                    const LocalTensor<int32_t>&, const int32_t&);
template <Binary* combine>
__global__ __aicore__ void apply(GM_ADDR y) {
    LocalTensor<int32_t> tile = Ub<int32_t>(8);
    Duplicate(tile, 3, 8);
    combine(tile, tile, tile, 8);
    tile = tile + tile;
    Gm<int32_t>(y).SetValue(0, tile.GetValue(7));
}
void launch(uint32_t blocks, void* stream, uint8_t* y) {
    apply<Add><<<blocks, nullptr, stream>>>(y);
}"""
    assert stored_by(written(tmp_path, text)["apply<Mul>"]) == 18


@pytest.mark.parametrize("name", ["index", "round"])
def test_a_kernel_may_be_named_like_a_function_of_the_c_library(tmp_path, name):
    text = f'extern "C" {STORE.replace("store", name)}'
    assert stored_by(written(tmp_path, text, defines={"VALUE": "sizeof(__bf16)"})[name]) == 2


def test_a_tiling_key_chooses_a_branch_wherever_it_is_tested(tmp_path):
    text = """
__global__ __aicore__ void keyed(GM_ADDR y) {
    int32_t value = 0;
    if (TILING_KEY_IS(2)) { value += 1; } else if (TILING_KEY_IS(3)) { value += 2; }
    if constexpr (TILING_KEY_IS(2)) { value += 10; }
#if TILING_KEY_IS(3)
    value += 100;
#endif
    Gm<int32_t>(y).SetValue(0, value);
}"""
    results = [stored_by(written(tmp_path, text, tiling_key=key).keyed) for key in (1, 2, 3)]
    assert results == [0, 11, 102]


def test_the_enumerations_that_are_written_by_hand_match_the_engines(tmp_path):
    spellings = {
        "TPosition::": enums.TPosition,
        "HardEvent::": enums.HardEvent,
        "SELMODE::": enums.SelMode,
        "": enums.PipeID,
    }
    checks = [
        f"static_assert(int({scope}{name}) == {int(member)});\n"
        for scope, enum in spellings.items()
        for name, member in enum.__members__.items()
    ]
    assert stored_by(written(tmp_path, "".join(checks) + STORE, defines={"VALUE": 1}).store) == 1


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("gbk", "\r\n"), ("utf-8", "\n")]
)
def test_a_source_works_as_people_save_it(tmp_path, encoding, newline):
    folder = tmp_path / "我的 算子 (1)"
    folder.mkdir()
    header = "// 公共头文件\n#define COUNT \\\n    12\n"
    text = """// 把一块数据搬出去
#include "common.h"
#include "头 文件.h"
__global__ __aicore__ void copy(GM_ADDR y) {
    LocalTensor<float> tile(TPosition::VECCALC, 0, 16);  // 缓冲区
    DataCopy(tile, Gm<float>(y), COUNT);
}
""".replace("头 文件.h", "my header.h")
    (folder / "my header.h").write_text(header, encoding, newline=newline)
    (folder / "核 函数.cpp").write_text(text, encoding, newline=newline)
    source = sim.load_cpp(folder / "核 函数.cpp", include_dirs=[KERNELS])
    (finding,) = findings_of(source.copy, np.zeros(16, "f4"))
    assert (finding.kind, finding.sites) == (
        "misaligned",
        (sim.Site(str(folder / "核 函数.cpp"), 6),),
    )
    assert finding.sites[0].source == "DataCopy(tile, Gm<float>(y), COUNT);"


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("int value = undeclared;", "undeclared"),
        ("Add(Ub<float>(8), Ub<half>(8), 3);", "Add"),
        ("Ub<char[3]>(8);", ""),
        ("Mmad(Ub<float>(8), Ub<half>(8), Ub<half>(8), {});", "Mmad belongs to the cube unit"),
        ("AscendC::NotYetKnown(1);", "does not have AscendC::NotYetKnown"),
        ('#include "absent.h"', "the header absent.h is not found"),
    ],
)
def test_a_compile_error_starts_at_the_users_line(tmp_path, statement, words):
    with pytest.raises(sim.CompileError) as caught:
        written(tmp_path, f"__global__ __aicore__ void bad() {{\n{statement}\n}}").bad[1]()
    first = caught.value.findings[0]
    assert words in first.message
    assert Path(first.sites[0].file).parent in (tmp_path, KERNELS)
    assert not words or first.sites[0].line == 3


def test_a_build_is_kept_until_something_that_it_read_changes(tmp_path, monkeypatch):
    commands = []
    run = compiler._run
    monkeypatch.setattr(compiler, "_run", lambda command: (commands.append(command), run(command)))

    def load():
        return stored_by(sim.load_cpp(tmp_path / "kernel.cpp", include_dirs=[KERNELS]).store)

    written(tmp_path, f'#include "value.h"\n{STORE}')
    (tmp_path / "value.h").write_text("#define VALUE 1")
    assert (load(), bool(commands)) == (1, True)
    commands.clear()
    assert (load(), commands) == (1, [])
    (tmp_path / "value.h").write_text("#define VALUE 2")
    assert load() == 2


@pytest.mark.slow
def test_processes_can_build_the_same_source_at_once(tmp_path):
    written(tmp_path, STORE.replace("VALUE", "41"))
    script = f"""
import numpy, ascend_sim
y = numpy.zeros(1, "i4")
ascend_sim.load_cpp("kernel.cpp", include_dirs=[{str(KERNELS)!r}]).store[1](y)
print(y[0])"""
    command = [sys.executable, "-c", script]
    children = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(3)]
    assert [child.communicate()[0] for child in children] == [b"41\n"] * 3


def test_with_no_compiler_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.delenv("ASCEND_SIM_CXX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "ziglang", None)
    with pytest.raises(sim.UsageError, match=r"clang\+\+ nor g\+\+.*cpp extra"):
        written(tmp_path, STORE)["store"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["clang++", "g++", "ziglang"])
def test_each_compiler_runs_and_checks_kernels(name, monkeypatch):
    package = importlib.util.find_spec(name) if name == "ziglang" else None
    if not (package or shutil.which(name)):
        pytest.skip(f"{name} is not installed")
    command = [str(Path(package.origin).with_name("zig")), "c++"] if package else [name]
    monkeypatch.setenv("ASCEND_SIM_CXX", shlex.join(command))
    x, y = np.ones(64, "f4"), np.zeros(64, "f4")
    kernels_of("twins.cpp")["axpy<float>"][1](x, x, y, 2.0, 64, 32)
    assert (y == 3).all()
    native, words = kernels_of("native.cpp"), np.ones(9, "i4")
    finding = findings_of(native.raw_copy, words, words[:8].copy(), 9)[0]
    assert (finding.kind, finding.sites[0].line) == ("out-of-bounds", 6)
    for how in (0, 2, 3):
        assert findings_of(native.misbehave, words, how, 0)[0].kind == "crash"
    assert findings_of(native.misbehave, words, 5, 0, max_instructions=10**5)[0].kind == "runaway"
    tiling = {"rows": 1, "lastOffset": 0}
    last_row = kernels_of("field_faults.cpp")["last_row<uint32_t>"]
    assert findings_of(last_row, sim.Spec(65536, "int8"), tiling) == ()
