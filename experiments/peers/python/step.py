"""Repeats a training step that fieldcast exported, checks that it agrees, times it and prints JSON.

usage: step.py FILE.safetensors eager|compile|jit|scan SECONDS
"""

import importlib
import json
import statistics
import sys
import time

import numpy as np
from safetensors import safe_open

from models import MODELS

TOLERANCE = 1e-3  # relative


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
    times, start, cpu = [], time.perf_counter(), time.process_time()
    while len(times) < 5 or time.perf_counter() - start < seconds:
        began = time.perf_counter()
        step()
        times.append(time.perf_counter() - began)
    return {"wall_ms": 1e3 * statistics.median(times), "cpu_ms": 1e3 * (time.process_time() - cpu) / len(times)}


def main(path, peer, seconds):
    record, weights, batch, gradients = load(path)
    xp = importlib.import_module("on_torch" if peer in ("eager", "compile") else "on_jax")
    loss, schedule = MODELS[record["model"]]
    settings = record["settings"][record["model"]]
    if "latents" in batch:
        weights["latents"] = batch.pop("latents")
    rules = {name: schedule(settings, name, w.ndim) for name, w in weights.items()}
    rules = {name: rule._replace(rate=rule.rate * record["anneal"]) for name, rule in rules.items()}
    trainer = xp.Trainer(lambda w, x: loss(xp, settings, w, x), weights, batch, rules, peer)
    difference = compare(record, gradients, trainer)
    print(json.dumps({**measure(trainer.step, float(seconds)), "difference": difference, "version": xp.version}))


if __name__ == "__main__":
    main(*sys.argv[1:])
