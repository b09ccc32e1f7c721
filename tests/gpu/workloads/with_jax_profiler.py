"""Prints how many kernels JAX's profiler records, after as many launches as the argument says."""

import sys
import tempfile
from pathlib import Path

import jax

add_one = jax.jit(lambda values: values + 1)
values = jax.numpy.zeros(1024)
for _ in range(int(sys.argv[1])):
    values = add_one(values)
values.block_until_ready()
with tempfile.TemporaryDirectory() as folder:
    with jax.profiler.trace(folder):
        for _ in range(7):
            values = add_one(values)
        values.block_until_ready()
    (file,) = Path(folder).rglob("*.xplane.pb")
    planes = jax.profiler.ProfileData.from_file(str(file)).planes
    lines = [line for plane in planes if "GPU" in plane.name for line in plane.lines]
    print(sum(len(list(line.events)) for line in lines if line.name.startswith("Stream")))
