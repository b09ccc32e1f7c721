"""The layout that docs/development.md describes."""

import graphlib
import re
from pathlib import Path

from support import PROGRAMS, ROOT, succeed

SHIM_LAYERS = [
    "common",
    *(f"shim/{name}" for name in "base output stacks host cuda memory count".split()),
    "cupti_tracer",
    "observer",
    "shim/session",
    "shim/intercept",
]
COMMAND_LAYERS = ["common", "util", "binary", "sampler", "analysis", "findings", "report", "cli"]
SOURCES = [
    path.relative_to(ROOT)
    for folder in {layer.split("/")[0] for layer in SHIM_LAYERS + COMMAND_LAYERS}
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".c", ".h", ".cpp", ".S")
]


def includes(source):
    names = re.findall(r'^#include "(.+?)"', (ROOT / source).read_text(), re.MULTILINE)
    return [Path(name) for name in names]


def layer_of(path):
    return "/".join(path.parts[: 2 if path.parts[0] == "shim" else 1])


def may_include(user, used):
    return any(
        user in layers and used in layers[: layers.index(user) + 1]
        for layers in (SHIM_LAYERS, COMMAND_LAYERS)
    )


def test_includes_point_one_way():
    assert len(SOURCES) > 200
    against = [
        (str(source), str(header))
        for source in SOURCES
        for header in includes(source)
        if not may_include(layer_of(source), layer_of(header))
    ]
    assert against == []


def test_no_units_include_each_other():
    """A unit is a header with its source file."""
    order = graphlib.TopologicalSorter()
    for source in SOURCES:
        units = {header.with_suffix("") for header in includes(source)}
        order.add(source.with_suffix(""), *units - {source.with_suffix("")})
    assert len(list(order.static_order())) > 100  # it raises at a cycle


def test_only_the_migrations_know_of_old_formats():
    def users(header):
        return {source.stem for source in SOURCES if Path(header) in includes(source)}

    assert users("analysis/load/format_1.h") == {"format_1", "reader"}
    assert users("analysis/load/baseline_1.h") == {"baseline_1", "baseline"}


def test_the_manual_lists_every_record():
    """scripts/lint --fix writes the table again."""
    assert succeed(PROGRAMS / "record_table") in (ROOT / "docs/trace-format.md").read_text()
