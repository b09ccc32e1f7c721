"""For torchrun. Rank 2 uses a kernel from one more module."""

import os

import torch

values = torch.ones(1000, device="cuda")
if os.environ["RANK"] == "2":
    values = values.cos()
values.cpu()
