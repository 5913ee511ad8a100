"""Climatology and DMD of a given form in NumPy alone. Run here, it writes reference.json.

A record y is [frame, point], with even times t. Each function returns forecast(seen, start, leads) -> [lead, point].
"""
import json

import numpy as np


def climatology(t, y, degree, cycles):
    def basis(times):
        x = 2 * (times - t[0]) / (t[-1] - t[0]) - 1
        columns = [np.ones_like(x), x, np.where(x > 1, 2 * x - 1, x * x)][: degree + 1]
        for period, harmonics in cycles:
            columns += [f(2 * np.pi * h * times / period) for h in range(1, int(harmonics) + 1) for f in (np.sin, np.cos)]
        return np.stack(columns, 1)

    weights = np.linalg.lstsq(basis(t), y, rcond=1e-6)[0]
    left = y - basis(t) @ weights

    def forecast(seen, start, leads):
        slopes = np.array([(left[:-k] * left[k:]).sum() / (left[:-k] ** 2).sum() for k in range(1, leads + 1)])
        damping = slopes.clip(0, 1) * np.cumprod(slopes > 0)
        usual = basis(start + (t[1] - t[0]) * np.arange(leads + 1)) @ weights
        return usual[1:] + damping[:, None] * (seen[-1] - usual[0])

    return forecast


def dmd(y, rank, delays, ridge):
    mean, spread = y.mean(0), y.std()
    modes = np.linalg.svd(y - mean, full_matrices=False)[2][:rank]
    a = (y - mean) / spread @ modes.T
    z = np.hstack([a[delays - 1 - d : len(a) - 1 - d] for d in range(delays)] + [np.ones((len(a) - delays, 1))])
    penalty = np.sqrt(ridge * (z * z).sum(0).max()) * np.eye(z.shape[1])
    fit = np.linalg.lstsq(np.vstack([z, penalty]), np.vstack([a[delays:], np.zeros((len(penalty), rank))]), rcond=None)[0].T
    values, vectors = np.linalg.eig(np.vstack([fit[:, :-1], np.eye(rank * (delays - 1), rank * delays)]))
    operator = (vectors * (values / np.maximum(abs(values), 1)) @ np.linalg.inv(vectors)).real
    drift = np.pad(fit[:, -1], (0, rank * (delays - 1)))

    def forecast(seen, start, leads):
        state, path = ((seen[::-1][:delays] - mean) / spread @ modes.T).ravel(), []
        for _ in range(leads):
            state = operator @ state + drift
            path.append(state[:rank])
        return mean + spread * np.array(path) @ modes

    return forecast


if __name__ == "__main__":
    random, hours, x = np.random.default_rng(1), np.arange(168.0)[:, None], np.arange(5)
    weather = np.zeros((168, 5))
    for k in range(1, 168):
        weather[k] = 0.7 * weather[k - 1] + 0.2 * random.normal(size=5)
    y = (280 + 0.01 * hours * x + (2 + x) * np.sin(2 * np.pi * hours / 24) + weather).round(2)
    t = 1.5e9 + 3600 * hours[:, 0]
    forecasts = {"climatology": climatology(t, y, 1, [(86400, 1)]), "dmd": dmd(y, 3, 2, 1e-13)}
    found = {name: f(y[-2:], t[-1], 8).round(5).ravel().tolist() for name, f in forecasts.items()}
    with open("reference.json", "w") as file:
        print(json.dumps({"values": y.ravel().tolist(), "forecasts": found}, separators=(",", ":")), file=file)
