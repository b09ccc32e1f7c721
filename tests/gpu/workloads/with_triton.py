import torch
import triton
import triton.language as tl


@triton.jit
def double(values, size: tl.constexpr):
    places = values + tl.arange(0, size)
    tl.store(places, 2 * tl.load(places))


values = torch.arange(1024.0, device="cuda")
double[(1,)](values, 1024)
print(values.sum().item())
