import numpy
from numba import cuda

numpy.row_stack = numpy.vstack  # numba-cuda still wants this name, which NumPy 2.5 dropped


@cuda.jit
def double(values):
    values[cuda.grid(1)] *= 2


values = cuda.to_device(numpy.arange(65536))
double[256, 256](values)
print(values.copy_to_host().sum())
