from pathlib import Path

from spack.package import conflicts, depends_on, extends, requires, run_after, variant, version, working_dir
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.python import PythonPipBuilder
from spack_repo.builtin.build_systems.rocm import ROCmPackage


class Tpczip(CMakePackage, CudaPackage, ROCmPackage):
    """Compression of ALICE TPC clusters into HDF5, on CPUs and GPUs."""

    # The checkout that this recipe lies in.
    git = Path(__file__).resolve().parents[5].as_uri()

    version("main", branch="main")

    variant("mpi", default=True, description="Spread jobs over MPI ranks")
    variant("python", default=False, description="Install the Python package and tpczip-report")
    variant("sycl", default=False, description="Run on Intel GPUs, with the oneAPI compilers")

    for pair in ("+cuda+rocm", "+cuda+sycl", "+rocm+sycl"):
        conflicts(pair, msg="a build has one GPU back end")
    conflicts("cuda_arch=none", when="+cuda", msg="name the GPU, as in cuda_arch=90")
    conflicts("amdgpu_target=none", when="+rocm", msg="name the GPU, as in amdgpu_target=gfx90a")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("cli11@2.1:", type="build")
    depends_on("nlohmann-json@3.11:", type="build")
    depends_on("googletest+gmock", type="test")
    depends_on("hdf5@1.10.7:")
    depends_on("highway@1.0.3:")
    depends_on("libdeflate")
    depends_on("liblzf")
    depends_on("lz4")
    depends_on("xxhash@0.8:")
    depends_on("xz")
    depends_on("zstd")
    depends_on("mpi", when="+mpi")

    extends("python", when="+python")
    depends_on("python@3.10:", type=("build", "run"), when="+python")
    for tool in ("py-pip", "py-setuptools@64:", "py-wheel"):
        depends_on(tool, type="build", when="+python")
    for library in ("py-matplotlib@3.6:", "py-narwhals@1.30:", "py-numpy@1.24:", "py-pandas@1.5:"):
        depends_on(library, type="run", when="+python")

    depends_on("kokkos@4.5: cxxstd=20")
    depends_on("kokkos-kernels@4.5:")
    depends_on("kokkos+openmp~cuda~rocm~sycl", when="~cuda~rocm~sycl")
    depends_on("kokkos@4.6:", when="+rocm")
    depends_on("kokkos+sycl", when="+sycl")
    requires("%oneapi", when="+sycl")
    depends_on("kokkos@4.7.01:", when="+cuda ^cuda@13:")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos+cuda+wrapper cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
    for target in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos+rocm amdgpu_target={target}", when=f"+rocm amdgpu_target={target}")

    def cmake_args(self):
        arguments = [
            self.define_from_variant("TPCZIP_MPI", "mpi"),
            self.define("TPCZIP_BUILD_TESTS", self.run_tests),
            self.define("TPCZIP_BUILD_PERF", False),
        ]
        if self.spec.satisfies("+cuda"):
            arguments.append(self.define("TPCZIP_BACK_END", "CUDA"))
            arguments.append(self.define("CMAKE_CXX_COMPILER", self["kokkos"].kokkos_cxx))
        if self.spec.satisfies("+rocm"):
            arguments.append(self.define("TPCZIP_BACK_END", "HIP"))
            arguments.append(self.define("CMAKE_CXX_COMPILER", self.spec["hip"].hipcc))
        if self.spec.satisfies("+sycl"):
            arguments.append(self.define("TPCZIP_BACK_END", "SYCL"))
        return arguments

    @run_after("install", when="+python")
    def install_python_package(self):
        """The light form, since the executable is in this prefix already."""
        with working_dir(Path(self.stage.source_path, "analysis")):
            self["python"].command("-m", "pip", *PythonPipBuilder.std_args(self), f"--prefix={self.prefix}", ".")
