# The FNO paper's Navier-Stokes benchmark, at a viscosity of 1e-5.
extends: burgers-1d # for what all benchmarks share
data:
  name: turbulence
  train: 1000
  validation: 16
  test: 200
  supervised: 20
score:
  protocol: relative-l2
  trajectories: 96 # solving them takes most of the time of evaluate; 0 scores all 200
