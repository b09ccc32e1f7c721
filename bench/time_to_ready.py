"""Runs a script, then prints how long it took and how much of a core the sampler used meanwhile."""

import json
import os
import runpy
import sys
import time
from pathlib import Path

start = time.perf_counter()
runpy.run_path(sys.argv[1], run_name="__main__")
seconds = time.perf_counter() - start
parent_ns = int(Path(f"/proc/{os.getppid()}/schedstat").read_text().split()[0])
is_sampled = Path(f"/proc/{os.getppid()}/comm").read_text().strip() == "ctxtrace"
share = parent_ns / seconds / 1e7 if is_sampled else 0
print(json.dumps({"ready_ms": 1000 * seconds, "sampler_percent": share}))
