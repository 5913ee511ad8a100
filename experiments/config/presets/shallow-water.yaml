# Rotating shallow water on a torus: real grid networks against Clifford ones of equal size.
models: [resnet, cresnet, cresnet-rot, cresnet-eq, fno, cfno]
data:
  name: shallow-water
  grid: [32, 32]
  train: 256
  validation: 32
  test: 32
  history: 2
  supervised: 11
score:
  protocol: steps
  splits: [test]
  observed: [1]
resnet: {rate: 0.003}
cresnet: {rate: 0.003}
cresnet-rot: {rate: 0.01}
cresnet-eq: {rate: 0.01} # at 0.003 its first step is better, but its rollouts blow up
fno: {rate: 0.01}
cfno: {rate: 0.01}
