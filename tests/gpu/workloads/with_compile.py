"""torch.compile with CUDA graphs, replayed past the end of the start-up window."""

import torch


@torch.compile(mode="reduce-overhead")
def step(values):
    return (values.sin() + 1).relu()


values = torch.arange(4096.0, device="cuda")
for _ in range(600):
    values = step(values).clone()
print(values.sum().item())
