#!/bin/bash
#SBATCH --nodes=2 --gpus-per-node=1
# Usage: sbatch preflight.sbatch APPLICATION [ARGUMENT...]

# 1 is no; 2, could not tell, lets the job go on. Each task drops its own 2, because srun
# returns the highest status, and that would hide another node's 1.
srun bash -c 'ompi-cuda-info || [[ $? == 2 ]]' || exit 1
srun "$@"
