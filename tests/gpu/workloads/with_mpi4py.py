"""Sums over ranks. The rank that the argument names loads one more module."""

import sys

import cupy
from mpi4py import MPI

values = cupy.full(1000, MPI.COMM_WORLD.rank)
if MPI.COMM_WORLD.rank == int(sys.argv[1]):
    cupy.RawKernel('extern "C" __global__ void extra(long *x) { *x += 1; }', "extra")(
        (1,), (1,), (values,)
    )
total = MPI.COMM_WORLD.reduce(int(values.get().sum()))
if total:
    print(total)
