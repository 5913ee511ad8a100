"""The losses of fieldcast's models, once for PyTorch and JAX.

Each takes the framework's functions xp, the model's settings c, its weights w and a batch x.
The continuous models are written for one scalar field on a torus, the grid ones for smoke in a box.
"""

from math import pi, sqrt

import numpy as np


def dense(xp, w, name, x):
    return xp.linear(x, w[name + "/weight"], w[name + "/bias"])


def error(prediction, target, mask):
    return (((prediction.reshape(target.shape) - target) * mask) ** 2).mean()


def advance(c, f, y, span):
    dt = span / c["substeps"]
    for _ in range(c["substeps"]):
        a = f(y)
        if c["integrator"] == "euler":
            y = y + dt * a
        elif c["integrator"] == "midpoint":
            y = y + dt * f(y + dt / 2 * a)
        else:
            b = f(y + dt / 2 * a)
            d = f(y + dt / 2 * b)
            y = y + dt / 6 * (a + 2 * (b + d) + f(y + dt * d))
    return y


def rollout(xp, c, f, start, spans):
    """Takes [batch, latent, width] to [batch, frame, latent, width]."""

    def step(state, inputs):
        state = advance(c, f, state, inputs[0])
        return state, state

    return xp.concatenate([start[None], xp.scan(step, start, [spans.T[1:, :, None, None]])]).swapaxes(0, 1)


def seen_from(xp, poses, points):
    """Takes [..., latent, axis] and [..., point, axis] to the invariants [..., latent, point, 4]."""
    angles = pi * (points[..., None, :, :] - poses[..., None, :])
    return xp.stack([xp.cos(angles), xp.sin(angles)], -1).reshape(*angles.shape[:-1], 4)


def features(xp, c, w, poses, points):
    """Returns the sine features [..., latent, point, hidden] and the window's logits [..., latent, point]."""
    seen = seen_from(xp, poses, points)
    h = xp.sin(xp.linear(seen, c["frequency"] * w["field/siren/weight"], w["field/siren/bias"]))
    return h, (seen[..., 0] + seen[..., 2]) * (2 / (pi * c["window"]) ** 2 if c["window"] else 0)


def attend(xp, scores, window, heads):
    """Takes scores [..., latent, row, point] to the attention of each head, and its products with the other rows."""
    attention = xp.softmax(scores[..., :heads, :] + window[..., None, :], -3)
    terms = scores.reshape(*scores.shape[:-2], -1, heads, scores.shape[-1])[..., 1:, :, :] * attention[..., None, :, :]
    return xp.concatenate([attention[..., None, :, :], terms], -3).reshape(scores.shape)


def egnn(xp, c, w, h, edges):
    h = dense(xp, w, "ode/embed", h)
    for i, edge in enumerate(edges):
        layer, width = f"ode/layer{i}/", h.shape[-1]
        ends = dense(xp, w, layer + "ends", h)
        messages = xp.silu(dense(xp, w, layer + "message", xp.silu(ends[:, :, None, :width] + ends[:, None, :, width:] + edge)))
        h = h + dense(xp, w, layer + "change", xp.silu(dense(xp, w, layer + "node", xp.concatenate([h, messages.mean(2)], -1))))
    return dense(xp, w, "ode/rates", h)


def enf(xp, c, w, x):
    def edges(poses):
        pairs = seen_from(xp, poses, poses)
        return [pairs @ w[f"ode/layer{i}/edge"] for i in range(c["ode_layers"])]

    def affine(name):
        return xp.concatenate([w[f"field/{name}/weight"], w[f"field/{name}/bias"]], 1)

    def rows(first, fold, rest, scale):
        """Applies folded maps to the appearances, giving [batch, frame, latent, row, hidden]."""
        maps = xp.concatenate([affine(first) @ fold] + ([affine(rest)] if c["terms"] else [])) * scale
        flat = maps.swapaxes(0, 1).reshape(maps.shape[1], -1)
        return xp.linear(appearances, flat[:-1], flat[-1]).reshape(*appearances.shape[:-1], len(maps), -1)

    start, points = x["start"] + x["paces"] * w["latents"], x["points"].mT
    if c["moving"]:
        states = rollout(xp, c, lambda z: egnn(xp, c, w, z[..., 2:], edges(z[..., :2])), start, x["spans"])
        poses, appearances, points = states[..., :2], states[..., 2:], points[:, None]
    else:  # the edges and the sine features then serve all frames
        poses = start[..., :2] if c["pose_pace"] else x["start"][:, :2]
        fixed = edges(poses)
        appearances = rollout(xp, c, lambda a: egnn(xp, c, w, a, fixed), start[..., 2:], x["spans"])

    keys, values = rows("key", w["field/query"].mT, "gate", 1 / sqrt(c["hidden"])), rows("value", w["field/mix"], "term", 1)
    h, window = features(xp, c, w, poses, points)
    scores = keys @ h.mT if c["moving"] else xp.einsum("bflrh,blph->bflrp", keys, h)
    shares = attend(xp, scores, window if c["moving"] else window[:, None], c["heads"])
    states = keys.shape[0] * keys.shape[1]
    mixed = shares.reshape(states, -1, shares.shape[-1]).mT @ values.reshape(states, -1, c["hidden"])
    field = xp.linear(xp.gelu(mixed + w["field/mix_bias"]), w["field/readout"].T, w["field/readout_bias"][0])
    return error(field, x["values"], x["mask"]) + c["pull"] * (w["latents"] ** 2).mean()


def mixer(xp, w, x, name, depth):
    latents = len(x["anchors"])
    waves = xp.sin(xp.linear(seen_from(xp, x["anchors"], x["anchors"]), 2 * w[name + "/pairs/weight"], w[name + "/pairs/bias"]))
    kernels = [dense(xp, w, f"{name}/layer{i}/kernel", waves) / sqrt(latents) + xp.eye(latents)[..., None] for i in range(depth)]
    bias = x["kinds"] @ w[name + "/kinds/weight"]

    def apply(states):
        h = states @ w[name + "/embed/weight"] + bias
        for i, kernel in enumerate(kernels):
            layer, mixed = f"{name}/layer{i}/", (kernel * h[:, None]).sum(2)
            gated = xp.sin(dense(xp, w, layer + "gate", mixed)) * xp.sin(dense(xp, w, layer + "value", mixed))
            h = mixed + dense(xp, w, layer + "change", gated)
        return dense(xp, w, name + "/out", h)

    return apply


def enf_plus(xp, c, w, x):
    def basis(points):
        h, window = features(xp, c, w, x["anchors"], points[0].T)
        scores = (h @ (w["field/keys"].T * (2 / sqrt(c["width"])))).mT
        return attend(xp, scores, window, 1).reshape(-1, points.shape[-1])

    def fit(values):
        """Refining a detached solution once gives the exact gradient, with none through the factor."""
        aim = values @ seen.T
        z = xp.detach(xp.solve(factor, aim))
        return (z + xp.solve(factor, aim - (z @ seen) @ seen.T - penalty * z)).reshape(x["noise"].shape)

    known, penalty, batch = x["known"][0], x["penalty"][0], len(x["noise"])
    seen, values = basis(x["seen/points"]) * known, x["seen/values"].reshape(batch, -1) * known
    factor = xp.cholesky(xp.detach(seen) @ xp.detach(seen).T + penalty * xp.eye(len(seen)))
    states = fit(values)
    if c["prior_layers"]:
        guess = states + mixer(xp, w, x, "prior", c["prior_layers"])(states)
        states = guess + fit(values - guess.reshape(batch, -1) @ seen)
    states = rollout(xp, c, mixer(xp, w, x, "ode", c["ode_layers"]), states + x["noise"], x["spans"])
    return error(states.reshape(-1, len(seen)) @ basis(x["points"]), x["values"], x["mask"])


def dino(xp, c, w, x):
    # The decoder is affine in the code, so its layers are walked once for each point.
    codes, pull, affine = w["latents"], w["decoder/readout"], 0
    for i in range(c["depth"], -1, -1):
        phases = x["points"][0].T @ (c["frequency"] * w[f"decoder/filter{i}/waves"])
        pull = pull * xp.concatenate([xp.sin(phases), xp.cos(phases)], -1)
        affine = affine + w[f"decoder/filter{i}/shift"] @ pull.T
        pull = pull @ w[f"decoder/filter{i}/mix"] if i else pull
    field = xp.linear(codes, affine[:-1], affine[-1] + w["decoder/bias"][0])

    sharpness = [xp.softplus(w[f"ode/layer{i}/beta"]) for i in range(c["ode_layers"])]

    def rate(h):
        for i, k in enumerate(sharpness):
            h = dense(xp, w, f"ode/layer{i}", h)
            h = h * xp.sigmoid(k * h) / 1.1
        return dense(xp, w, "ode/rates", h)

    def step(state, inputs):
        stored, span, restart = inputs
        state = advance(c, rate, state, span)
        return state + (stored - state) * restart, (stored - state) * span

    stored = xp.detach(codes).swapaxes(0, 1)
    misses = xp.scan(step, stored[0], [stored[1:], x["spans"].T[1:, :, None], x["restarts"].T[1:, :, None]])
    return error(field, x["values"], x["mask"]) + c["pull"] * (codes**2).mean() + (misses**2).mean()


def products(square):
    """Returns the geometric product as [left, right, result], over the blades 1, e2, e1 and e12."""
    table = np.zeros((4, 4, 4), np.float32)
    for a, b in np.ndindex(4, 4):
        table[a, b, a ^ b] = (-1) ** (a & b >> 1) * square ** (a & b).bit_count()
    return table


PLANE, QUATERNIONS = products(1), products(-1)
PACKING = np.eye(4, dtype=np.float32)[[0, 2, 1]]  # smoke and velocity into blades


def real_kernel(xp, table, weight):
    """Takes [x, y, blade, in, out] to [x, y, blade × in, blade × out]."""
    kernel = xp.einsum("abr,xybio->xyairo", table, weight)
    return kernel.reshape(*weight.shape[:2], table.shape[0] * weight.shape[3], -1)


def pointwise(xp, w, table, name, h):
    return xp.linear(h, real_kernel(xp, table, w[name + "/weight"])[0, 0], w[name + "/bias"].reshape(-1))


def lift(xp, w, x, table):
    return pointwise(xp, w, table, "lift", (x["history"] @ xp.constant(PACKING)).mT.reshape(*x["history"].shape[:3], -1))


def head(xp, w, x, table, h):
    change = pointwise(xp, w, table, "head", h)[:, : x["change"].shape[1], : x["change"].shape[2]] @ xp.constant(PACKING).T
    return error(change, x["change"], x["mask"])


def cresnet(xp, c, w, x):
    table = xp.constant(PLANE)

    def conv(name, low, high, dilation):
        """In Cl(2,0) a kernel is [[A, B], [B, A]], so a sum and a difference halve the multiplications."""
        kernel, bias = real_kernel(xp, table[:2], w[name + "/weight"]) / 2, w[name + "/bias"].reshape(2, -1) / 2
        a, b = kernel[..., : bias.shape[1]], kernel[..., bias.shape[1] :]
        low, high = xp.gelu(low), xp.gelu(high)
        even, odd = xp.conv(low + high, a + b, bias[0] + bias[1], dilation), xp.conv(low - high, a - b, bias[0] - bias[1], dilation)
        return even + odd, even - odd

    h = lift(xp, w, x, table)
    low, high = h[..., : h.shape[-1] // 2], h[..., h.shape[-1] // 2 :]
    for i, dilation in enumerate(c["dilations"]):
        change = conv(f"block{i}/second", *conv(f"block{i}/first", low, high, dilation), dilation)
        low, high = low + change[0], high + change[1]
    return head(xp, w, x, table, xp.concatenate([low, high], -1))


# cos θ - e12·sin θ as [cosine or sine of x, of y, blade of the field, blade of the mode]
TURNS = np.array([[np.eye(4), -QUATERNIONS[3]], [-QUATERNIONS[3], -np.eye(4)]], np.float32)


def waves(cells, modes):
    """Returns the rows of a truncated Fourier transform, as [frequency × cosine or sine, cell]."""
    angles = 2 * pi / cells * np.outer(np.concatenate([np.arange(modes), np.arange(-modes, 0)]), np.arange(cells))
    return np.stack([np.cos(angles), np.sin(angles)], 1).reshape(-1, cells).astype(np.float32)


def cfno(xp, c, w, x):
    table, turns, kept = xp.constant(QUATERNIONS), xp.constant(TURNS), 2 * c["modes"]
    h = lift(xp, w, x, table)
    h = xp.pad_grid(h, [int(c["padding"] * cells + 0.5) for cells in h.shape[1:3]])
    batch, nx, ny, _ = h.shape
    along_x, along_y = (xp.constant(waves(cells, c["modes"])) for cells in (nx, ny))
    spread = xp.einsum("uvam,mbr->uvarb", turns, table)

    def fourier(weight, h):
        z = along_y @ (along_x @ h.reshape(batch, nx, -1)).reshape(-1, ny, h.shape[-1])
        z = xp.einsum("nkulvai,uvarb->klnrbi", z.reshape(batch, kept, 2, kept, 2, 4, -1), spread)
        z = z.reshape(kept**2, 4 * batch, -1) @ weight.reshape(kept**2, -1, weight.shape[-1])
        z = xp.einsum("klnro,uvar->nkulvao", z.reshape(kept, kept, batch, 4, -1), turns / (nx * ny))
        z = along_y.T @ z.reshape(batch * 2 * kept, 2 * kept, -1)
        return (along_x.T @ z.reshape(batch, 2 * kept, -1)).reshape(batch, nx, ny, -1)

    for i in range(c["blocks"]):
        inner = fourier(w[f"block{i}/fourier/weight"], h) + pointwise(xp, w, table, f"block{i}/first", h)
        h = h + pointwise(xp, w, table, f"block{i}/second", xp.gelu(inner))
    return head(xp, w, x, table, h)


LOSSES = {"enf": enf, "enf-plus": enf_plus, "dino": dino, "cresnet": cresnet, "cfno": cfno}
