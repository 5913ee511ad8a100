"""The array functions of models.py, and a training step, in JAX."""

import jax
import jax.numpy as jnp
from jax import lax
from jax.nn import sigmoid, silu, softmax, softplus
from jax.numpy import concatenate, cos, einsum, eye, sin, stack

version = jax.__version__
constant, detach = jnp.asarray, lax.stop_gradient
unroll = True


def linear(x, weight, bias):
    return (x.reshape(-1, x.shape[-1]) @ weight + bias).reshape(*x.shape[:-1], -1)


def gelu(x):
    return x * (1 + lax.erf(x * 0.5**0.5)) / 2


def pad_grid(x, cells):
    return jnp.pad(x, [(0, 0), (0, cells[0]), (0, cells[1]), (0, 0)])


def cholesky(matrix):
    return lax.linalg.cholesky(matrix, symmetrize_input=False)


def solve(factor, rows):
    return jax.scipy.linalg.cho_solve((factor, True), rows.T).T


def conv(x, kernel, bias, dilation):
    return lax.conv_general_dilated(x, kernel, (1, 1), "SAME", rhs_dilation=(dilation,) * 2, dimension_numbers=("NHWC", "HWIO", "NHWC")) + bias


def scan(step, state, inputs):
    return lax.scan(step, state, inputs, unroll=unroll)[1]


class Trainer:
    def __init__(self, loss, weights, batch, rules, peer):
        global unroll
        unroll = peer != "scan"
        self.loss, self.rules, self.count = loss, rules, 0
        self.batch = jax.device_put(batch)
        self.state = [jax.tree.map(make, weights) for make in (jnp.array, jnp.zeros_like, jnp.zeros_like)]
        self.update = jax.jit(self.adamw, donate_argnums=0)

    def adamw(self, state, batch, count):
        weights, first, second = state
        loss, grads = jax.value_and_grad(self.loss)(weights, batch)
        norm = jnp.sqrt(sum(jnp.vdot(g, g) for name, g in grads.items() if self.rules[name].clip))
        for name, r in self.rules.items():
            g = grads[name] * jnp.minimum(1, r.clip / norm) if r.clip else grads[name]
            first[name] += 0.1 * (g - first[name])
            second[name] += (1 - r.beta2) * (g * g - second[name])
            warmth = jnp.sqrt(1 - r.beta2**count)
            move = first[name] * (warmth / (1 - 0.9**count)) / (jnp.sqrt(second[name]) + 1e-12 * warmth)
            weights[name] -= r.rate * (move + r.decay * weights[name])
        return state, loss

    def gradients(self):
        return jax.jit(jax.grad(self.loss))(self.state[0], self.batch)

    def step(self):
        self.count += 1
        self.state, loss = jax.block_until_ready(self.update(self.state, self.batch, float(self.count)))
        return float(loss)
