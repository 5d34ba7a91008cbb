# spack --env . install, with Spack 1.0 or later. For a GPU, add +cuda cuda_arch=90 or +rocm amdgpu_target=gfx90a.
spack:
  repos:
    tpczip: ./packaging/spack_repo/tpczip
  specs:
    - tpczip+mpi
  packages:
    hdf5:
      prefer: ["~mpi"]  # Each rank writes files of its own.
  concretizer:
    unify: true
  view: true
