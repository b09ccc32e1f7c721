#include "sampler/sampler.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/procfs.h"
#include "sampler/watched.h"

#define SHORTEST_INTERVAL_NS 5000000
#define LONGEST_INTERVAL_NS 1000000000
#define WRITING_INTERVAL_NS 500000000

// An interval is at least this share of the run's age, so a run of any length has few samples; and
// this many times what a round of samples costs.
enum { SHARE_OF_AGE = 1000, SHARE_OF_AGE_WHEN_READY = 250, TIMES_ITS_COST = 50 };

enum { MOST_PIDS = 1 << 22, MOST_PROCESSES = 512, TICKS_A_FULL_SEARCH = 32 };

static struct sampler {
    struct watched *processes;
    unsigned process_count;
    pid_t command, stranger;
    DIR *all_processes;
    long newest_entry;
    unsigned char *known; // a bit for each pid that has been looked at
    uint64_t ticks, last_tick, next_tick, last_write, interval, cost, cpu_ns;
    bool is_ready;
} sampler;

void sampler_start(const char *folder)
{
    journal_start(folder);
    sampler = (struct sampler){.next_tick = SHORTEST_INTERVAL_NS, .interval = SHORTEST_INTERVAL_NS};
}

static void watch(pid_t pid, pid_t parent)
{
    struct watched *process = sampler.process_count < MOST_PROCESSES
                                  ? start_watching(pid, parent, sampler.last_tick)
                                  : NULL;
    if (!process)
        return;
    // At the end, so that a parent is written before its children.
    struct watched **link = &sampler.processes;
    while (*link)
        link = &(*link)->next;
    *link = process;
    sampler.process_count++;
}

void sampler_watch(pid_t command, pid_t stranger)
{
    // Each thread takes a few descriptors. The command has its own limit by now.
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    sampler.command = command;
    sampler.stranger = stranger;
    watch(command, 0);
}

static bool is_watched(pid_t pid)
{
    for (const struct watched *process = sampler.processes; process; process = process->next)
        if (process->pid == pid)
            return true;
    return false;
}

static void watch_if_descendant(pid_t pid)
{
    struct process_stat stat;
    if (pid == sampler.stranger || is_watched(pid) || !read_process_stat(pid, &stat) ||
        stat.state == 'Z')
        return;
    if (stat.parent == getpid()) // an orphan
        watch(pid, sampler.command);
    else if (is_watched(stat.parent))
        watch(pid, stat.parent);
}

// /proc lists processes by pid, so new ones come after the last that were new, until pids wrap
// around. Those that were there before the command need no look.
static void find_new_processes(void)
{
    bool is_first = !sampler.known, is_full = is_first || sampler.ticks % TICKS_A_FULL_SEARCH == 0;
    unsigned char *known = is_full ? calloc(MOST_PIDS / 8, 1) : sampler.known;
    sampler.all_processes = sampler.all_processes ?: opendir("/proc");
    if (!known || !sampler.all_processes) {
        free(is_full ? known : NULL);
        return;
    }
    seekdir(sampler.all_processes, is_full ? 0 : sampler.newest_entry);
    bool has_news = false;
    long place = telldir(sampler.all_processes);
    for (const struct dirent *entry; (entry = readdir(sampler.all_processes));
         place = telldir(sampler.all_processes)) {
        pid_t pid = (pid_t)(strtol(entry->d_name, NULL, 10) % MOST_PIDS);
        if (!pid)
            continue;
        if (is_first ? pid >= sampler.command : !(sampler.known[pid / 8] >> pid % 8 & 1)) {
            watch_if_descendant(pid);
            sampler.newest_entry = has_news ? sampler.newest_entry : place;
            has_news = true;
        }
        known[pid / 8] |= 1 << pid % 8;
    }
    if (is_full)
        free(sampler.known);
    sampler.known = known;
}

static void end_watch(struct watched **link, uint64_t now, int signal)
{
    struct watched *process = *link;
    journal_sample(&process->sample, NULL, now);
    journal_close_sample(&process->sample);
    JOURNAL(watched_end, now, .pid = present(process->pid), .signal = present(signal));
    *link = process->next;
    sampler.process_count--;
    stop_watching(process);
}

static void sample_all(uint64_t now)
{
    for (struct watched **link = &sampler.processes; *link;) {
        // The command's end is told by whoever waits for it.
        if (sample_process(*link, now, sampler.interval) || (*link)->pid == sampler.command)
            link = &(*link)->next;
        else
            end_watch(link, now, UNKNOWN);
    }
}

// So that a hang shows while it lasts, and after a kill of the whole job.
static void write_now_and_then(uint64_t now)
{
    if (now - sampler.last_write < WRITING_INTERVAL_NS + now / 100)
        return;
    for (struct watched *process = sampler.processes; process; process = process->next)
        journal_close_sample(&process->sample);
    journal_flush();
    sampler.last_write = now;
}

static uint64_t choose_interval(uint64_t now)
{
    struct timespec cpu;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    uint64_t cpu_ns = cpu.tv_sec * UINT64_C(1000000000) + cpu.tv_nsec;
    // An average, because one dear round must not leave a long time unwatched.
    sampler.cost = sampler.cpu_ns ? (31 * sampler.cost + cpu_ns - sampler.cpu_ns) / 32 : 0;
    sampler.cpu_ns = cpu_ns;
    uint64_t interval = now / (sampler.is_ready ? SHARE_OF_AGE_WHEN_READY : SHARE_OF_AGE);
    interval = interval > TIMES_ITS_COST * sampler.cost ? interval : TIMES_ITS_COST * sampler.cost;
    interval = interval > SHORTEST_INTERVAL_NS ? interval : SHORTEST_INTERVAL_NS;
    return interval < LONGEST_INTERVAL_NS ? interval : LONGEST_INTERVAL_NS;
}

uint64_t sampler_tick(void)
{
    uint64_t now = journal_now();
    if (now < sampler.next_tick)
        return sampler.next_tick - now;
    find_new_processes();
    sample_all(now);
    write_now_and_then(now);
    sampler.ticks++;
    sampler.last_tick = now;
    sampler.interval = choose_interval(now);
    sampler.next_tick = now + sampler.interval;
    now = journal_now();
    return now < sampler.next_tick ? sampler.next_tick - now : 0;
}

void sampler_note_ready(void)
{
    sampler.is_ready = true;
    sampler.last_write = 0;
}

unsigned each_watched_process(void (*visit)(pid_t pid, void *data), void *data)
{
    unsigned count = 0;
    find_new_processes();
    for (const struct watched *process = sampler.processes; process; process = process->next) {
        struct process_stat stat;
        if (read_process_stat(process->pid, &stat) && stat.state != 'Z' && ++count && visit)
            visit(process->pid, data);
    }
    return count;
}

void sampler_finish(int wait_status, bool keep)
{
    uint64_t now = journal_now();
    while (sampler.processes) {
        bool was_killed = sampler.processes->pid == sampler.command && WIFSIGNALED(wait_status);
        end_watch(&sampler.processes, now, was_killed ? WTERMSIG(wait_status) : UNKNOWN);
    }
    journal_finish(keep && sampler.ticks);
    if (sampler.all_processes)
        closedir(sampler.all_processes);
    free(sampler.known);
}
