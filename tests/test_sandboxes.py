"""Descriptors, dladdr and seccomp filters behave as they do untraced."""

import pytest
from support import CTXTRACE, FAKE, Run, build_c, run, same_both_ways, toolkit


@pytest.mark.parametrize("number", [3, 59, 60, 61, 62])
def test_a_script_may_use_any_descriptor(tmp_path, number):
    script = f"""echo early >&{number}; exec {number}>file
        echo one >&{number}; /bin/echo two >&{number}
        exec {number}>&-; echo late >&{number}; cat file"""
    result = run(CTXTRACE, "run", "-o", "out", "bash", "-c", script, cwd=tmp_path)
    assert (result.stdout, result.stderr.count("Bad file descriptor")) == ("one\ntwo\n", 2)
    assert Run(tmp_path / "out").process["complete"]


@pytest.mark.parametrize("probe", ["fcntl(fd, F_GETFD)", "dup(fd)", "dup2(fd, 200)", "close(fd)"])
def test_no_descriptor_of_the_trace_answers(fake, tmp_path, probe):
    source = f"""int main(void) {{
        start_cuda();
        for (int fd = 3; fd < 100; fd++) printf("%d ", {probe});
    }}"""
    traced = same_both_ways(fake, build_c(tmp_path, "app", source))
    assert (traced.stdout, traced.process["complete"]) == ("-1 " * 97, True)


def test_dladdr_names_the_function_behind_a_wrapper(fake, tmp_path):
    source = """#include <link.h>
    int cudaMalloc(), cuMemAlloc_v2();
    void where(void *function) {
        Dl_info info;
        struct link_map *map;
        dladdr1(function, &info, (void **)&map, RTLD_DL_LINKMAP);
        dladdr(function, &info), printf("%s %s %s\\n", info.dli_fname, info.dli_sname, map->l_name);
    }
    int main(void) {
        void *driver = dlopen("libcuda.so.1", RTLD_NOW), *found;
        int (*look_up)() = dlsym(driver, "cuGetProcAddress_v2");
        where(cudaMalloc), where(cuMemAlloc_v2), where(dlsym(driver, "cuInit")), where(ioctl);
        char *names[] = {"cuLaunchKernel", "cuCtxGetCurrent", "cuFutureLaunch"};
        for (int i = 0; i < 3; i++) look_up(names[i], &found, 12000, 0L, 0L), where(found);
    }"""
    (runtime,) = {path.resolve() for path in toolkit().glob("lib*/libcudart.so.1?")}
    flags = runtime, f"-Wl,-rpath,{runtime.parent}", FAKE / "libcuda.so.1"
    traced = same_both_ways(fake, build_c(tmp_path, "app", "int ioctl();\n" + source, *flags))
    assert (traced.stdout.count("\n"), "ctxtrace.so" in traced.stdout) == (7, False)


FILTER = """#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#define ALLOW(call) BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)
struct sock_filter strict[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), ALLOW(SYS_write), ALLOW(SYS_exit_group),
    ALLOW(SYS_getppid), BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)};
struct sock_filter lenient[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ptrace, 0, 1),
    BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
#define PROGRAM(filter) &(struct sock_fprog){sizeof filter / sizeof *filter, filter}
int main(void) {
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), setenv("CUDA_VISIBLE_DEVICES", "1", 1);
    start_cuda();
    int (*allocate)(void *, long) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2");
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, 0L); // as libseccomp probes
    if (%s) return 9;
    putenv("CUDA_VISIBLE_DEVICES=2"), allocate(&(long){0}, 1L << 50);
    write(1, "done", 4);
    %s;
}"""


@pytest.mark.parametrize(
    ("entering", "ending"),
    [
        ("prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, PROGRAM(strict))", "exit(5)"),
        ("syscall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, PROGRAM(strict))", "_exit(5)"),
        (
            "syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, "
            "PROGRAM(strict))",
            "for (long i = 0; i < 3000000; i++) getppid(); return 5",
        ),
        ("prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT)", "syscall(SYS_exit, 5)"),
    ],
)
def test_a_filter_that_kills(fake, tmp_path, entering, ending):
    app = build_c(tmp_path, "app", FILTER % (entering, ending))
    traced = same_both_ways(fake, app, FAKE_TRUTH=None, FAKE_CONTEXT_LAUNCHES=2)
    assert (traced.status, traced.stdout) == (5, "done")
    assert (traced.process["state"], traced.process["complete"]) == ("sandboxed", False)
    assert traced.process["contexts"][0]["internal_launches"] == 2
    assert run(CTXTRACE, "check", "--max-contexts", 1, traced.folder).returncode == 2


def test_a_filter_that_only_refuses_is_traced(fake, tmp_path):
    entering = "prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, PROGRAM(lenient))"
    traced = same_both_ways(fake, build_c(tmp_path, "app", FILTER % (entering, "return 0")))
    assert (traced.process["complete"], len(traced.process["failed_calls"])) == (True, 1)
