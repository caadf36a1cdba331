#!/usr/bin/env bash
# One task of the array that submit.sh starts. Ask for the device here, as in --gres=gpu:1.
#SBATCH --job-name=opconform
#SBATCH --cpus-per-task=2
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

shards=$1 folder=$2
shift 2
# --resume goes on after a requeue, and otherwise starts afresh.
exec opconform run --shard "$SLURM_ARRAY_TASK_ID/$shards" --resume \
  --jobs "${SLURM_CPUS_PER_TASK:-1}" --out "$folder/shard-$SLURM_ARRAY_TASK_ID" "$@"
