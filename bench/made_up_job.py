"""Makes up a job of any size by varying a recorded trace. The last rank ran another build."""

import json
import random
from pathlib import Path
from typing import Any

RECORDED = Path(__file__).resolve().parent.parent / "examples/recorded"
GPUS_PER_HOST = 8


def read_records(run: Path) -> list[dict[str, Any]]:
    (trace,) = run.glob("*.jsonl")
    return [json.loads(line) for line in trace.read_text().splitlines()]


def write_job(folder: Path, size: int, usual: Path = RECORDED / "nine-files-eager") -> list[Path]:
    odd = RECORDED / "nine-files-fixed"
    templates = {run: read_records(run) for run in (usual, odd)}
    folder.mkdir(exist_ok=True)
    resolved = [json.loads((run / "resolved.json").read_text()) for run in (odd, usual)]
    resolved[0]["binaries"] |= resolved[1]["binaries"]
    (folder / "resolved.json").write_text(json.dumps(resolved[0]))
    randomness = random.Random(size)
    files = []
    for rank in range(size):
        host, stretch = f"node{rank // GPUS_PER_HOST}", randomness.lognormvariate(0, 0.15)
        lines = []
        for template in templates[odd if rank == size - 1 else usual]:
            record = template | {
                key: int(template[key] * stretch) for key in ("t", "ns") if key in template
            }
            if record["kind"] == "process":
                record |= {
                    "run": "made-up",
                    "host": host,
                    "pid": 1000 + rank,
                    "rank": rank,
                    "size": size,
                }
            elif record["kind"] == "context":
                record["uuid"] = f"{randomness.getrandbits(128):032x}"
            lines.append(json.dumps(record, separators=(",", ":")) + "\n")
        files.append(folder / f"{host}.{1000 + rank}.jsonl")
        files[-1].write_text("".join(lines))
    return files
