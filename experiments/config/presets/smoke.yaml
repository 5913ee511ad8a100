# Buoyant smoke in a closed box: real grid networks against Clifford ones of equal size.
models: [resnet, cresnet, cresnet-rot, cresnet-eq, fno, cfno]
data:
  name: smoke
  grid: [32, 32]
  train: 256
  validation: 32
  test: 64
  history: 4
  supervised: 14
score:
  protocol: steps
  splits: [test]
  observed: [1]
