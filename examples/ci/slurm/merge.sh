#!/usr/bin/env bash
# Merges what the shards left. Its exit code is the verdict of the whole run.
#SBATCH --job-name=opconform-merge
#SBATCH --time=0:15:00
set -euo pipefail

exec opconform report "$1"/shard-*/report.json --out "$1/merged"
