#!/usr/bin/env bash
#SBATCH --job-name=tpczip-perf
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=32G
#SBATCH --time=01:00:00
# usage, in the checkout: sbatch perf/examples/perf.sbatch [--compare BASE.json]
# Load Kokkos and the other libraries first, with modules or Spack: the job inherits them.
set -euo pipefail

export TPCZIP_SETUP=off
scripts/perf --scratch "${TMPDIR:-/tmp}" --launcher 'srun --cpus-per-task=1 --ntasks' -o "perf-$SLURM_JOB_ID.json" "$@"
