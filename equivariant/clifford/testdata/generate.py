"""Writes this folder's fixtures from a NumPy version of the layers that shares no code with the Go one.

    python generate.py [REFERENCE]

REFERENCE is a folder of cases from Microsoft's cliffordlayers, in the same format. If it is given, this
version must first match all of their outputs. Fields are [sample, channel, grid..., blade], weights
[blade, out, in, ...], and blades are sorted by grade and then by name. dT is the gradient of sum(y * dy).
"""
import itertools
import json
import pathlib
import re
import struct
import sys

import numpy as np


def cayley(g):
    """Returns T with (x * w)[k] = sum x[i] w[j] T[i, j, k], for generators whose squares are g."""
    blades = [b for grade in range(len(g) + 1) for b in itertools.combinations(range(len(g)), grade)]
    table = np.zeros((len(blades),) * 3)
    for (i, a), (j, b) in itertools.product(enumerate(blades), repeat=2):
        swaps = sum(m > n for m in a for n in b)
        table[i, j, blades.index(tuple(sorted({*a} ^ {*b})))] = (-1) ** swaps * np.prod([g[n] for n in {*a} & {*b}])
    return table


def linear(t, m):
    return np.einsum("sci,joc,ijk->sok", t["x"], t["weight"], cayley(m["g"])) + t["bias"].T


def correlate(t, m, maps):
    """maps[out, in, taps..., i, k] takes blade i of the input to blade k of the output."""
    mode = "wrap" if m["padding_mode"] == "circular" else "constant"
    x = np.pad(t["x"], [(0, 0), (0, 0), *[(p, p) for p in m["padding"]], (0, 0)], mode)
    y = 0
    for tap in np.ndindex(*m["kernel_size"]):
        axes = zip(tap, m["kernel_size"], m["dilation"], m["stride"], x.shape[2:])
        window = [slice(i * d, n - (size - 1 - i) * d, s) for i, size, d, s, n in axes]
        y = y + np.einsum("sc...i,ocik->s...ok", x[:, :, *window], maps[:, :, *tap])
    return np.moveaxis(y + (t["bias"].T if "bias" in t else 0), -2, 1)


def conv(t, m):
    return correlate(t, m, np.einsum("j...,ijk->...ik", t["weight"], cayley(m["g"])))


def rotconv(t, m):
    w = t["weight"]
    a, b, c, d = w / np.sqrt((w * w).sum(0) + m["eps"])
    maps = np.zeros((4, 4, *a.shape))  # [k, i, ...]
    maps[0] = w[0], -w[1], -w[2], -w[3]
    maps[1:, 1:] = t["scale"] * np.array([
        [1 - 2 * (c * c + d * d), 2 * (b * c - a * d), 2 * (b * d + a * c)],
        [2 * (b * c + a * d), 1 - 2 * (b * b + d * d), 2 * (c * d - a * b)],
        [2 * (b * d - a * c), 2 * (c * d + a * b), 1 - 2 * (b * b + c * c)]])
    return correlate(t, m, np.moveaxis(maps, (0, 1), (-1, -2)))


def spectral(t, m):
    # Each dual pair of blades is one complex field: (real blade, imaginary blade, its sign).
    pairs = [(0, 3, 1), (1, 2, 1)] if len(m["g"]) == 2 else [(0, 7, 1), (1, 6, 1), (2, 5, -1), (3, 4, 1)]

    def transform(fft, x):
        y = np.empty_like(x)
        for real, imag, sign in pairs:
            z = fft(x[..., real] + 1j * sign * x[..., imag], axes=range(2, x.ndim - 1))
            y[..., real], y[..., imag] = z.real, sign * z.imag
        return y

    x, kept = transform(np.fft.fftn, t["x"]), np.ix_(*[np.r_[:n, -n:0] for n in m["modes"]])
    y = np.zeros((len(x), t["weight"].shape[1], *x.shape[2:]))
    y[:, :, *kept] = np.einsum("sc...i,joc...,ijk->so...k", x[:, :, *kept], t["weight"], cayley(m["g"]))
    return transform(np.fft.ifftn, y)


def fno(t, m):
    x, (rows, cols) = np.fft.rfft2(t["x"]), m["modes"]
    y, kept = np.zeros((len(x), len(t["weight"]), *x.shape[2:]), complex), np.r_[:rows, -rows:0]
    y[:, :, kept, :cols] = np.einsum("scuv,ocuv->souv", x[:, :, kept, :cols], t["weight"] @ [1, 1j])
    return np.fft.irfft2(y, t["x"].shape[2:])


def whiten(pools, t, m):
    """pools is [sample, group, member, blade]."""
    v = pools - pools.mean(2, keepdims=True)
    covariance = v.swapaxes(2, 3) @ v / v.shape[2]
    lower = np.linalg.cholesky(covariance + m["eps"] * covariance.max((2, 3), keepdims=True) * np.eye(v.shape[3]))
    return np.einsum("rag,sgan->sgnr", t["weight"], np.linalg.solve(lower, v.swapaxes(2, 3))) + t["bias"][:, None]


def groupnorm(t, m):
    x = t["x"]
    return whiten(x.reshape(len(x), len(t["bias"]), -1, x.shape[-1]), t, m).reshape(x.shape)


def batchnorm(t, m):
    x = t["x"].swapaxes(0, 1)
    return whiten(x.reshape(1, len(x), -1, x.shape[-1]), t, m).reshape(x.shape).swapaxes(0, 1)


def apply(t, m):
    return globals()[m["layer"]](t, m)


def check(path):
    content = path.read_bytes()
    start = 8 + struct.unpack("<Q", content[:8])[0]
    header = json.loads(content[8:start])
    m = {k: json.loads(v) if re.fullmatch(r"\[.*\]|[-.e\d]+", v) else v for k, v in header.pop("__metadata__").items()}
    t = {k: np.frombuffer(content[start:][slice(*v["data_offsets"])], "<f4").reshape(v["shape"]).astype(float) for k, v in header.items()}
    error = abs(apply(t, m) - t["y"]).max() / abs(t["y"]).max()
    print(f"{path.stem}: {error:.1e}")
    assert error < 1e-6


def write(name, shapes, **m):
    random = np.random.default_rng(list(name.encode()))
    t = {k: random.normal(size=shape).astype("f4").astype(float) for k, shape in shapes.items()}
    t["y"] = apply(t, m)
    t["dy"] = random.normal(size=t["y"].shape).astype("f4")
    for k in shapes:
        t["d" + k] = np.zeros(shapes[k])
        for i in np.ndindex(shapes[k]):
            step = np.zeros(shapes[k])
            step[i] = 1e-6
            t["d" + k][i] = (t["dy"] * (apply(t | {k: t[k] + step}, m) - apply(t | {k: t[k] - step}, m))).sum() / 2e-6
    header, data = {"__metadata__": {k: v if isinstance(v, str) else json.dumps(v) for k, v in m.items()}}, b""
    for k, v in t.items():
        header[k] = {"dtype": "F32", "shape": v.shape, "data_offsets": [len(data), len(data) + 4 * v.size]}
        data += v.astype("<f4").tobytes()
    text = json.dumps(header).encode()
    pathlib.Path(__file__).with_name(name + ".safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)


for folder in sys.argv[1:]:
    for case in sorted(pathlib.Path(folder).glob("*.safetensors")):
        check(case)

window = dict(kernel_size=[3, 2], stride=[1, 2], dilation=[2, 1], padding=[2, 1])
write("linear_cl21", dict(x=(2, 3, 8), weight=(8, 2, 3), bias=(8, 2)), layer="linear", g=[1, 1, -1])
write("conv_cl20", dict(x=(1, 2, 3, 5, 4), weight=(4, 2, 2, 3, 2), bias=(4, 2)), layer="conv", g=[1, 1], padding_mode="zeros", **window)
write("rotconv", dict(x=(1, 2, 3, 5, 4), weight=(4, 1, 2, 3, 2), scale=(1, 2, 3, 2), bias=(4, 1)),
      layer="rotconv", g=[-1, -1], eps=0.1, padding_mode="circular", **window)
write("spectral_cl20", dict(x=(1, 1, 3, 5, 4), weight=(4, 2, 1, 2, 4)), layer="spectral", g=[1, 1], modes=[1, 2])
write("spectral_cl02", dict(x=(1, 2, 4, 3, 4), weight=(4, 1, 2, 4, 2)), layer="spectral", g=[-1, -1], modes=[2, 1])
write("spectral_cl30", dict(x=(1, 1, 3, 4, 3, 8), weight=(8, 1, 1, 2, 2, 2)), layer="spectral", g=[1, 1, 1], modes=[1, 1, 1])
write("fno", dict(x=(1, 2, 5, 4), weight=(2, 2, 4, 3, 2)), layer="fno", modes=[2, 3])
write("groupnorm", dict(x=(2, 4, 2, 3, 4), weight=(4, 4, 2), bias=(2, 4)), layer="groupnorm", g=[1, 1], group_size=2, eps=0.01)
write("batchnorm", dict(x=(2, 2, 2, 3, 4), weight=(4, 4, 2), bias=(2, 4)), layer="batchnorm", g=[1, 1], eps=0.01)
