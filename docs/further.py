"""Three PDEs that had no part in the design of enf-plus, as [trajectory, time, space..., channel].

Usage: python further.py FOLDER
"""
import sys
import numpy as np
from scipy import fft

rng = np.random.default_rng(0)


def smooth(count, shape, modes):
    """Random fields of unit size with wavenumbers up to about modes."""
    k2 = sum(k**2 for k in np.meshgrid(*[fft.fftfreq(n, 1 / n) for n in shape], indexing="ij"))
    axes = tuple(range(1, len(shape) + 1))
    u = fft.ifftn(fft.fftn(rng.normal(size=(count, *shape)), axes=axes) * np.exp(-k2 / modes**2), axes=axes).real
    return (u / u.std(axes, keepdims=True)).astype("f4")


def laplacian(u, mode):
    """The second differences over all axes but the first, with walls ("edge") or without ("wrap")."""
    padded, inner = np.pad(u, [(0, 0)] + [(1, 1)] * (u.ndim - 1), mode), [slice(None)] + [slice(1, -1)] * (u.ndim - 1)
    total = -2 * (u.ndim - 1) * u
    for axis in range(1, u.ndim):
        for side in (slice(None, -2), slice(2, None)):
            total += padded[tuple(inner[:axis] + [side] + inner[axis + 1 :])]
    return total


def march(fields, rate, dt, steps, frames, warm_up=0):
    """Midpoint steps of a stack of fields."""
    kept = []
    for frame in range(warm_up + frames):
        if frame >= warm_up:
            kept.append(np.moveaxis(fields, 0, -1))
        for _ in range(steps):
            fields = fields + dt * rate(fields + dt / 2 * rate(fields))
    return np.stack(kept, 1).astype("f4")


def brusselator(count):
    def rate(f):
        u, v = f
        return np.stack([0.5 * laplacian(u, "edge") + 1 - 4 * u + u * u * v, laplacian(v, "edge") + 3 * u - u * u * v])

    return march(np.stack([1 + smooth(count, (40, 56), 4) / 5, 3 + smooth(count, (40, 56), 4) / 2]), rate, 0.025, 10, 20, warm_up=4)


def ginzburg_landau(count):
    def rate(f):
        a = f[0] + 1j * f[1]
        change = a + (1 + 0.5j) * laplacian(a, "wrap") - (1 - 1.3j) * abs(a) ** 2 * a
        return np.stack([change.real, change.imag])

    return march(np.stack([smooth(count, (48, 72), 6), smooth(count, (48, 72), 6)]) / 2, rate, 0.05, 10, 20, warm_up=10)


def allen_cahn(count):
    return march(smooth(count, (24, 24, 24), 5)[None] / 4, lambda f: (0.7 * laplacian(f[0], "wrap") + f[0] - f[0] ** 3)[None], 0.1, 5, 20)


if __name__ == "__main__":
    for problem in (brusselator, ginzburg_landau, allen_cahn):
        np.save(f"{sys.argv[1]}/{problem.__name__}.npy", problem(80))
