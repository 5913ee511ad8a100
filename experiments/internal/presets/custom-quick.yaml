# custom with short training.
extends: custom
train:
  budget: 30s
score:
  trajectories: 32
