# Your own file, named by data.path, with sizes taken from the data and a budget of time.
models: [enf-plus]
data:
  name: ""
  train: 0
  validation: 0
  test: 0
train:
  budget: 5m
  auto_size: true
  try_grid: true
  validate: true
score:
  observed: [1]
  channels: true
