# shallow-water with little data and short training.
extends: shallow-water
data:
  train: 64
  validation: 8
  test: 8
resnet: &resnet {steps: 600}
cresnet: *resnet
cresnet-rot: *resnet
cresnet-eq: *resnet
fno: &fno {steps: 2000}
cfno: *fno
