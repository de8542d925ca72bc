"""What the simulator is measured against: PyTorch on the CPU, and a plain copy."""

import time

import numpy as np
import torch
from torch.nn import functional
from torch.optim.adamw import adamw

from ascend_sim._base.tensors import to_torch

THREADS = 2
REDUCTIONS = {"none": 0, "mean": 1, "sum": 2}
aten = torch.ops.aten
torch.set_num_threads(THREADS)


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def plain_copy(moved_bytes):
    """Return a copy between existing buffers that reads and writes this many bytes in all."""
    source, target = (torch.from_numpy(np.ones(moved_bytes // 2, np.uint8)) for _ in range(2))
    return lambda: target.copy_(source)


def _autograd(forward, x, gradient):
    leaf = x.detach().requires_grad_()
    result = forward(leaf)
    return lambda: torch.autograd.grad(
        result,
        leaf,
        gradient.expand_as(result) if result.ndim else gradient.flatten()[0],
        retain_graph=True,
    ), None


def _aten(name, *args):
    """Return an operator's ordinary call, and its call into an existing output."""
    op = getattr(aten, name)
    out = op(*args)
    return lambda: op(*args), lambda: op.grad_input(*args, grad_input=out)


def _pad_v3_grad(x, paddings, mode, **_):
    left, right, top, bottom = *paddings[-2:], *paddings[-4:-2]
    shape = (*x.shape[:-2], x.shape[-2] - top - bottom, x.shape[-1] - left - right)
    return _aten("reflection_pad2d_backward", x, x.new_empty(shape), (left, right, top, bottom))


def _cast(self, dtype):
    target = getattr(torch, str(dtype))
    out = self.to(target)
    return lambda: self.to(target), lambda: out.copy_(self)


def _cross_entropy(input, target, **_):
    def both_outputs():
        log_prob = functional.log_softmax(input, 1)
        return functional.nll_loss(log_prob, target), log_prob

    return both_outputs, None


def _adam_w(var, m, v, grad, lr, beta1, beta2, weight_decay, eps, **_):
    settings = {"lr": lr, "beta1": beta1, "beta2": beta2, "weight_decay": weight_decay, "eps": eps}
    state = [[var.clone()], [grad], [m.clone()], [v.clone()], [], [torch.tensor(0.0)]]
    return lambda: adamw(*state, amsgrad=False, maximize=False, **settings), None


_SPECIAL = {
    "pad_v3_grad": _pad_v3_grad,
    "cast": _cast,
    "cross_entropy_loss": _cross_entropy,
    "apply_adam_w_v2": _adam_w,
    "mse_loss": lambda self, target, **_: (lambda: functional.mse_loss(self, target), None),
    "mse_loss_out": lambda self, target, **_: (
        lambda: functional.mse_loss(self, target, reduction="none").mean(0),
        None,
    ),
    "l1_loss_backward": lambda grad_output, self, target, **_: _autograd(
        lambda x: functional.l1_loss(x, target), self, grad_output
    ),
    "multilabel_margin_loss": lambda self, target, **_: (_multilabel(self, target.long()), None),
}


def _multilabel(scores, labels):
    # PyTorch has this loss on the CPU only in float32.
    return lambda: aten.multilabel_margin_loss_forward(scores.float(), labels, 1)


def pytorch(name, arguments):
    """Return PyTorch's ordinary call for an operator, and its call with an output, or None."""
    given = {
        key: to_torch(value) if isinstance(value, np.ndarray) else value
        for key, value in arguments.items()
    }
    if "reduction" in given:
        given["reduction"] = REDUCTIONS.get(given["reduction"], given["reduction"])
    if name.startswith("circular"):
        return _autograd(
            lambda x: functional.pad(x, given["padding"], mode="circular"),
            given["self"],
            given["grad_output"],
        )
    if name.startswith("nll"):
        given["target"], given["total_weight"] = (
            given["target"].long(),
            given["total_weight"].reshape(()),
        )
        given["grad_output"] = given["grad_output"].reshape(())
    return _SPECIAL[name](**given) if name in _SPECIAL else _aten(name, *given.values())
