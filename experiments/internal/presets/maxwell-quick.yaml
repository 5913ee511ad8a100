# maxwell with little data and short training.
extends: maxwell
data:
  train: 64
  validation: 8
  test: 8
resnet: &resnet {steps: 900}
cresnet: *resnet
cresnet-eq: *resnet
fno: &fno {steps: 1500}
cfno: *fno
