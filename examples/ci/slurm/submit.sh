#!/usr/bin/env bash
# Runs the suite as a job array, and merges it into FOLDER/merged. Prints the merge job's id.
#
#   SBATCH_PARTITION=boards submit.sh 16 results --device ./libacme.so --require required.json
#
# The nodes must share FOLDER, and have opconform on PATH. Submitting again with the same
# arguments goes on from where each shard stopped, and repeats those that had finished.
set -euo pipefail

if (($# < 2)) || [[ ! $1 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 SHARDS FOLDER [options of opconform run]" >&2
  exit 2
fi
shards=$1 folder=$2
shift 2
here=$(dirname "$0")

mkdir -p "$folder"
# An earlier submission's report must not stand in for a job that fails to write one.
rm -f "$folder"/shard-*/report.json "$folder"/merged/{report.json,report.html,junit.xml,summary.md}

# With several clusters, sbatch prints "id;cluster".
array=$(sbatch --parsable --array="0-$((shards - 1))" --output="$folder/shard-%a.log" \
  "$here/shard.sh" "$shards" "$folder" "$@")
# Not afterok: a shard that finds a bug exits with 1, and the merge names one that died.
sbatch --parsable --dependency="afterany:${array%%;*}" --output="$folder/merge.log" \
  "$here/merge.sh" "$folder"
