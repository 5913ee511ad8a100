# smoke on a coarser grid, with little data and short training.
extends: smoke
data:
  grid: [32, 32]
  train: 64
  validation: 8
  test: 8
resnet: &resnet {dilations: [1, 2, 1], steps: 1000}
cresnet: *resnet
cresnet-rot: *resnet
cresnet-eq: *resnet
fno: &fno {modes: 8, steps: 3000}
cfno: *fno
