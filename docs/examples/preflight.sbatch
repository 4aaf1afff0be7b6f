#!/bin/bash
#SBATCH --nodes=2 --gpus-per-node=1
# Usage: sbatch preflight.sbatch APPLICATION [ARGUMENT...]

# Status 1 (no) stops the job, and status 2 (could not tell) does not. Each task turns its own 2
# into 0, because srun returns the highest status, and a 2 would hide another node's 1.
srun bash -c 'ompi-cuda-info || [[ $? == 2 ]]' || exit 1
srun "$@"
