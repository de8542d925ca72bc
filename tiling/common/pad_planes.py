"""What PadV4Grad and PadV3GradReplicate share: both fold the planes of a rank-4 x on A2."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ascend_sim.opdef import (
    BLOCK_BYTES,
    REPEAT_BYTES,
    Arch,
    Plan,
    Request,
    Spec,
    TilingError,
    fields_of,
    round_down,
    round_up,
)
from ascend_sim.tiling.common.pad_folds import (
    SINGLE,
    Folds,
    even_share,
    fit_buffers,
    require_result,
)
from ascend_sim.tiling.common.pad_models import BAND_LINES, chosen_template
from ascend_sim.tiling.common.pads import DTYPE_CODES, Axis, Mode, axes_of, mode_of

NO_KERNEL = "no_kernel"
"""The template of a mode that the vendor's tiling accepts and none of its kernels computes."""

_TILING_OBJECT_BYTES = 896
_KEY_DIGITS = {
    "mini": 0,
    "narrow": 10,
    "short": 100,
    "w_only": 101,
    "h_only": 110,
    "general": 111,
}


class Choice(NamedTuple):
    template: str
    why: str
    factor: int
    workspace_per_core: int
    key: int | None = None
    """Unless it follows from the dtype and the template."""


@dataclass(frozen=True)
class Planes:
    """A checked request."""

    request: Request
    x: Spec
    mode: Mode
    height: Axis
    width: Axis
    budget: int

    @classmethod
    def of(cls, request: Request, modes: tuple[Mode, ...], reserved_bytes: int) -> "Planes":
        x = require_a2_input(request, 4)
        axes = axes_of(request, x)[2:]
        require_result(request, x, axes)
        mode = mode_of(request)
        if mode not in modes:
            raise request.refusal(f"the mode is {mode.name.lower()}, not {modes[0].name.lower()}")
        budget = round_down(request.soc.ub_bytes - reserved_bytes, BLOCK_BYTES)
        return cls(request, x, mode, axes[0], axes[1], budget - _TILING_OBJECT_BYTES)

    @property
    def elem_bytes(self) -> int:
        return self.x.dtype.itemsize

    @property
    def size(self) -> str:
        return f"a plane of {self.height.extent} x {self.width.extent}"

    @property
    def pads_only_height(self) -> bool:
        return self.width.is_bare and not self.height.is_bare

    @property
    def pads_only_width(self) -> bool:
        return self.height.is_bare and not self.width.is_bare

    @property
    def widest_pad(self) -> int:
        return max(self.width.leading, self.width.trailing)

    def flat(self, parts: int) -> int:
        """Return the elements in one of `parts` equal buffers."""
        return round_down(self.budget // parts, REPEAT_BYTES) // self.elem_bytes

    def rows(self, parts: int, rows: int) -> int:
        """Return the columns in one of `parts` equal buffers of `rows` rows."""
        return round_down(self.budget // parts // rows // self.elem_bytes, BAND_LINES)

    def without_kernel(self, key: int, workspace_per_core: int) -> Choice:
        why = f"the tiling accepts {self.mode.name.lower()} padding, but no kernel computes it"
        return Choice(NO_KERNEL, why, self.flat(1), workspace_per_core, key)

    def plan(self, choice: Choice, own_fields: Mapping[str, int]) -> Plan:
        request, height, width = self.request, self.height, self.width
        if choice.factor <= 0:
            raise request.refusal(f"a UB of {request.soc.ub_bytes} bytes holds no tile")
        batch, channel = self.x.shape[:2]
        unit, count = ("rows", height.extent) if choice.template == "w_only" else ("planes", 1)
        jobs = batch * channel * count
        share = even_share(request, jobs)
        key = choice.key
        if key is None:
            key = 1000 * DTYPE_CODES[self.x.dtype] + _KEY_DIGITS[choice.template]
        buffers, knobs = fit_buffers(request, self.x, self.budget)
        fields = {
            "batch": batch,
            "channel": channel,
            "height": height.extent,
            "width": width.extent,
            "alignHeight": round_up(height.extent, BAND_LINES),
            "alignWidth": round_up(width.extent, BAND_LINES),
            "outHeight": height.unpadded,
            "outWidth": width.unpadded,
            "alignOutHeight": round_up(height.unpadded, BAND_LINES),
            "alignOutWidth": round_up(width.unpadded, BAND_LINES),
            "padTop": height.leading,
            "padBottom": height.trailing,
            "padLeft": width.leading,
            "padRight": width.trailing,
            **fields_of(share),
            "ubFactorElement": choice.factor,
            "tilingKey": key,
            **own_fields,
            "workspacePerCore": choice.workspace_per_core,
        }
        workspace = share.blockNum * choice.workspace_per_core
        template = choice.template
        if template != NO_KERNEL:
            template, knobs = chosen_template(request, template, knobs)
        return Plan(
            op=request.op,
            template=template,
            tiling_key=key,
            block_dim=share.blockNum,
            workspace_bytes=workspace + request.soc.sys_workspace_bytes,
            fields=fields | buffers,
            why=f"{choice.why}; {jobs} {unit} go whole to {share.blockNum} cores",
            knobs=knobs,
        )


def require_a2_input(request: Request, rank: int) -> Spec:
    """Return x, once the chip, the dtype and both inputs' shapes are known to be right."""
    if request.soc.arch is not Arch.A2:
        raise request.refusal("it exists only on A2 and A3; other chips use pad_v3_grad")
    x = request.input(0)
    request.require_dtype("x", x)
    if x.ndim != rank:
        raise request.refusal(f"x has shape {x.shape}; its rank must be {rank}")
    paddings = request.optional_input(1)
    if paddings is not None and paddings.shape[:1] != (2 * rank,):
        raise request.refusal(f"paddings has shape {paddings.shape}, not ({2 * rank},)")
    return x


def folds_of(plan: Plan, mode: Mode) -> Folds:
    if plan.template == NO_KERNEL:
        raise TilingError(
            f"{plan.op} has no kernel for the tiling key {plan.tiling_key}: "
            f"it computes only {mode.name.lower()} padding"
        )
    fields = plan.fields
    jobs = fields["batch"] * fields["channel"]
    height = Axis(fields["height"], fields["padTop"], fields["padBottom"])
    width = Axis(fields["width"], fields["padLeft"], fields["padRight"])
    if plan.tiling_key % 1000 == _KEY_DIGITS["w_only"]:
        jobs, height = jobs * height.extent, SINGLE
    return Folds(SINGLE, height, width, int(mode), jobs, fields["ncPerCore"], fields["tailNC"])
