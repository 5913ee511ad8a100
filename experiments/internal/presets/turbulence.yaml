# The FNO paper's Navier-Stokes benchmark, at a viscosity of 1e-5.
extends: burgers-1d # for what all benchmarks share
data:
  name: turbulence
  train: 256 # of the 1000 that the benchmark allows
  validation: 16
  test: 200
  supervised: 20
train:
  auto_size: false
score:
  protocol: relative-l2
  trajectories: 32 # each takes seconds to solve and to forecast; 0 scores all 200
# The flow outgrows its 64x64 grid. So the ODE learns from the early, smooth frames, and forecasts on a finer lattice.
enf-plus:
  modes: [33, 33]
  anchors: [96, 96]
  integrator: rk4
  substeps: 22
  fine: {modes: [81, 81], anchors: [208, 208], substeps: 120, roughness: 1.2e-4}
  first_order: true
  profiles: 1
  ode_hidden: 6
  ode_layers: 1
  ridge: 1e-4
  steps: 3000
  batch: 2
  rollout: 4
  rate: 0.02
  decay: 0
