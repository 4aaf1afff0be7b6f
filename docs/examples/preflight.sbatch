#!/bin/bash
#SBATCH --nodes=2 --gpus-per-node=1
# Usage: sbatch preflight.sbatch APPLICATION [ARGUMENT...]

# Every node answers. The status is 1 for no; 2, could not tell, lets the job go on.
srun ompi-cuda-info || [[ $? == 2 ]] || exit 1
srun "$@"
