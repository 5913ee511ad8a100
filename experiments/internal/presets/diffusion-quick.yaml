# diffusion with little data and short training.
extends: diffusion
data:
  train: 256
  validation: 32
  test: 32
score:
  trajectories: 32
enf: {steps: 5000, field_frames: 1024, refits: 1}
enf-plus: {steps: 2000}
dino: {steps: 1000}
fno: &fno {steps: 4000}
cfno: *fno
