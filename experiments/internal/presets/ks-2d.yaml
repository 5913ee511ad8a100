# APEBench's Kuramoto-Sivashinsky equation: chaos on a square.
extends: burgers-1d
data:
  name: ks-2d
