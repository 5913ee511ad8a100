# Buoyant smoke in a closed box: real grid networks against Clifford ones of equal size.
models: [resnet, cresnet, cresnet-rot, cresnet-eq, fno, cfno]
data:
  name: smoke
  grid: [32, 32]
  train: 256
  validation: 32
  test: 32
  history: 4
  supervised: 14
score:
  protocol: steps
  splits: [test]
  observed: [1]
resnet: {rate: 0.01}
cresnet: {rate: 0.003}
cresnet-rot: {rate: 0.01}
cresnet-eq: {rate: 0.003}
fno: {rate: 0.01}
cfno: {rate: 0.03}
