# Rotating shallow water on a torus: real grid networks against Clifford ones of equal size.
models: [resnet, cresnet, cresnet-rot, cresnet-eq, fno, cfno]
data:
  name: shallow-water
  grid: [32, 32]
  train: 256
  validation: 32
  test: 64
  history: 2
  supervised: 11
score:
  protocol: steps
  splits: [test]
  observed: [1]
