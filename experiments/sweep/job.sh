#!/bin/sh
# One run of a fieldcast sweep, as a task of a Slurm job array.
# Arguments: the program, the sweep's folder and its number of runs.

# Slurm sends USR1 shortly before the time limit. On TERM the program saves a checkpoint and exits.
late=
trap 'late=yes; kill -TERM "$child"' USR1
"$1" sweep --shard "$SLURM_ARRAY_TASK_ID/$3" -- "$2" >/dev/null &
child=$!
wait "$child"
status=$?
if [ -n "$late" ]; then
	wait "$child" || exec scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
	status=0
fi
exit "$status"
