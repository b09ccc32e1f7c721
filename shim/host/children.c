// Follows exec and spawn: children that the preload will not reach, and the compilers that a
// program runs.
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/base/config.h"
#include "shim/base/objects.h"
#include "shim/host/child_programs.h"
#include "shim/host/loader.h"
#include "shim/output/trace.h"

enum { MAX_PATH = 512, MAX_REAPED = 2000 };

struct child {
    const char *name;
    bool search_path, replaces_us;
    char *const *variables;
    pid_t pid; // 0 if unknown
    uint64_t time;
};

static void encode_spawn(struct buffer *out, const struct child *child, const char *path,
                         enum reason_id missed, bool uncertain)
{
    ENCODE(out, spawn, child->time, .program = path, .pid = present(child->pid ?: UNKNOWN),
           .missed = {missed}, .uncertain = uncertain);
}

static void note_child(const struct child *child)
{
    char path[MAX_PATH];
    KEEP_ERRNO;
    // Other processes leave no file, and should not pay for looking at their children.
    bool watched = trace_has_file() || config()->run_folder || is_one_of_many(&config()->placement);
    if (!watched || self.own || !child->name ||
        !find_program(child->name, child->search_path, path, sizeof path))
        return;
    struct buffer record = {0};
    enum reason_id untraced = why_out_of_reach(path, child->variables, config()->run_folder);
    if (untraced || is_gateway(path)) {
        encode_spawn(&record, child, path, untraced ?: REASON_GATEWAY,
                     !untraced || is_gateway(path));
        trace_write_aside(&record);
    } else if (is_compiler(path)) {
        encode_spawn(&record, child, path, REASON_NONE, false);
        trace_append_unlocked(&record);
    }
    buffer_free(&record);
    if (child->replaces_us && record_totals())
        WRITE_RECORD(exec, now(), AT_ONCE, .program = path);
}

// No shim saw `ctxtrace run` start this process.
__attribute__((constructor)) static void note_root_gateway(void)
{
    KEEP_ERRNO;
    struct buffer record = {0};
    if (shim_is_off || !config()->is_root || !is_gateway(program_invocation_name))
        return;
    encode_spawn(&record, &(struct child){.pid = getpid()}, program_invocation_name, REASON_GATEWAY,
                 true);
    trace_write_aside(&record);
    buffer_free(&record);
}

static void note_exec(const char *name, bool search_path, char *const variables[])
{
    if (!shim_is_off)
        note_child(&(struct child){name, search_path, true, variables, getpid(), now()});
}

EXPORT int execve(const char *path, char *const arguments[], char *const variables[])
{
    note_exec(path, false, variables);
    return NEXT(execve)(path, arguments, variables);
}

EXPORT int execv(const char *path, char *const arguments[])
{
    note_exec(path, false, environ);
    return NEXT(execv)(path, arguments);
}

EXPORT int execvpe(const char *name, char *const arguments[], char *const variables[])
{
    note_exec(name, true, variables);
    return NEXT(execvpe)(name, arguments, variables);
}

EXPORT int execvp(const char *name, char *const arguments[])
{
    note_exec(name, true, environ);
    return NEXT(execvp)(name, arguments);
}

// The kernel takes a path from a descriptor, and so does /proc.
static void note_exec_at(int fd, const char *name, char *const variables[])
{
    char path[MAX_PATH];
    snprintf(path, sizeof path, "/proc/self/fd/%d%s%s", fd, *name ? "/" : "", name);
    note_exec(fd == AT_FDCWD || *name == '/' ? name : path, false, variables);
}

EXPORT int fexecve(int fd, char *const arguments[], char *const variables[])
{
    note_exec_at(fd, "", variables);
    return NEXT(fexecve)(fd, arguments, variables);
}

// glibc has it only since 2.34.
EXPORT int wrapped_execveat(int fd, const char *name, char *const arguments[],
                            char *const variables[], int flags) __asm__("execveat");
EXPORT int wrapped_execveat(int fd, const char *name, char *const arguments[],
                            char *const variables[], int flags)
{
    note_exec_at(fd, name, variables);
    return (int)syscall(SYS_execveat, fd, name, arguments, variables, flags);
}

enum exec_form { BY_PATH, BY_NAME, WITH_VARIABLES };

static int exec_listed(enum exec_form form, const char *name, const char *first, va_list list)
{
    size_t count = 1;
    va_list counting;
    va_copy(counting, list);
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char *arguments[count];
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(list, char *);
    if (form == WITH_VARIABLES)
        return execve(name, arguments, va_arg(list, char *const *));
    return form == BY_NAME ? execvp(name, arguments) : execv(name, arguments);
}

#define LISTED_EXEC(function, form)                               \
    EXPORT int function(const char *name, const char *first, ...) \
    {                                                             \
        va_list list;                                             \
        va_start(list, first);                                    \
        int result = exec_listed(form, name, first, list);        \
        va_end(list);                                             \
        return result;                                            \
    }

LISTED_EXEC(execl, BY_PATH)
LISTED_EXEC(execlp, BY_NAME)
LISTED_EXEC(execle, WITH_VARIABLES)

#define SPAWN(function, search_path)                                                             \
    EXPORT int function(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions, \
                        const posix_spawnattr_t *attributes, char *const arguments[],            \
                        char *const variables[])                                                 \
    {                                                                                            \
        if (shim_is_off)                                                                         \
            return NEXT(function)(pid, name, actions, attributes, arguments, variables);         \
        struct child child = {name, search_path, false, variables, 0, now()};                    \
        int error = NEXT(function)(&child.pid, name, actions, attributes, arguments, variables); \
        if (!error && pid)                                                                       \
            *pid = child.pid;                                                                    \
        if (!error)                                                                              \
            note_child(&child);                                                                  \
        return error;                                                                            \
    }

SPAWN(posix_spawn, false)
SPAWN(posix_spawnp, true)

static void note_shell(void)
{
    if (!shim_is_off)
        note_child(&(struct child){"/bin/sh", .variables = environ, .time = now()});
}

EXPORT int system(const char *command)
{
    note_shell();
    return NEXT(system)(command);
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    note_shell();
    return NEXT(popen)(command, mode);
}

// This gives a compiler's end. It is often called from a SIGCHLD handler.
static pid_t note_reaped(pid_t pid)
{
    static _Atomic unsigned count;
    KEEP_ERRNO;
    if (pid > 0 && !self.own && count <= MAX_REAPED && trace_is_open()) {
        struct buffer record = {0};
        if (count++ < MAX_REAPED)
            ENCODE(&record, reaped, now(), .pid = present(pid));
        else
            ENCODE(&record, coverage_end, now(), .evidence = EVIDENCE_CHILDREN,
                   .why = BECAUSE(TOO_MANY, NUMBER_AS_DETAIL(MAX_REAPED)));
        trace_append_unlocked(&record);
        buffer_free(&record);
    }
    return pid;
}

EXPORT pid_t wait(int *status)
{
    return note_reaped(NEXT(wait)(status));
}

EXPORT pid_t waitpid(pid_t pid, int *status, int options)
{
    return note_reaped(NEXT(waitpid)(pid, status, options));
}

EXPORT pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    return note_reaped(NEXT(wait4)(pid, status, options, usage));
}
