# APEBench's Burgers equation on a line: waves that steepen into shocks.
models: [enf-plus]
data:
  name: burgers-1d
  train: 50
  validation: 6
  test: 30
  supervised: 51
train:
  budget: 10m
  auto_size: true
score:
  protocol: apebench
  splits: [test]
  observed: [1]
  equivariance: 0
