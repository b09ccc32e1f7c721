"""Runs a workload, says "ready" with what PyTorch has reserved, and waits for its input to end."""

import runpy
import sys

kept = runpy.run_path(sys.argv[1], run_name="__main__")
torch = sys.modules.get("torch")
if torch:
    torch.ones(
        1, device="cuda"
    ).item()  # so that what has been freed by now is before the last work
print("ready", torch.cuda.memory_reserved() / 2**20 if torch else "", flush=True)
sys.stdin.read()
