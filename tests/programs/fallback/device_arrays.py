"""Runs mpi4py's tests with every array in device memory.

Usage: mpirun -n N python device_arrays.py MPI4PY_TEST_FOLDER [ARGUMENT_OF_ITS_MAIN]...
"""

from __future__ import annotations

import array
import ctypes
import importlib
import math
import runpy
import sys
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from mpi4py import MPI

DRIVER = ctypes.CDLL("libcuda.so.1")


def call(function: str, *arguments: object) -> None:
    """Call the CUDA driver."""
    if status := DRIVER[function](*arguments):
        raise RuntimeError(f"{function} gave error {status}")


def copy(to: int, source: int, size: int) -> None:
    """Copy on a stream that waits for no other, so that MPI must have finished its own copies."""
    pointers = ctypes.c_void_p(to), ctypes.c_void_p(source)
    call("cuMemcpyAsync", *pointers, ctypes.c_size_t(size), STREAM)
    call("cuStreamSynchronize", STREAM)


def start_cuda() -> ctypes.c_void_p:
    """Make a context, after MPI_Init as most programs do, and return a non-blocking stream."""
    context, stream = ctypes.c_void_p(), ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuStreamCreate", ctypes.byref(stream), 1)
    return stream


STREAM = start_cuda()


class DeviceArray:
    """A flat array on the device, with the methods that mpi4py's tests ask of a backend."""

    backend = "device"
    TypeMap: ClassVar = {code: MPI.Datatype.fromcode(code) for code in "bhilqfd"}

    def __init__(
        self,
        values: float | Sequence[float],
        typecode: str,
        shape: int | Sequence[int] = (),
    ) -> None:
        if not isinstance(values, Sequence):
            values = [values] * (shape if isinstance(shape, int) else math.prod(shape))
        self.typecode = typecode
        self.mpidtype = self.TypeMap[typecode]
        self.itemsize = self.mpidtype.size
        self.size = len(values)

        pointer = ctypes.c_void_p()
        room = ctypes.c_size_t(max(self.size * self.itemsize, 1))
        call("cuMemAlloc_v2", ctypes.byref(pointer), room)
        weakref.finalize(self, call, "cuMemFree_v2", pointer)
        self.address = pointer.value or 0
        self.write(values)

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        order = "<" if sys.byteorder == "little" else ">"
        kind = "f" if self.typecode in "fd" else "i"
        return {
            "version": 2,
            "data": (self.address, False),
            "typestr": f"{order}{kind}{self.itemsize}",
            "shape": (self.size,),
        }

    def read(self) -> list[float]:
        host = array.array(self.typecode, bytes(self.size * self.itemsize))
        copy(host.buffer_info()[0], self.address, self.size * self.itemsize)
        return list(host)

    def write(self, values: Iterable[float]) -> None:
        host = array.array(self.typecode, values)
        if len(host) != self.size:
            raise ValueError("a device array cannot change its length")
        copy(self.address, host.buffer_info()[0], self.size * self.itemsize)

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[float]:
        return iter(self.read())

    def __getitem__(self, where: int | slice) -> float | list[float]:
        return self.read()[where]

    def __setitem__(self, where: int | slice, new: float | Iterable[float]) -> None:
        values = self.read()
        span = where if isinstance(where, slice) else slice(where, where + 1 or None)
        values[span] = new if isinstance(new, Iterable) else [new]
        self.write(values)

    @property
    def flat(self) -> DeviceArray:
        return self

    def as_raw(self) -> DeviceArray:
        return self

    def as_mpi(self) -> tuple[object, ...]:
        return self, self.mpidtype

    def as_mpi_c(self, count: object) -> tuple[object, ...]:
        return self, count, self.mpidtype

    def as_mpi_v(self, counts: object, displacements: object) -> tuple[object, ...]:
        return self, (counts, displacements), self.mpidtype


def main() -> None:
    folder = sys.argv.pop(1)
    sys.path.insert(0, folder)
    importlib.import_module("arrayimpl").ArrayBackends[:] = [DeviceArray]
    runpy.run_path(f"{folder}/main.py", run_name="__main__")


if __name__ == "__main__":
    main()
