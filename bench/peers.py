"""What the simulator is measured against: PyTorch on the CPU."""

import itertools
import time
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional
from torch.optim.adamw import adamw

from ascend_sim._base.tensors import to_torch

THREADS = 2
REDUCTIONS = {"none": 0, "mean": 1, "sum": 2}
aten = torch.ops.aten
torch.set_num_threads(THREADS)


class Peer(NamedTuple):
    ordinary: list
    """The usual ways to do a job, each of which returns a new result. The fastest counts."""
    with_output: object = None


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _autograd(forward, x, gradient):
    leaf = x.detach().requires_grad_()
    result = forward(leaf)
    seed = gradient.expand_as(result) if result.ndim else gradient.flatten()[0]
    return lambda: torch.autograd.grad(result, leaf, seed, retain_graph=True)[0]


def _aten(name, *args):
    op = getattr(aten, name)
    out = op(*args)
    return Peer([lambda: op(*args)], lambda: op.grad_input(*args, grad_input=out))


def _circular(grad_output, self, padding):
    """PyTorch has no kernel for this. A copy of the middle, and an add for each border, is fast."""
    axes = []
    for extent, before, after in zip(self.shape[::-1], padding[::2], padding[1::2], strict=False):
        middle = slice(None), slice(before, before + extent)
        head = slice(extent - before, None), slice(before)
        tail = slice(after), slice(before + extent, None)
        axes.insert(0, [middle, head, tail])
    (_, inside), *borders = (zip(*parts, strict=True) for parts in itertools.product(*axes))
    borders = [((..., *target), grad_output[..., *source]) for target, source in borders]

    def folded(result):
        for target, source in borders:
            result[target].add_(source)
        return result

    out = torch.empty_like(self)
    return Peer(
        [lambda: folded(grad_output[..., *inside].contiguous())],
        lambda: folded(out.copy_(grad_output[..., *inside])),
    )


def _pad_v3_grad(x, paddings, mode, **_):
    left, right, top, bottom = *paddings[-2:], *paddings[-4:-2]
    shape = (*x.shape[:-2], x.shape[-2] - top - bottom, x.shape[-1] - left - right)
    return _aten("reflection_pad2d_backward", x, x.new_empty(shape), (left, right, top, bottom))


def _cast(self, dtype):
    target = getattr(torch, str(dtype))
    out = self.to(target)
    return Peer([lambda: self.to(target)], lambda: out.copy_(self))


def _cross_entropy(input, target, **_):
    def both_outputs():
        log_prob = functional.log_softmax(input, 1)
        return functional.nll_loss(log_prob, target), log_prob

    return Peer([both_outputs])


def _adam_w(var, m, v, grad, step, lr, beta1, beta2, weight_decay, eps, **_):
    settings = {"lr": lr, "beta1": beta1, "beta2": beta2, "weight_decay": weight_decay, "eps": eps}
    state = [[var.clone()], [grad], [m.clone()], [v.clone()], [], [step.float().reshape(())]]

    def fused():
        adamw(*state, fused=True, amsgrad=False, maximize=False, **settings)
        return state[0][0]

    return Peer([fused])


def _l1(grad_output, self, target, **_):
    scale = grad_output.item() / self.numel()
    by_autograd = _autograd(lambda x: functional.l1_loss(x, target), self, grad_output)
    return Peer([by_autograd, lambda: (self - target).sign_().mul_(scale)])


def _mse_out(self, target, **_):
    return Peer([lambda: functional.mse_loss(self, target, reduction="none").mean(0)])


def _multilabel(self, target, **_):
    # PyTorch has this loss on the CPU only in float32.
    labels = target.long()
    return Peer([lambda: aten.multilabel_margin_loss_forward(self.float(), labels, 1)])


_SPECIAL = {
    "circular_pad2d_backward": _circular,
    "circular_pad3d_backward": _circular,
    "pad_v3_grad": _pad_v3_grad,
    "cast": _cast,
    "cross_entropy_loss": _cross_entropy,
    "apply_adam_w_v2": _adam_w,
    "mse_loss": lambda self, target, **_: Peer([lambda: functional.mse_loss(self, target)]),
    "mse_loss_out": _mse_out,
    "l1_loss_backward": _l1,
    "multilabel_margin_loss": _multilabel,
}


def pytorch(name, arguments):
    """Return PyTorch's ways to do an operator's job."""
    given = {
        key: to_torch(value) if isinstance(value, np.ndarray) else value
        for key, value in arguments.items()
    }
    if "reduction" in given:
        given["reduction"] = REDUCTIONS.get(given["reduction"], given["reduction"])
    if name.startswith("nll"):
        given["target"] = given["target"].long()
        given["total_weight"] = given["total_weight"].reshape(())
        given["grad_output"] = given["grad_output"].reshape(())
    return _SPECIAL[name](**given) if name in _SPECIAL else _aten(name, *given.values())
