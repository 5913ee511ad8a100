# PDEBench's reaction-diffusion benchmark: patterns that grow from noise between walls.
extends: burgers-1d # for what all benchmarks share
data:
  name: reaction-diffusion
  train: 100
  validation: 8
  test: 100
  supervised: 101
train:
  budget: 30m
score:
  protocol: relative-l2
