#!/bin/bash
# Trains and evaluates under SLURM, over as many allocations as that takes:
#   sbatch --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 train.sbatch RUN_FOLDER [FLAGS OF pathvg train]
#SBATCH --cpus-per-task=12 --time=4:00:00
#SBATCH --requeue --signal=USR1@120 --open-mode=append

run=$1
export HF_HUB_OFFLINE=1
MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
export MASTER_ADDR

# Some versions of srun do not take the number of cores over from sbatch.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" pathvg train --output_dir "$run" "${@:2}"
status=$?
# 138 is a clean stop after USR1, which comes two minutes before the time limit.
if [[ $status == 138 ]]; then scontrol requeue "$SLURM_JOB_ID"; fi
if [[ $status != 0 ]]; then exit $status; fi

pathvg eval --checkpoint "$run"
