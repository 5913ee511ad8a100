# APEBench's Kuramoto-Sivashinsky equation: chaos on a line.
extends: burgers-1d
data:
  name: ks-1d
