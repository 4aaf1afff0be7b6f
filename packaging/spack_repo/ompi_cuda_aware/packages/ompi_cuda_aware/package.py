# Spack's modules exist only inside Spack, so mypy knows nothing of them.
# mypy: disable-error-code="import-not-found", allow-subclassing-any, allow-untyped-decorators

from pathlib import Path

from spack_repo.builtin.build_systems.cargo import CargoPackage

# isort: split
from spack.package import Executable, depends_on, run_after, version


class OmpiCudaAware(CargoPackage):
    """CUDA-awareness plugin and diagnostic command for Open MPI."""

    # The checkout that holds this file. In a copy kept elsewhere, give the repository's address.
    git = Path(__file__).resolve().as_uri().rpartition("/packaging/")[0]

    version("main", branch="main")

    # No openmpi: one build serves them all, and `ompi-cuda-info install` adds it to each.
    depends_on("c", type="build")
    depends_on("rust@1.89:", type="build")

    @property
    def build_args(self) -> "list[str]":
        return ["--locked", "--no-track"]

    @run_after("install")
    def unpack(self) -> None:
        Executable(self.prefix.bin.join("ompi-cuda-info"))("unpack", self.prefix)
