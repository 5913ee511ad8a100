# navier-stokes with the lattice form of enf-plus.
extends: navier-stokes
models: [enf-plus]
data:
  train: 2048
score:
  observed: [1, 0.5, 0.05, 0.01]
enf-plus:
  modes: [16, 16]
  anchors: [32, 32]
  integrator: rk4
  substeps: 5
  ode_hidden: 8
  analogues: 6144
  ridge: 3e-6
  steps: 8000
  batch: 2
  rollout: 4
  rate: 0.01
  decay: 0
