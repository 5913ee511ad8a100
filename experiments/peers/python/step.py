"""Repeats a training step that fieldcast exported, checks that it agrees, times it and prints JSON.

usage: step.py FILE.safetensors eager|compile|jit|scan SECONDS
"""

import importlib
import json
import sys
import time
from collections import namedtuple

import numpy as np
from safetensors import safe_open

from models import LOSSES

TOLERANCE = 1e-3  # relative

# How AdamW treats one weight. Those with a clip share one limit on their gradient's length.
Rule = namedtuple("Rule", "rate beta2 decay clip")


def rule(c, anneal, name, dims):
    c = {"beta2": 0.99, "clip": 1, "anneal": True, **c}  # the grid models have no keys for these
    share = anneal if c["anneal"] else 1
    if name == "latents":
        return Rule(share * (c.get("latent_rate") or c["code_rate"]), c["beta2"], 0, 0)
    rate = c["decoder_rate" if name.startswith("decoder/") else "rate"]
    return Rule(share * rate, c["beta2"], c["decay"] * (dims > 1), c["clip"])


def load(path):
    with safe_open(path, "numpy") as file:
        arrays = {"weights": {}, "batch": {}, "gradients": {}}
        for key in file.keys():
            part, name = key.split("/", 1)
            arrays[part][name] = file.get_tensor(key)
        return json.loads(file.metadata()["record"]), *arrays.values()


def compare(record, gradients, trainer):
    """Returns the largest relative difference from fieldcast, and exits if it is too large."""
    found = trainer.gradients()
    ours, theirs = (np.concatenate([np.ravel(g[name]) for name in gradients]).astype(float) for g in (gradients, found))
    differences = {"gradient": np.linalg.norm(theirs - ours) / np.linalg.norm(ours)}
    for name, loss in zip(["loss", "loss after the update"], record["losses"]):
        differences[name] = abs(trainer.step() / loss - 1)
    for name, difference in differences.items():
        if not difference < TOLERANCE:
            sys.exit(f"{record['model']}: the {name} differs from fieldcast's by {difference:.1e}; bring models.py in line")
    return max(differences.values())


def measure(step, seconds):
    for _ in range(3):
        step()
    times, start = [], time.perf_counter()
    while len(times) < 5 or time.perf_counter() - start < seconds:
        wall, cpu = time.perf_counter(), time.process_time()
        step()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return dict(zip(["wall_ms", "cpu_ms"], 1e3 * np.median(times, 0)))


def main(path, peer, seconds):
    record, weights, batch, gradients = load(path)
    xp = importlib.import_module("on_torch" if peer in ("eager", "compile") else "on_jax")
    loss, settings = LOSSES[record["model"]], record["settings"]
    if "latents" in batch:
        weights["latents"] = batch.pop("latents")
    rules = {name: rule(settings, record["anneal"], name, w.ndim) for name, w in weights.items()}
    trainer = xp.Trainer(lambda w, x: loss(xp, settings, w, x), weights, batch, rules, peer)
    difference = compare(record, gradients, trainer)
    print(json.dumps({**measure(trainer.step, float(seconds)), "difference": difference, "version": xp.version}))


if __name__ == "__main__":
    main(*sys.argv[1:])
