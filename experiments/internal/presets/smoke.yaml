# Buoyant smoke in a closed box: real grid networks against Clifford ones of equal size.
models: [resnet, cresnet, cresnet-rot, cresnet-eq, fno, cfno]
data:
  name: smoke
  train: 256
  validation: 32
  test: 32
  history: 4
  supervised: 14
score:
  protocol: steps
  splits: [test]
  observed: [1]
train:
  subsets: [32]
resnet: &resnet {dilations: [4, 2, 1], soap: true, rate: 0.01}
cresnet: *resnet
cresnet-rot: *resnet
cresnet-eq: *resnet
fno: &fno {modes: 12, soap: true, rate: 0.01}
cfno: *fno
