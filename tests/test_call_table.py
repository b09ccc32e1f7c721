"""The call table against NVIDIA's latest headers, both ways: a wrong position would crash a
program, and a missing function could hide a launch."""

import re

from support import ROOT, succeed

HEADERS = ROOT / ".deps/latest-cuda/nvidia/cu13/include"

SUBJECT_TYPES = {
    "ALLOCATE_MANAGED": "size_t ",
    "PIN": "size_t ",
    "CREATE_CONTEXT": "CUdevice",
    "RETAIN_PRIMARY": "CUdevice",
    "RELEASE_PRIMARY": "CUdevice",
    "RESET_PRIMARY": "CUdevice",
    "LOAD_IMAGE": r"const void \*",
    "LINK_IMAGE": r"void \*",
    "LOAD_FILE": r"const char \*",
    "USE_CODE": "CU(module|library) ",
    "GET_KERNEL": "CUlibrary ",
    "USE_KERNEL": "CU(kernel|function) ",
    "ALLOCATE": "size_t ",
    "STREAM_ALLOCATE": "size_t ",
    "LAUNCH": "CUfunction ",
    "LAUNCH_CONFIGURED": "CUfunction ",
    "LAUNCH_LEGACY": "CUfunction ",
    "SYNC_CONTEXT": "CUcontext ",
}


# These have no row, so that a call to one is treated as unknown: the rare forms of graphics
# interoperability that make a context or take a stream.
LEFT_UNKNOWN = r"cu(GL|VDPAU)CtxCreate|cuGL(Map|Unmap)BufferObject(Async)?|cuEGLStream\w+Frame"


def prototypes():
    """The parameters of each function by its name and version, and whether it has a twin."""
    text = "".join(header.read_text() for header in HEADERS.glob("cuda*Typedefs.h"))
    found = re.findall(r"\*PFN_(\w+?)_v(\d{4,5})(_pt..)?\)\s*\((.*?)\);", text, re.S)
    plain = {(name, int(since)): words for name, since, twin, words in found if not twin}
    twins = {(name, int(since)) for name, since, twin, _ in found if twin}
    return {
        key: ([word.strip() for word in words.split(",")], (key[0], max(key[1], 7000)) in twins)
        for key, words in plain.items()
    }


def expand(file, *macros):
    text = succeed("cpp", "-P", *macros, ROOT / "shim/cuda" / file)
    return re.findall(r"ROW (.*?)\bEND\b", text, re.S)


def rows():
    found = expand("call_table.def", "-DCALL(...)=ROW __VA_ARGS__, END", "-DLIBRARY_CALL(...)=")
    return [row.split(", ")[:-1] for row in found]


def harmless():
    groups = expand("harmless.def", "-DHARMLESS(reason,names)=ROW names END")
    return " ".join(groups).replace('"', " ").split()


def test_each_row_matches_its_prototype():
    declared, header = prototypes(), (HEADERS / "cuda.h").read_text()
    assert len(rows()) > 250
    for name, symbol, since, kind, stream, subject, _ in rows():
        parameters, _ = declared[name, int(since)]
        assert re.search(rf"\b{re.sub('_pt..$', '', symbol)}\b", header), symbol
        assert len(parameters) <= 11, symbol
        assert not any(re.match(r"(float|double|CUipc\w+) \w", p) for p in parameters), symbol
        if stream.isdigit():
            assert parameters[int(stream)].startswith("CUstream "), symbol
        else:
            assert kind == "WAIT" or not any(p.startswith("CUstream ") for p in parameters), symbol
        if subject.isdigit():
            assert re.match(SUBJECT_TYPES[kind], parameters[int(subject)]), symbol


def test_each_function_is_wrapped_or_harmless():
    wrapped = {(row[0], int(row[2]), row[6] == "1") for row in rows()}
    listed = set(harmless())
    missing = []
    for (name, since), (parameters, has_twin) in prototypes().items():
        # The first versions, with 32-bit sizes, were replaced in CUDA 3.2 and stay unknown too.
        replaced = since < 3020 and (name, 3020, False) in wrapped
        if name in listed or replaced or re.fullmatch(LEFT_UNKNOWN, name):
            continue
        twins = [False, True] if has_twin else [False]
        missing += [
            (name, since, parameters) for twin in twins if (name, since, twin) not in wrapped
        ]
    assert missing == []


def test_the_harmless_are_real_and_not_wrapped():
    names = harmless()
    assert 300 < len(names) == len(set(names)) < 700  # the shim's hash set has 1,024 places
    assert set(names) <= {name for name, _ in prototypes()} - {row[0] for row in rows()}
    assert not [
        name for name in names if re.search("Launch|Async$|Load(?!ed|ingMode)|cuMemc|cuMems", name)
    ]


def test_the_headers_are_those_of_cuda_13_5():
    assert "#define CUDA_VERSION 13050" in (HEADERS / "cuda.h").read_text()
