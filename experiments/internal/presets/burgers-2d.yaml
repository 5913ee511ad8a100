# APEBench's Burgers equation on a square, for a velocity of two components.
extends: burgers-1d
data:
  name: burgers-2d
