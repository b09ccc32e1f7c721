#include "sampler/watched.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/command_line.h"
#include "common/procfs.h"
#include "sampler/remote.h"
#include "sampler/waits.h"

enum { MOST_THREADS = 1024 };

// The first perf event on a machine takes the kernel tens of milliseconds, which a short command
// would have to wait for.
#define PERF_FROM_NS 50000000

static struct watched_thread *new_thread(pid_t pid, pid_t tid)
{
    struct watched_thread *thread = calloc(1, sizeof *thread);
    if (thread)
        *thread =
            (struct watched_thread){.tid = tid,
                                    .call_file = -1,
                                    .time_file = open_proc_file(pid, "task/%d/schedstat", tid)};
    return thread;
}

static void free_thread(struct watched_thread *thread)
{
    close(thread->call_file);
    close(thread->time_file);
    close_perf_ring(&thread->running);
    close_perf_ring(&thread->faults);
    buffer_free(&thread->python_stack.frames);
    free(thread);
}

struct watched *start_watching(pid_t pid, pid_t parent, uint64_t since)
{
    struct watched *process = calloc(1, sizeof *process);
    if (!process)
        return NULL;
    *process = (struct watched){.pid = pid,
                                .parent = parent,
                                .command_file = open_proc_file(pid, "cmdline"),
                                .io_file = open_proc_file(pid, "io"),
                                .threads = new_thread(pid, pid),
                                .mappings.pid = pid,
                                .sample = {{.pid = present(pid), .state = THREAD_UNSEEN}, since}};
    if (process->threads && clock_getcpuclockid(pid, &process->cpu_clock) == 0)
        return process;
    stop_watching(process);
    return NULL;
}

static void forget_program(struct watched *process)
{
    free_interpreter(&process->interpreter);
    free_unwinder(process->unwinder);
    process->unwinder = NULL;
    process->samples = 0;
    for (struct watched_thread *thread = process->threads; thread; thread = thread->next) {
        thread->python_stack.frames.length = 0;
        thread->python_stack.thread = 0;
    }
}

void stop_watching(struct watched *process)
{
    forget_program(process);
    for (struct watched_thread *thread; (thread = process->threads);) {
        process->threads = thread->next;
        free_thread(thread);
    }
    free_mappings(&process->mappings);
    close(process->command_file);
    close(process->io_file);
    free(process);
}

static void tell_once(struct watched *process, enum reason_id reason, int error)
{
    unsigned bit = 1U << (reason - REASON_PROC_UNREADABLE);
    if (!(process->told & bit))
        JOURNAL(unsampled, journal_now(), .pid = present(process->pid),
                .why = {reason, error ? strerror(error) : NULL});
    process->told |= bit;
}

// Another command line means another program, or at most another title.
static void follow_command(struct watched *process)
{
    char all[4096], link[32], program[PATH_MAX] = "";
    ssize_t length = reread(process->command_file, all, sizeof all);
    uint64_t hash = length > 0 ? hash_bytes(all, length) : 0;
    if (!hash || hash == process->command_hash)
        return;
    struct buffer words = {0};
    snprintf(link, sizeof link, "/proc/%d/exe", process->pid);
    filter_command_line(&words, all, length,
                        readlink(link, program, sizeof program - 1) > 0 ? program : NULL, false);
    JOURNAL(watched, process->sample.start + process->sample.is.ns, .pid = present(process->pid),
            .parent = present(process->parent ?: UNKNOWN), .command = texts_in(&words));
    buffer_free(&words);
    process->command_hash = hash;
    forget_program(process);
}

// An interpreter can be loaded at any time, but mostly is at once.
static void look_for_interpreter(struct watched *process)
{
    uint64_t count = ++process->samples;
    if (process->interpreter.state == READABLE_PYTHON || (count & (count - 1) && count % 256))
        return;
    read_mappings(&process->mappings);
    const struct mapping_entry *first =
        process->mappings.entries.length ? (void *)process->mappings.entries.data : NULL;
    if (first && !read_remote(&process->pid, &(char){0}, first->start, 1) && errno != ESRCH &&
        errno != EFAULT)
        tell_once(process, REASON_MEMORY_UNREADABLE, errno);
    find_interpreter(&process->interpreter, &process->mappings);
    if (process->interpreter.state == UNKNOWN_PYTHON && count > 16)
        tell_once(process, REASON_UNKNOWN_PYTHON, 0);
}

static bool read_thread_wait(struct watched *process, struct watched_thread *thread,
                             struct wait *wait)
{
    char line[256];
    if (thread->call_file < 0)
        thread->call_file = open_proc_file(process->pid, "task/%d/syscall", thread->tid);
    if (thread->call_file < 0 || reread(thread->call_file, line, sizeof line) <= 0)
        return false;
    read_wait(process->pid, line, wait);
    return true;
}

static bool read_running_registers(struct watched *process, struct watched_thread *thread,
                                   uint64_t interval, struct registers *registers)
{
    bool with_stack = process->interpreter.state != READABLE_PYTHON;
    if (thread->running.page && thread->running.has_stack != with_stack)
        close_perf_ring(&thread->running);
    if (!thread->running.page && thread->running.fd >= 0 && journal_now() > PERF_FROM_NS &&
        !open_running_samples(&thread->running, thread->tid, interval / 2, with_stack)) {
        thread->running.fd = -1;
        if (errno != ESRCH)
            tell_once(process, REASON_NO_PERF_EVENTS, errno);
    }
    set_perf_period(&thread->running, interval / 2);
    return take_running_sample(&thread->running, registers);
}

// The kernel tells of a fault once it is over. The next one is mostly in the same file.
static void name_faulting_file(struct watched *process, struct watched_thread *thread,
                               struct wait *wait)
{
    if (!thread->faults.page && thread->faults.fd >= 0 &&
        !open_fault_samples(&thread->faults, thread->tid))
        thread->faults.fd = -1;
    thread->last_fault = take_fault_address(&thread->faults) ?: thread->last_fault;
    const struct mapping_entry *file =
        thread->last_fault ? mapping_at(&process->mappings, thread->last_fault) : NULL;
    snprintf(wait->subject, sizeof wait->subject, "%s", file ? file->path : "");
}

// In Python only the innermost native frame adds anything, and not if it is the interpreter's own.
static int64_t add_native_frames(struct watched *process, const struct registers *registers,
                                 int64_t stack)
{
    if (process->interpreter.state != READABLE_PYTHON)
        return sample_native_stack(&process->unwinder, &process->mappings, registers, stack);
    const struct mapping_entry *binary = mapping_at(&process->mappings, registers->pc);
    if (!binary || binary->file_start == process->interpreter.file_start ||
        starts_with(file_name(binary->path), "libc.so"))
        return stack;
    return native_frame(&process->mappings, stack, registers->pc + 1);
}

// Negative if the stack was torn.
static int64_t sample_stack(struct watched *process, struct watched_thread *thread,
                            struct wait *wait, uint64_t interval, int64_t caller)
{
    int64_t stack =
        sample_python_stack(&process->interpreter, &thread->python_stack, thread->tid, caller);
    struct registers registers = {wait->pc, wait->sp};
    if (wait->is_page_fault)
        name_faulting_file(process, thread, wait);
    if (wait->state !=
        THREAD_RUNNING) // what it ran before the wait must not stand for what follows
        take_running_sample(&thread->running, &(struct registers){0});
    else if (!read_running_registers(process, thread, interval, &registers))
        return stack;
    return stack < 0 || !registers.pc ? stack : add_native_frames(process, &registers, stack);
}

static struct watched_thread *thread_with_id(struct watched *process, pid_t tid)
{
    struct watched_thread **link = &process->threads;
    while (*link && (*link)->tid != tid)
        link = &(*link)->next;
    return *link = *link ?: new_thread(process->pid, tid);
}

static void list_threads(struct watched *process)
{
    DIR *tasks = fdopendir(open_proc_file(process->pid, "task"));
    size_t count = 0;
    for (const struct dirent *entry; tasks && count < MOST_THREADS && (entry = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        struct watched_thread *thread = tid ? thread_with_id(process, tid) : NULL;
        if (thread && ++count)
            thread->was_listed = true;
    }
    if (tasks)
        closedir(tasks);
    for (struct watched_thread **link = &process->threads->next, *thread; (thread = *link);) {
        if (thread->was_listed) {
            thread->was_listed = false;
            link = &thread->next;
            continue;
        }
        *link = thread->next;
        process->helper = process->helper == thread ? NULL : process->helper;
        free_thread(thread);
    }
}

// The thread that has run the most since the last look, or NULL.
static struct watched_thread *busiest_thread(struct watched *process)
{
    uint64_t most = 0;
    struct watched_thread *busiest = NULL;
    list_threads(process);
    for (struct watched_thread *thread = process->threads->next; thread; thread = thread->next) {
        char line[96];
        uint64_t cpu_ns = reread(thread->time_file, line, sizeof line) > 0
                              ? strtoull(line, NULL, 10)
                              : thread->cpu_ns;
        if (cpu_ns - thread->cpu_ns > most) {
            most = cpu_ns - thread->cpu_ns;
            busiest = thread;
        }
        thread->cpu_ns = cpu_ns;
    }
    return busiest;
}

static bool has_python_frames(struct watched *process, const struct watched_thread *thread)
{
    const struct python *python = &process->interpreter.python;
    return process->interpreter.state == READABLE_PYTHON &&
           python_innermost_frame(python, python_thread(python, thread->tid));
}

// Whether the main thread's wait can be put down to this thread. One that waits too may be a
// library's idle helper, so it must have Python frames, and not itself wait for a lock or for
// events.
static bool is_at_work(struct watched *process, struct watched_thread *thread,
                       bool main_awaits_lock, struct wait *wait)
{
    if (!thread || !read_thread_wait(process, thread, wait) || wait->state == THREAD_LOCK ||
        wait->state == THREAD_EVENTS)
        return false;
    bool is_busy = wait->state == THREAD_RUNNING || wait->state == THREAD_DISK;
    return (is_busy && main_awaits_lock) ||
           ((is_busy || main_awaits_lock) && has_python_frames(process, thread));
}

// The thread that the main one is waiting for, with its own wait; or NULL. Only a join says which.
static struct watched_thread *find_helper(struct watched *process, const struct wait *main_wait,
                                          bool others_ran, struct wait *wait)
{
    bool awaits_lock = main_wait->state == THREAD_LOCK;
    if (!awaits_lock && main_wait->state != THREAD_EVENTS)
        return NULL;
    int joined = main_wait->thread > 1 && main_wait->thread != process->pid
                     ? open_proc_file(process->pid, "task/%d", main_wait->thread)
                     : -1;
    if (joined >= 0) {
        close(joined);
        struct watched_thread *thread = thread_with_id(process, main_wait->thread);
        return thread && read_thread_wait(process, thread, wait) ? thread : NULL;
    }
    if (is_at_work(process, process->helper, awaits_lock, wait) &&
        (wait->state == THREAD_RUNNING || !others_ran))
        return process->helper;
    if (!others_ran && process->sample.is.state == main_wait->state)
        return NULL;
    struct watched_thread *busiest = busiest_thread(process);
    if (is_at_work(process, busiest, awaits_lock, wait))
        return busiest;
    return is_at_work(process, process->helper, awaits_lock, wait) ? process->helper : NULL;
}

static int64_t newly_read_bytes(struct watched *process)
{
    char text[256];
    const char *line =
        reread(process->io_file, text, sizeof text) > 0 ? strstr(text, "\nread_bytes:") : NULL;
    uint64_t before = process->read_bytes;
    process->read_bytes = line ? strtoull(line + strlen("\nread_bytes:"), NULL, 10) : before;
    return (int64_t)(process->read_bytes - before);
}

static void take_sample(struct watched *process, struct wait *wait, bool others_ran, uint64_t now,
                        uint64_t interval)
{
    struct wait helpers_wait;
    struct sample_record sample = {.pid = present(process->pid),
                                   .stack =
                                       sample_stack(process, process->threads, wait, interval, 0)};
    process->helper =
        sample.stack < 0 ? NULL : find_helper(process, wait, others_ran, &helpers_wait);
    if (process->helper) {
        wait = &helpers_wait;
        sample.tid = present(process->helper->tid);
        sample.stack = sample_stack(process, process->helper, wait, interval, sample.stack);
    }
    process->is_idle = wait->state != THREAD_RUNNING && sample.stack >= 0;
    if (sample.stack < 0) // the next sample gets its time
        return;
    sample.state = wait->state;
    sample.subject = wait->subject;
    sample.awaited = present(wait->child > 0 ? wait->child : UNKNOWN);
    sample.read_bytes = wait->state == THREAD_DISK ? newly_read_bytes(process) : 0;
    journal_sample(&process->sample, &sample, now);
}

static bool has_ended(const struct watched *process)
{
    struct process_stat stat;
    return !read_process_stat(process->pid, &stat) || stat.state == 'Z' || stat.state == 'X';
}

bool sample_process(struct watched *process, uint64_t now, uint64_t interval)
{
    struct timespec cpu;
    struct wait wait;
    if (clock_gettime(process->cpu_clock, &cpu) != 0)
        return false;
    uint64_t ran = cpu.tv_sec * UINT64_C(1000000000) + cpu.tv_nsec - process->cpu_ns;
    process->cpu_ns += ran;
    if (!ran && process->is_idle) {
        journal_sample(&process->sample, NULL, now);
        return true;
    }
    forget_remote_pages();
    follow_command(process);
    bool is_seen = read_thread_wait(process, process->threads, &wait);
    int error = errno;
    // A thread that is ending has no stack left.
    if (!is_seen || (wait.is_page_fault && !wait.sp)) {
        if (has_ended(process))
            return false;
        if (!is_seen)
            tell_once(process, REASON_PROC_UNREADABLE, error);
        journal_sample(
            &process->sample,
            is_seen ? NULL
                    : &(struct sample_record){.pid = present(process->pid), .state = THREAD_UNSEEN},
            now);
        return true;
    }
    look_for_interpreter(process);
    take_sample(process, &wait, ran > interval / 8, now, interval);
    return true;
}
