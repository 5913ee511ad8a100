# APEBench's Kolmogorov flow: turbulence that a shear drives.
extends: burgers-1d
data:
  name: kolmogorov
  validation: 16
