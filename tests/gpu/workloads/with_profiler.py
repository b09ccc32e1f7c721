"""Prints how many kernels torch.profiler records, after as many launches as the argument says."""

import sys

import torch

values = torch.zeros(1024, device="cuda")
for _ in range(int(sys.argv[1])):
    values += 1
with torch.profiler.profile() as profile:
    for _ in range(7):
        values += 1
    torch.cuda.synchronize()
print(sum(event.device_type.name == "CUDA" for event in profile.events()))
