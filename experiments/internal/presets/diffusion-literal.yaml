# diffusion with the ENF paper's recipe wherever it gives one.
extends: diffusion
models: [enf]
enf:
  # Equation 3, with appearances that start at 1 and poses that are fitted and moved.
  window: 0
  terms: 0
  start: 1
  pose_pace: 1
  moving: true
  # The single objective for 300 epochs, with plain Adam at constant rates.
  field_share: 0
  joint_share: 1
  batch: 16
  steps: 38400
  rate: 1e-4
  latent_rate: 1e-3
  anneal: false
  beta2: 0.999
  decay: 0
  clip: 0
  soap: false
  pull: 0
  # A new latent is fitted for 300 steps.
  fit_steps: 300
  fit_rate: 1e-3
  sparse_pull: 0
