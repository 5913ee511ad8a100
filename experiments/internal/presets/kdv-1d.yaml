# APEBench's Korteweg-de Vries equation: dispersing waves on a line.
extends: burgers-1d
data:
  name: kdv-1d
