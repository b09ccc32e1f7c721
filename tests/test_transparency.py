"""Awkward programs must behave under the preload exactly as they do without it."""

import ctypes.util
import os
import random
import re
import subprocess
import sys
import time

import pytest
from support import (
    APP,
    CTXTRACE,
    FAKE,
    SHIM,
    build_c,
    compile_c,
    environment,
    run,
    same_both_ways,
    succeed,
)

SHARED = ["-shared", "-fPIC"]


def test_exports_and_needed_libraries_are_pinned():
    symbols = re.findall(r" [TWDB] (\S+)", succeed("nm", "--dynamic", "--defined-only", SHIM))
    assert sorted(symbol for symbol in symbols if "@" not in symbol) == sorted(
        """__asan_default_options __gmon_start__
        __libc_start_main _exit _Exit close dladdr dladdr1 dup dup2 dup3 fcntl fcntl64
        dlmopen execveat fexecve
        prctl syscall dlopen dlsym execl execle execlp execv execve
        execvp execvpe ioctl open open64 openat openat64 popen posix_spawn posix_spawnp putenv
        setenv system unsetenv wait wait4 waitpid""".split()
    )
    assert all(re.match(r"(cu|nv)\w+@[^@]", symbol) for symbol in symbols if "@" in symbol)
    dynamic = succeed("readelf", "--dynamic", SHIM)
    assert all(
        re.match(r"(libc|libdl|libpthread)\.so|ld-linux", name)
        for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic)
    )
    assert "PATH" not in dynamic


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
@pytest.mark.parametrize("name", ["libinner.so", "$ORIGIN/private/libinner.so"])
def test_runpath_and_origin(trace, tmp_path, tags, name):
    compile_c(tmp_path, "private/libinner.so", "int answer = 42;", *SHARED)
    source = f'int ask(void) {{ return *(int *)dlsym(dlopen("{name}", RTLD_NOW), "answer"); }}'
    outer = build_c(tmp_path, "libouter.so", source, *SHARED, f"-Wl,{tags},-rpath,$ORIGIN/private")
    app = build_c(tmp_path, "bin/app", 'int main(void) { printf("%d", ask()); }', outer)
    assert same_both_ways(trace, app).stdout == "42"


def test_rtld_next_keeps_its_caller(trace, tmp_path):
    chain = """int depth(void) {
        int (*next)(void) = dlsym(RTLD_NEXT, "depth");
        return 1 + (next ? next() : 0);
    }"""
    first, second = (build_c(tmp_path, f"lib{name}.so", chain, *SHARED) for name in "ab")
    app = build_c(
        tmp_path,
        "app",
        'int main(void) { printf("%d", depth()); }',
        "-Wl,--no-as-needed",
        first,
        second,
    )
    assert same_both_ways(trace, app).stdout == "2"


def test_lookups_fail_as_they_would(trace, tmp_path):
    source = """int main(void) {
        printf("%p ", dlsym(RTLD_DEFAULT, "cuInit")), puts(dlerror());
        printf("%p %p ", dlsym(RTLD_DEFAULT, "cudaMalloc"), dlsym(dlopen(0, 1), "cuptiSubscribe"));
        printf("%p ", dlopen("libnothing.so", RTLD_NOW)), puts(dlerror());
        printf("%p %d %d", dlerror(), setenv(0, "", 1), errno);
    }"""
    assert same_both_ways(trace, build_c(tmp_path, "app", source)).stdout.count("(nil)") == 5


def test_an_interposer_that_hands_out_its_own_handle(fake, tmp_path):
    """As Nsight Compute does, finding itself by the address of a function that it exports."""
    source = """int cuInit(int flags) { return puts("interposed") < 0; }
    int extra = 7;
    void *driver(void) {
        Dl_info own;
        dladdr(dlopen, &own);
        return dlopen(own.dli_fname, RTLD_NOW);
    }
    void *dlopen(const char *name, int flags) {
        return ((void *(*)(const char *, int))dlsym(RTLD_NEXT, "dlopen"))(name, flags);
    }"""
    other = build_c(tmp_path, "libother.so", source, *SHARED)
    source = """void *driver(void);
    int main(void) {
        printf("%d %p ", *(int *)dlsym(driver(), "extra"), dlsym(driver(), "missing"));
        return ((int (*)(int))dlsym(driver(), "cuInit"))(0);
    }"""
    app = build_c(tmp_path, "app", source, other)
    assert same_both_ways(fake, app, preload=other).stdout == "7 (nil) interposed\n"


def test_cuda_started_inside_dlopen_still_gets_cupti(fake, tmp_path):
    """The loader's lock is held throughout, so no other thread can subscribe meanwhile."""
    source = "__attribute__((constructor)) static void early(void) { start_cuda(); }"
    plug_in = build_c(tmp_path, "libplug.so", source, *SHARED)
    app = build_c(tmp_path, "app", f'int main(void) {{ return !dlopen("{plug_in}", RTLD_NOW); }}')
    (source,) = same_both_ways(fake, app).records("source")
    assert (source["name"], source["working"]) == ("cupti", True)


def test_deepbind(fake, tmp_path):
    plug_in = build_c(
        tmp_path, "libplug.so", "int go(void) { return cuInit(0); }", *SHARED, FAKE / "libcuda.so.1"
    )
    source = f"""int main(void) {{
        return ((int (*)(void))dlsym(dlopen("{plug_in}", RTLD_NOW | RTLD_DEEPBIND), "go"))();
    }}"""
    traced = same_both_ways(fake, build_c(tmp_path, "app", source))
    assert traced.status == 0
    assert "RTLD_DEEPBIND" in traced.text()
    assert run(CTXTRACE, "check", "--no-init", traced.folder).returncode == 2


@pytest.mark.parametrize("first", [True, False])
def test_a_second_interposer_is_still_called_once(fake, tmp_path, first):
    source = """int cuInit(int flags) {
        puts("interposed");
        return ((int (*)(int))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"))(flags);
    }"""
    other = build_c(tmp_path, "libother.so", source, *SHARED)
    app = build_c(tmp_path, "app", "int main(void) { return cuInit(0); }", FAKE / "libcuda.so.1")
    traced = fake(app, LD_PRELOAD=f"{other} {SHIM}" if first else f"{SHIM} {other}")
    assert (traced.status, traced.stdout, len(traced.records("enter"))) == (0, "interposed\n", 1)


def test_jemalloc(fake):
    traced = same_both_ways(
        fake,
        APP,
        *"init context kernel launch".split(),
        preload=ctypes.util.find_library("jemalloc"),
    )
    assert traced.process["launches"]["application"] == 1


@pytest.mark.parametrize("flag", ["-fsanitize=address", "-fsanitize=thread", "-pg"])
def test_instrumented_programs(fake, tmp_path, flag):
    app = build_c(tmp_path, "app", 'int main(void) { printf("%d", start_cuda()); }', flag)
    fixed_layout = [
        "setarch",
        os.uname().machine,
        "-R",
    ]  # older sanitizers need it on newer kernels
    traced = same_both_ways(fake, *fixed_layout, app)
    assert (traced.status, traced.stdout, len(traced.process["contexts"])) == (0, "0", 1)
    assert "Sanitizer" not in traced.stderr
    assert (tmp_path / "gmon.out").exists() == (flag == "-pg")


def test_fork_storm_from_threads(fake, tmp_path):
    source = """void *storm(void *failures) {
        for (int i = 0, status; i < 100; i++) {
            pid_t child = fork();
            if (!child)
                alarm(20), setenv("CUDA_VISIBLE_DEVICES", "1", 1), _exit(0);
            *(long *)failures += waitpid(child, &status, 0) != child || status;
        }
    }
    int main(void) {
        pthread_t threads[8];
        long failures[8] = {0}, total = start_cuda();
        for (int i = 0; i < 8; i++) pthread_create(threads + i, 0, storm, failures + i);
        for (int i = 0; i < 8; i++) pthread_join(threads[i], 0), total += failures[i];
        printf("%ld", total);
    }"""
    traced = same_both_ways(fake, build_c(tmp_path, "app", source))
    assert (traced.stdout, len(traced.files)) == ("0", 1)


def test_a_constructor_that_joins_a_thread_in_the_driver(fake, tmp_path):
    """cuInit comes first, because the real one calls dlopen and would hang there untraced too."""
    source = """void *work(void *unused) { void *context; cuDevicePrimaryCtxRetain(&context, 0); }
    __attribute__((constructor)) void join(void) {
        pthread_t t;
        pthread_create(&t, 0, work, 0), pthread_join(t, 0);
    }"""
    plug_in = build_c(tmp_path, "libplug.so", source, *SHARED, "-Wl,-z,now", FAKE / "libcuda.so.1")
    traced = same_both_ways(fake, APP, "init", f"dlopen:{plug_in}", "say:done", timeout=20)
    assert (traced.stdout, len(traced.process["contexts"])) == ("done\n", 1)


def test_small_thread_stacks(fake):
    traced = fake.steps(
        "threads:1 init context kernel launch:2000 system:true memset", APP_SMALL_STACKS=1
    )
    assert traced.process["launches"]["internal"] == 1


def test_all_descriptors_closed(fake, tmp_path):
    source = """int main(void) {
        start_cuda();
        closefrom(0);
        for (int fd = 0; fd < 100; fd++) open("own", O_WRONLY | O_CREAT | O_APPEND, 0600);
        setenv("CUDA_VISIBLE_DEVICES", "1", 1);
    }"""
    traced = same_both_ways(fake, build_c(tmp_path, "app", source))
    assert (tmp_path / "own").read_text() == ""
    assert (traced.process["complete"], len(traced.records("setenv"))) == (True, 1)


def test_exit_while_threads_launch(fake, tmp_path):
    source = """void *work(void *unused) {
        for (;;) cuLaunchKernel(0, 1, 1, 1, 1, 1, 1, 0, 0L, 0L, 0L);
    }
    int main(void) {
        start_cuda();
        for (pthread_t i = 0, thread; i < 4; i++) pthread_create(&thread, 0, work, 0);
        return usleep(20000) + 5;
    }"""
    traced = same_both_ways(fake, build_c(tmp_path, "app", source, FAKE / "libcuda.so.1"))
    assert (traced.status, traced.process["complete"]) == (5, True)


def test_exit_from_a_signal_handler(fake, tmp_path):
    source = """#include <signal.h>
    void leave(int signal) { _exit(7); }
    int main(void) {
        start_cuda();
        int (*allocate)(void *, long) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2");
        signal(SIGALRM, leave), ualarm(3000, 0);
        for (void *memory;;) allocate(&memory, 4);
    }"""
    app = build_c(tmp_path, "app", source)
    assert {fake(app, timeout=20).status for _ in range(20)} == {7}


def test_a_file_size_limit(fake):
    traced = fake("prlimit", "--fsize=3000", APP, "init", "context", "say:done")
    assert (traced.status, traced.stdout, traced.stderr.count("Recording stops")) == (
        0,
        "done\n",
        1,
    )


def test_a_full_disk(fake, tmp_path):
    small = ["bwrap", "--dev-bind", "/", "/", "--size", 8192, "--tmpfs", tmp_path]
    traced = fake(*small, APP, *"init context kernel repeat:900 launch join say:done".split())
    assert (traced.status, traced.stdout, traced.stderr.count("No space left")) == (0, "done\n", 1)


def test_a_closed_stderr_pipe(fake):
    reader, writer = os.pipe()
    os.close(reader)
    variables = environment(**fake.next_output({})[1])
    assert subprocess.run([APP, "init", "context"], stderr=writer, env=variables).returncode == 0


def test_cpythons_own_tests(trace, tmp_path):
    pytest.importorskip("test.test_os")
    modules = os.environ.get("CPYTHON_TESTS", "test_ctypes test_import").split()
    command = sys.executable, "-m", "test", "-v", *modules

    def outcomes(result):
        return sorted(re.findall(r"^(test\w+ \(.*\)) \.\.\. (ok|FAIL|ERROR)$", result.stdout, re.M))

    plain = outcomes(run(*command, cwd=tmp_path, timeout=3000))
    assert len(plain) > 100
    assert outcomes(run(CTXTRACE, "run", "--", *command, cwd=tmp_path, timeout=3000)) == plain


def test_a_kill_at_any_moment_leaves_every_event_so_far(fake):
    """After each start-up step the program says so, and the trace must hold what was said."""
    cubin = FAKE / "system_kernels.cubin"
    steps = f"init say:call repeat:9999 create say:context cubin:{cubin} say:module"
    steps += " destroy say:context_end"
    randomness = random.Random(0)
    for _ in range(int(os.environ.get("KILLS", "50"))):
        traced, child = fake.start(APP, *steps.split())
        first = child.stdout.readline()
        time.sleep(randomness.uniform(0, 0.005))
        child.kill()
        said = (first + child.stdout.read()).split()
        child.wait()
        child.stdout.close()
        assert traced.process["state"] == "killed"
        assert traced.process["cuda_init"]["result"] == 0
        for kind in ("context", "module", "context_end"):
            assert len(traced.records(kind)) >= said.count(kind)
