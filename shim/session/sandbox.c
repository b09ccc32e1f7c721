// A seccomp filter may kill the process for any system call of the shim's. So the trace ends just
// before the program installs such a filter, and the shim makes no more calls.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/base/hook.h"
#include "shim/base/objects.h"
#include "shim/base/phase.h"
#include "shim/base/readable.h"
#include "shim/session/process_life.h"

static bool is_harmless_verdict(const struct sock_filter *instruction)
{
    uint32_t action = instruction->k & SECCOMP_RET_ACTION_FULL;
    return BPF_RVAL(instruction->code) == BPF_K &&
           (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
            action == SECCOMP_RET_ERRNO);
}

// Libraries probe for seccomp with a null filter, which the kernel refuses.
static bool filter_may_kill(uintptr_t address)
{
    struct page_cache pages = {0};
    struct sock_fprog filter;
    struct sock_filter instruction;
    if (!read_guarded(&pages, &filter, address, sizeof filter))
        return false;
    for (unsigned i = 0; i < filter.len; i++)
        if (read_guarded(&pages, &instruction, (uintptr_t)(filter.filter + i),
                         sizeof instruction) &&
            BPF_CLASS(instruction.code) == BPF_RET && !is_harmless_verdict(&instruction))
            return true;
    return false;
}

static void before_filter(bool strict, bool filtered, uintptr_t filter)
{
    if (!shim_is_off && (strict || (filtered && filter_may_kill(filter))))
        process_enters_sandbox();
}

static void before_prctl(const uint64_t *arguments)
{
    if ((int)arguments[0] == PR_SET_SECCOMP)
        before_filter((int)arguments[1] == SECCOMP_MODE_STRICT,
                      (int)arguments[1] == SECCOMP_MODE_FILTER, arguments[2]);
}

HOOK(prctl)
{
    before_prctl(call->arguments);
    return (struct hook_result){.pass_to = NEXT(prctl)};
}

HOOK(syscall)
{
    const uint64_t *arguments = call->arguments + 1;
    if ((int)call->arguments[0] == SYS_prctl)
        before_prctl(arguments);
    else if ((int)call->arguments[0] == SYS_seccomp)
        before_filter((int)arguments[0] == SECCOMP_SET_MODE_STRICT && !(int)arguments[1],
                      (int)arguments[0] == SECCOMP_SET_MODE_FILTER, arguments[2]);
    return (struct hook_result){.pass_to = NEXT(syscall)};
}
