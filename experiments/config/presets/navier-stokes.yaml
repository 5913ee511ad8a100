# Forced turbulence on the torus, in vorticity form.
data:
  name: navier-stokes
  train: 8192
  test: 128
  supervised: 10
enf:
  group: torus
enf-plus:
  group: torus
  repeats: 2
  width: 32
  many: 1024
  ode_hidden: 128
  turns: true
  glide: true
fno: &fno {modes: 12, steps: 4000, rate: 0.01, positions: true} # the forcing is fixed in space
cfno: *fno
