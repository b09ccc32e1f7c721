import cupy

matrix = cupy.arange(65536, dtype="float32").reshape(256, 256) / 65536
add_one = cupy.ElementwiseKernel("float32 x", "float32 y", "y = x + 1", "add_one")
results = [
    matrix @ matrix,
    add_one(matrix.copy()),
    cupy.zeros(100003, "int8"),
    cupy.sort(matrix[0]),
]
print([float(result.sum()) for result in results])
