# navier-stokes with little data and short training.
extends: navier-stokes
data:
  train: 512
  validation: 32
  test: 32
score:
  trajectories: 32
enf: {steps: 4000, field_share: 0.75, field_frames: 1024, ode_hidden: 96}
enf-plus: {steps: 1000}
dino: {steps: 1000}
fno: &fno {steps: 4000}
cfno: *fno
