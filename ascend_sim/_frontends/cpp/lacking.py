"""Names the parts of Ascend C that the simulator lacks, when a compiler stumbles on one."""

import re

_FAMILIES = {
    "the cube unit, which is not modelled": (
        r"Mmad\w*|Fixpipe\w*|LoadData\w*|Load3D\w*|LoadImageToLocal|InitConstValue|SetFmatrix"
        r"|Matmul\w*|matmul\w*|REGIST_MATMUL\w*|TCubeTiling|CubeFormat|Conv[23]D\w*|Gemm|TSCM"
        r"|SetFixPipe\w*|SetHF32\w*|SetMMLayout\w*|SetAipp\w*|SetLoadData\w*|CubeResGroupHandle"
    ),
    "the C API (c_api/), which is not supported": r"asc_(?!vf_call)\w+",
    "950's register API, and this chip is another": (
        r"Reg|MicroAPI|RegTensor|MaskReg|__VEC_SCOPE__|__simd_vf__|asc_vf_call"
    ),
    "950's SIMT API, and this chip is another": r"Simt|__simt_vf__|threadIdx|gridDim",
    "communication between chips, which is not modelled": r"Hccl\w*",
    "the ACL runtime, of which ascend-sim has devices, streams, memory and capture": r"acl\w+",
    "the vendor compiler's intrinsics; use the Ascend C call": (
        r"copy_(?:gm|ubuf|cbuf)_to_\w+|v(?:add|sub|mul|div|conv|cmp|sel|max|min|exp|ln|abs|cadd|cg"
        r"|copy|brcb|gather|reduce|ector_dup)\w*|set_(?:vector_mask|mask_\w+|atomic_\w+|ctrl)"
    ),
}
_CUBE_HEADERS = re.compile(r"matmul|conv[23]d|cube|gemm|fixpipe")
_OPBASE_HEADERS = re.compile(
    r"(?:op_common/)?(?:log|util|atvoss|op_host|op_kernel)/.*|infershape_\w+\.h"
)


def lacking_call(name: str, scope: str | None) -> str | None:
    """Return a message if an unknown name is likely to be the vendor's, and not a slip."""
    for family, pattern in _FAMILIES.items():
        if re.fullmatch(pattern, name):
            return f"{name} belongs to {family}"
    if scope and scope.removeprefix("const ").startswith("AscendC"):
        return f"ascend-sim does not have {scope.partition('<')[0]}::{name}"
    return None


def missing_header(header: str) -> tuple[str, str]:
    """Return a message and a hint."""
    if header.startswith("c_api/"):
        return f"{header} belongs to the C API (c_api/), which is not supported", ""
    if _CUBE_HEADERS.search(header):
        return f"{header} belongs to the cube unit, which is not modelled", ""
    hint = "give its folder in include_dirs, or with -I"
    if _OPBASE_HEADERS.fullmatch(header):
        hint = (
            "if it is one of opbase's helpers, give your copy of opbase in include_dirs, or with -I"
        )
    return f"the header {header} is not found", hint
