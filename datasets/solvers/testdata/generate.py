"""Writes the small trajectories that fixtures_test.go reproduces, as [frame, x, (y,) channel].

Each equation is written out from its definition in docs/datasets.md, in float64, and shares no
code with the Go solvers. Run it in this folder, with NumPy and SciPy.
"""

import numpy as np
from scipy.integrate import solve_ivp

FRAMES = 3
random = np.random.default_rng(0)


class Torus:
    """Full complex spectra of fields [channel, x, (y)], cut to a band of wavenumbers."""

    def __init__(self, grid, length, cutoff):
        self.axes = tuple(range(-len(grid), 0))
        self.x = np.array(np.meshgrid(*[np.arange(n) * length / n for n in grid], indexing="ij"))
        k = np.array(np.meshgrid(*[np.fft.fftfreq(n, 1 / n).round() for n in grid], indexing="ij"))
        self.band = np.all([abs(k[i]) <= c for i, c in enumerate(cutoff)], axis=0)
        self.d = 2j * np.pi / length * k  # [axis]: the derivative
        self.laplacian = (self.d**2).sum(0)
        self.envelope = 1 / (1 + (k**2).sum(0) / 9)

    def modes(self, u):
        return np.fft.fftn(u, axes=self.axes) * self.band

    def values(self, u):
        return np.fft.ifftn(u, axes=self.axes).real

    def noise(self, channels, peak):
        u = self.modes(random.normal(size=(channels, *self.band.shape))) * self.envelope
        return u * peak / abs(self.values(u)).max()

    def advection(self, w, sign):
        """u·∇w, for ∇²ψ = sign·w and u = (ψ_y, -ψ_x)."""
        psi = sign * w / np.where(self.laplacian == 0, np.inf, self.laplacian)
        dx, dy = self.d
        return self.modes(self.values(dy * psi) * self.values(dx * w) - self.values(dx * psi) * self.values(dy * w))


def save(name, frames):
    np.save(name + ".npy", np.ascontiguousarray(np.moveaxis(np.array(frames), 1, -1), dtype=np.float32))


def integrate(rate, start, frame_time):
    times = frame_time * np.arange(FRAMES)
    flat = lambda _, u: rate(u.reshape(start.shape)).ravel()
    solution = solve_ivp(flat, (0, times[-1]), start.ravel(), "DOP853", times, rtol=1e-10, atol=1e-10)
    return solution.y.T.reshape(FRAMES, *start.shape)


def etdrk2(linear, nonlinear, u, dt, steps):
    z = dt * linear[..., None] + np.exp(2j * np.pi * (np.arange(32) + 0.5) / 32)  # a circle around each mode
    first = dt * ((np.exp(z) - 1) / z).mean(-1).real
    second = dt * ((np.exp(z) - 1 - z) / z**2).mean(-1).real
    frames = [u]
    for _ in range(FRAMES - 1):
        for _ in range(steps):
            a = np.exp(dt * linear) * u + first * nonlinear(u)
            u = a + second * (nonlinear(a) - nonlinear(u))
        frames.append(u)
    return np.array(frames)


def apebench(name, grid, cutoff):
    dims = len(grid)
    t = Torus(grid, 160, [cutoff] * dims)
    derivative = lambda n: (t.d**n).sum(0)

    def convection(u):
        u = t.values(u)
        return sum(t.d[j] * t.modes(u * u[j]) for j in range(dims))

    def gradient_norm(u):
        square = (t.values(t.d * u) ** 2).sum(0, keepdims=True)
        return t.modes(square - square.mean())

    channels, linear, nonlinear = {
        "burgers": (dims, 0.75 * derivative(2) / dims, lambda u: -0.75 * convection(u) / dims),
        "kdv": (1, -3.5 * derivative(3) - 1.125 * derivative(4), lambda u: -convection(u)),
        "ks": (1, (-0.6 * derivative(2) - 1.875 * derivative(4)) / dims, lambda u: -3 * gradient_norm(u) / dims),
    }[name]
    save(f"{name}-{dims}d", t.values(etdrk2(linear, nonlinear, t.noise(channels, 1), 1, 1)))


for name in ("burgers", "kdv", "ks"):
    apebench(name, [160], 52)
for name in ("burgers", "ks"):
    apebench(name, [25, 28], 8)

t = Torus([25, 28], 2 * np.pi, [8, 8])
force = t.modes(-4 * np.cos(4 * t.x[1]))
save("kolmogorov", t.values(etdrk2(0.01 * t.laplacian - 0.1, lambda w: force - t.advection(w, 1), t.noise(1, 10), 0.005, 20)))

for name, cutoff, viscosity, forcing in [
    ("navier-stokes", [8, 9], 1e-3, lambda x, y: 0.3 * (np.cos(4 * np.pi * x) + np.cos(4 * np.pi * y))),
    ("turbulence", [8, 8], 1e-5, lambda x, y: 0.1 * (np.sin(2 * np.pi * (x + y)) + np.cos(2 * np.pi * (x + y)))),
]:
    t = Torus([25, 28], 1, cutoff)
    rate = lambda w: viscosity * t.laplacian * w + t.modes(forcing(*t.x)) - t.advection(w, -1)
    save(name, t.values(integrate(rate, t.noise(1, 1), 1)))


def reaction(state):
    def laplacian(c):
        p, (nx, ny) = np.pad(c, 1, "edge"), c.shape
        return np.diff(p[:, 1:-1], 2, 0) * (nx / 2) ** 2 + np.diff(p[1:-1], 2, 1) * (ny / 2) ** 2

    u, v = state
    return np.array([u - u**3 - 0.005 - v + 0.001 * laplacian(u), u - v + 0.005 * laplacian(v)])


save("reaction-diffusion", integrate(reaction, random.normal(size=(2, 25, 28)), 0.05))
