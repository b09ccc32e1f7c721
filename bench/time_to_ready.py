"""Runs a script, then prints how long it took and how much of a core its parent used meanwhile."""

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
figures = {"ready_ms": 1000 * seconds}
if Path(f"/proc/{os.getppid()}/comm").read_text().strip() == "ctxtrace":
    figures["sampler_percent"] = parent_ns / seconds / 1e7
print(json.dumps(figures))
