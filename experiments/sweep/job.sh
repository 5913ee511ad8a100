#!/bin/sh
# One run of a fieldcast sweep, as a task of a Slurm job array.
# Arguments: the program and the sweep's folder. After exec, Slurm's signals go to the program.
exec "$1" sweep --slurm-task -- "$2"
