# Forced turbulence on the torus, in vorticity form.
data:
  name: navier-stokes
  train: 8192
  test: 128
  supervised: 10
enf:
  group: torus
