# navier-stokes with the ENF paper's recipe, word for word.
extends: navier-stokes
