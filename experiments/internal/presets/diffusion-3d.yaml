# A pulse spreads in a cube: trained on one half space, tested on the other.
data:
  name: diffusion-3d
  train: 256
  validation: 16
  test: 32
  supervised: 10
score:
  trajectories: 32
models: [enf-plus]
enf:
  group: se3
  latents: 8
enf-plus:
  group: se3
  latents: 8
  width: 64
  hidden: 128
  window: 0.7
  ode_hidden: 96
  ode_layers: 1
  many: 1536
  few: 512
  points: 512
  rate: 3e-3
  steps: 3000
