"""NCCL allows one rank on each GPU, so this group has one."""

import os

import torch
import torch.distributed as distributed

os.environ["NCCL_SOCKET_IFNAME"] = "lo"
distributed.init_process_group("nccl", store=distributed.HashStore(), rank=0, world_size=1)
values = torch.arange(1024.0, device="cuda")
gathered = torch.empty_like(values)
distributed.all_reduce(values, op=distributed.ReduceOp.AVG)
distributed.all_gather_into_tensor(gathered, values)
print(gathered.sum().item())
distributed.destroy_process_group()
