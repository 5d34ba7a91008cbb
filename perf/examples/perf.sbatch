#!/usr/bin/env bash
#SBATCH --job-name=tpczip-perf
#SBATCH --nodes=1
#SBATCH --ntasks=2
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=01:00:00
# usage, in the checkout: sbatch perf/examples/perf.sbatch [--compare BASE.json]
# Load the libraries and tools first, with modules or `spack env activate .`: the job inherits them.
# `srun --mpi=list` must show pmix. The job's exit status is that of scripts/perf.
set -euo pipefail

export TPCZIP_SETUP=off
launcher='srun --mpi=pmix --cpus-per-task=1 --ntasks'
exec scripts/perf --scratch "${TMPDIR:-/tmp}" --launcher "$launcher" -o "perf-$SLURM_JOB_ID.json" "$@"
