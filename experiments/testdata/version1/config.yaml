# The resolved config of a fieldcast run.
models: [toy]
seed: 0
workers: 0
data:
  name: diffusion
  grid: [8, 8]
  frames: 4
  frame_time: 0.5
  warm_up: 2.5
  diffusivity: 0.011111111111111112
  viscosity: 0
  forcing: 0
  buoyancy: 0
  gravity: 0
  coriolis: 0
  permittivity: 0
  train: 4
  validation: 128
  test: 2
  seed: 0
  test_seed: 0
  supervised: 2
  history: 1
  initial: ""
train:
  checkpoint_every: 30s
score:
  protocol: horizon
  splits: [test]
  trajectories: 0
  observed: [1, 0.5]
  seed: 0
  equivariance: 4
  refine: 1
  subframes: 1
  rollout: 0
