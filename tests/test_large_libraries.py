"""Libraries with more device code than a report unpacks at once."""

import shutil

import pytest
from support import APP, CTXTRACE, embedded_modules, run
from test_attribution import build_plug_in

SOURCE = """static __device__ char table[17 << 20] = {{1}};
static __device__ char {name}_buffer[16384];
__global__ void {name}(int i) {{ {name}_buffer[i] += table[i]++; }}
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    for name in "first", "other":
        (folder / f"{name}.cu").write_text(SOURCE.format(name=name))
    sources = sorted(folder.glob("*.cu"))
    return build_plug_in(folder, "--no-compress", sources=sources)


def installed(library, tmp_path):
    (tmp_path / "site-packages").mkdir(exist_ok=True)
    return shutil.copy(library, tmp_path / "site-packages" / library.name)


def use_last_module(fake, library, **variables):
    return fake(APP, "init", "context", f"lazy:{embedded_modules(library)}", "launch", **variables)


@pytest.mark.parametrize("window", [1, 1000])
def test_a_module_is_read_from_its_library(fake, library, tmp_path, window):
    traced = use_last_module(fake, installed(library, tmp_path), CTXTRACE_WINDOW=window)
    assert [record.get("in_library") for record in traced.records("module")] == [True]
    (module,) = traced.process["modules"]
    assert (module["kernels"], module["variable_bytes"]) == (1, (17 << 20) + 16384)
    (launch,) = traced.process["internal_launches"]
    assert (launch["name"], launch["variable"]) == ("memset32", "other_buffer")


def test_it_is_unknown_once_the_library_has_gone(fake, library, tmp_path):
    copy = installed(library, tmp_path)
    traced = use_last_module(fake, copy)
    copy.unlink()
    assert traced.process["coverage"]["modules"]["reason"] == "library_gone"
    assert run(CTXTRACE, "check", "--deny=header-zero-fill", traced.folder).returncode == 2


def test_modules_that_never_loaded(fake, library, tmp_path):
    own = use_last_module(fake, library)
    assert "1 module not loaded; 1 launch under EAGER" in own.text()
    traced = use_last_module(fake, installed(library, tmp_path))
    assert traced.process["modules_not_loaded"] == []
    assert "zero-fill of `first_buffer`" in traced.text("--modules").split("Never loaded: 1")[1]


def test_eager_loading_names_the_library(fake, library):
    def findings(loading):
        steps = "init", "context", f"eager:{embedded_modules(library)}"
        return fake(APP, *steps, FAKE_MODULE_MIB=40, CUDA_MODULE_LOADING=loading).findings

    assert "120 MiB for libplug.so" in findings("EAGER")["eager-loading"]["message"]
    assert "eager-loading" not in findings("LAZY")
