# Electromagnetic waves crossing a cube: real grid networks against Clifford ones of equal size.
models: [resnet, cresnet, fno, cfno]
data:
  name: maxwell
  train: 256
  validation: 16
  test: 32
  history: 2
  supervised: 8
score:
  protocol: steps
  splits: [test]
  observed: [1]
train:
  subsets: [32]
resnet: &resnet {width: 8, dilations: [4, 2], steps: 1500, soap: true, turns: true, rate: 0.003}
cresnet: {<<: *resnet, rate: 0.001}
cresnet-eq: *resnet
fno: &fno {width: 6, blocks: 2, modes: 4, steps: 2400, soap: true, turns: true, rate: 0.01}
cfno: *fno
