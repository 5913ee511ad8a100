"""The array functions of models.py, and a training step, in PyTorch."""

import torch
import torch.nn.functional as F
from torch import concatenate, cos, einsum, eye, sigmoid, sin, softmax, stack
from torch.linalg import cholesky
from torch.nn.functional import gelu, silu, softplus

version = torch.__version__
constant, detach = torch.from_numpy, torch.Tensor.detach


def linear(x, weight, bias):
    return F.linear(x, weight.T, bias)


def pad_grid(x, cells):
    return F.pad(x, (0, 0, 0, cells[1], 0, cells[0]))


def solve(factor, rows):
    return torch.cholesky_solve(rows.T, factor).T


def conv(x, kernel, bias, dilation):
    """Takes [batch, x, y, in] and [x, y, in, out], which oneDNN reads in place as channels-last."""
    kernel = kernel.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
    return F.conv2d(x.permute(0, 3, 1, 2), kernel, bias, padding=dilation, dilation=dilation).permute(0, 2, 3, 1)


def scan(step, state, inputs):
    outputs = []
    for row in zip(*inputs):
        state, output = step(state, row)
        outputs.append(output)
    return stack(outputs)


def compiled(loss):
    from torch._inductor.cpu_vec_isa import pick_vec_isa

    if not pick_vec_isa():
        raise SystemExit("torch.compile would write scalar code here; mend its C++ toolchain, or leave it out with --peers")
    return torch.compile(loss, fullgraph=True, options={"size_asserts": False})


class Trainer:
    def __init__(self, loss, weights, batch, rules, peer):
        torch.set_flush_denormal(True)
        self.loss = compiled(loss) if peer == "compile" else loss
        self.weights = {name: torch.tensor(w, requires_grad=True) for name, w in weights.items()}
        self.batch = {name: torch.tensor(x) for name, x in batch.items()}
        groups = [
            {"params": [w for name, w in self.weights.items() if rules[name] == r], "lr": r.rate, "betas": (0.9, r.beta2), "weight_decay": r.decay}
            for r in set(rules.values())
        ]
        self.optimiser = torch.optim.AdamW(groups, eps=1e-12, fused=True)
        self.clip = max(r.clip for r in rules.values())
        self.clipped = [w for name, w in self.weights.items() if rules[name].clip]

    def backward(self):
        self.optimiser.zero_grad()
        loss = self.loss(self.weights, self.batch)
        loss.backward()
        return loss.item()

    def gradients(self):
        self.backward()
        return {name: w.grad.numpy() for name, w in self.weights.items()}

    def step(self):
        loss = self.backward()
        if self.clip:
            torch.nn.utils.clip_grad_norm_(self.clipped, self.clip, foreach=True)
        self.optimiser.step()
        return loss
