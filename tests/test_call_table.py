"""shim/calls.def against NVIDIA's own prototypes: a wrong position would crash a program."""

import re

import pytest
from support import ROOT, succeed, toolkit

SUBJECT_TYPES = {
    "CREATE_CONTEXT": "CUdevice",
    "RETAIN_PRIMARY": "CUdevice",
    "RELEASE_PRIMARY": "CUdevice",
    "RESET_PRIMARY": "CUdevice",
    "LOAD_IMAGE": r"const void \*",
    "LOAD_FILE": r"const char \*",
    "USE_CODE": "CU(module|library) ",
    "GET_KERNEL": "CUlibrary ",
    "USE_KERNEL": "CU(kernel|function) ",
    "ALLOCATE": "size_t ",
    "LAUNCH": "CUfunction ",
    "LAUNCH_CONFIGURED": "CUfunction ",
    "LAUNCH_LEGACY": "CUfunction ",
    "SYNC_CONTEXT": "CUcontext ",
}


@pytest.mark.skipif("release 12." in succeed("nvcc", "--version"), reason="needs CUDA 13's headers")
def test_positions_match_the_prototypes():
    header = (toolkit() / "include/cudaTypedefs.h").read_text()
    prototypes = dict(re.findall(r"\*PFN_(\w+_v\d{4,5})\)\((.*?)\);", header, re.S))
    rows = succeed(
        "cpp", "-P", "-DCALL(...)=ROW __VA_ARGS__;", "-DLIBRARY_CALL(...)=", ROOT / "shim/calls.def"
    )
    rows = [row.split(", ") for row in re.findall(r"ROW (.*?);", rows)]
    assert len(rows) > 150
    for name, symbol, since, kind, stream, subject, _ in rows:
        parameters = [part.strip() for part in prototypes[f"{name}_v{since}"].split(",")]
        assert len(parameters) <= 11, symbol
        assert not any(re.match(r"(float|double|CUmemLocation|CUipc\w+) \w", p) for p in parameters)
        if stream.isdigit():
            assert parameters[int(stream)].startswith("CUstream "), symbol
        if subject.isdigit():
            assert re.match(SUBJECT_TYPES[kind], parameters[int(subject)]), symbol
