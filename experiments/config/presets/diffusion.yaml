# A pulse spreads in a box: trained on the upper half plane, tested on the lower.
data:
  name: diffusion
  train: 2048
  test: 128
  supervised: 10
enf:
  group: se2
  moving: true
  pose_pace: 0.3
enf-plus:
  group: se2
  latents: 4
  width: 32
  window: 0.7
  ode_hidden: 64
  ode_layers: 1
  many: 512
fno: &fno {modes: 12, steps: 4000, rate: 0.01}
cfno: *fno
