# spack --env . install, with Spack 1.0 or later. For a GPU, add +cuda cuda_arch=90 or +rocm amdgpu_target=gfx90a.
spack:
  repos:
    tpczip: ./packaging/spack_repo/tpczip
  specs:
    - tpczip+mpi+python
    # For scripts/perf, which builds the checkout. The view leaves out what tpczip needs only while it is built.
    - cmake
    - ninja
    - pkgconf
    - cli11
    - nlohmann-json
    - googletest+gmock
    - benchmark
    - zstd
    - python
    - py-matplotlib
    - git  # A result records its commit.
    - util-linux  # For taskset and flock.
  packages:
    mpi:
      require: [openmpi]  # It has PMIx, by which perf/examples/perf.sbatch starts the ranks.
    hdf5:
      prefer: ["~mpi"]  # Each rank writes files of its own.
    py-h5py:
      prefer: ["~mpi"]
  concretizer:
    unify: true
  view: true
