# A pulse spreads in a box: trained on the upper half plane, tested on the lower.
data:
  name: diffusion
  train: 2048
  test: 128
  supervised: 10
models: [enf, enf-plus, dino]
enf:
  group: se2
  moving: true
  pose_pace: 0.03
  ode_hidden: 64
  pull: 1e-4
  sparse_pull: 0.05
  refits: 2
  steps: 30000
enf-plus:
  group: se2
  latents: 4
  width: 32
  window: 0.7
  ode_hidden: 64
  ode_layers: 1
  many: 512
  rollout: 4
  integrator: rk4
  rate: 3e-3
  steps: 20000
dino:
  steps: 10000
  decay: 0.2
fno: &fno {modes: 12, steps: 20000, rate: 0.01}
cfno: *fno
