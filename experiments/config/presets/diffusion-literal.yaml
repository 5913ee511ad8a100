# diffusion with the ENF paper's recipe, word for word.
extends: diffusion
