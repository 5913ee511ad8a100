# A pulse spreads in a cube: trained on one half space, tested on the other.
data:
  name: diffusion-3d
  train: 256
  validation: 16
  test: 32
  supervised: 10
score:
  trajectories: 32
