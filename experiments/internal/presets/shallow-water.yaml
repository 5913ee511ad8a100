# Rotating shallow water on a torus: real grid networks against Clifford ones of equal size.
models: [resnet, cresnet, cresnet-rot, cresnet-eq, fno, cfno]
data:
  name: shallow-water
  train: 256
  validation: 32
  test: 32
  history: 2
  supervised: 11
score:
  protocol: steps
  splits: [test]
  observed: [1]
train:
  subsets: [32]
resnet: &resnet {dilations: [4, 2, 1], soap: true, rate: 0.003, noise: 0.01} # without noise, some rollouts blow up
cresnet: *resnet
cresnet-rot: *resnet
cresnet-eq: *resnet
fno: &fno {modes: 12, soap: true, rate: 0.01}
cfno: *fno
