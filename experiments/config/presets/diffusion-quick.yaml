# diffusion with little data and short training.
extends: diffusion
data:
  train: 256
  validation: 32
  test: 32
score:
  trajectories: 32
