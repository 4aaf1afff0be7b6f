"""Chooses a direct or a staged transfer through MPI.INFO_ENV.

mpirun -n 2 python info.py
"""

import sys
from ctypes import CDLL, byref, c_int, c_size_t, c_void_p, sizeof

from mpi4py import MPI

world = MPI.COMM_WORLD
# Every rank needs a yes: it is not enough that the ranks with a no stage their own side.
direct = all(world.allgather(MPI.INFO_ENV.get("mpi_runtime_cuda_support") == "true"))

# The driver's own calls, so that this runs without CuPy or PyTorch.
cuda = CDLL("libcuda.so.1")
host = c_int(42 if world.rank == 0 else 0)
context, device, size = c_void_p(), c_void_p(), c_size_t(sizeof(host))
if (
    cuda.cuInit(0)
    or cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
    or cuda.cuCtxSetCurrent(context)
    or cuda.cuMemAlloc_v2(byref(device), size)
    or cuda.cuMemcpy(device, byref(host), size)
):
    sys.exit("no usable GPU")

if direct:
    world.Bcast(MPI.buffer.fromaddress(device.value or 0, size.value))
else:
    cuda.cuMemcpy(byref(host), device, size)
    world.Bcast(memoryview(host).cast("B"))
    cuda.cuMemcpy(device, byref(host), size)

cuda.cuMemcpy(byref(host), device, size)
sys.stdout.write(f"rank {world.rank}: {'direct' if direct else 'staged'}, got {host.value}\n")
