# Forced turbulence on the torus, in vorticity form.
data:
  name: navier-stokes
  train: 8192
  test: 128
  supervised: 10
models: [enf, enf-plus, dino]
enf:
  group: torus
  rate: 3e-3
  fit_steps: 200
  field_share: 0.6
  steps: 30000
enf-plus:
  group: torus
  repeats: 2
  width: 32
  many: 1024
  ode_hidden: 128
  turns: true
  glide: true
  steps: 20000
dino:
  steps: 20000
fno: &fno {modes: 12, steps: 20000, rate: 0.01, positions: true} # the forcing is fixed in space
cfno: *fno
