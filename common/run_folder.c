#include "common/run_folder.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/procfs.h"
#include "common/settings.h"
#include "common/text.h"
#include "common/trace_file.h"

__attribute__((format(printf, 2, 3))) static bool fail(struct run_folder *folder,
                                                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(folder->error, sizeof folder->error, format, arguments);
    va_end(arguments);
    return false;
}

static void append_text(struct buffer *path, const char *text)
{
    buffer_append(path, text, strlen(text));
}

// Job ids and host names may hold anything, a slash included.
static void append_name(struct buffer *path, const char *name)
{
    for (; *name; name++) {
        char piece[4] = {*name};
        unsigned char byte = *name;
        if (byte >= 0x80 || (!isalnum(byte) && !strchr("._-", byte)))
            snprintf(piece, sizeof piece, "_%02x", byte);
        append_text(path, piece);
    }
}

static void append_long(struct buffer *path, long value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%ld", value);
    append_text(path, digits);
}

const char *short_host_name(void)
{
    static struct utsname system;
    if (!*system.nodename && uname(&system) == 0)
        system.nodename[strcspn(system.nodename, "/")] = '\0';
    return system.nodename;
}

static bool append_variable(struct run_folder *folder, struct buffer *path, const char **pattern)
{
    const char *open = *pattern + 1, *close = strchr(open, '}');
    char name[128];
    if (*open != '{' || !close)
        return fail(folder, "%%q in the output path needs a variable, as in %%q{USER}");
    snprintf(name, sizeof name, "%.*s", (int)(close - open - 1), open + 1);
    const char *value = getenv(name);
    if (!value)
        return fail(folder, "the output path uses %s, which is not set", name);
    append_text(path, value);
    *pattern = close;
    return true;
}

static bool expand(struct run_folder *folder, struct buffer *path, const char *pattern,
                   const struct placement *placement)
{
    for (; *pattern; pattern++) {
        if (*pattern != '%' || *++pattern == '%')
            buffer_append(path, pattern, 1);
        else if (*pattern == 'p')
            append_long(path, getpid());
        else if (*pattern == 'h')
            append_name(path, short_host_name());
        else if (*pattern == 'r')
            append_long(path, placement->launcher ? placement->rank : 0);
        else if (*pattern == 'j')
            append_name(path, *placement->job ? placement->job : "job");
        else if (*pattern != 'q')
            return fail(folder,
                        "the output path has %%%.1s; it takes %%p %%h %%r %%j %%q{VAR} and %%%%",
                        pattern);
        else if (!append_variable(folder, path, &pattern))
            return false;
    }
    return true;
}

static bool make_folders(char *path)
{
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return true;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

static void append_process_identity(struct buffer *path, pid_t pid)
{
    struct process_stat stat = {0};
    char suffix[32];
    read_process_stat(pid, &stat);
    uint64_t birth[] = {pid_space_id(), stat.start_ticks};
    snprintf(suffix, sizeof suffix, "-%d-%06" PRIx64, pid, hash_bytes(birth, sizeof birth) >> 40);
    append_name(path, short_host_name());
    append_text(path, suffix);
}

// Job ids can repeat or be missing, so each rank signs the folder and a rerun finds it taken.
static bool claim_rank(const char *folder, long rank, pid_t root)
{
    struct buffer path = {0}, mine = {0}, theirs = {0};
    append_text(&path, folder);
    append_text(&path, "/.rank");
    append_long(&path, rank);
    buffer_append(&path, "", 1);
    append_process_identity(&mine, root);

    bool claimed = true;
    int fd = open(path.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0) {
        write_within_limit(fd, 0, mine.data, mine.length);
        close(fd);
    } else if (read_whole_file(path.data, &theirs) && theirs.length) {
        // An empty claim is a sibling's, caught between its open and its write.
        claimed = theirs.length == mine.length && memcmp(theirs.data, mine.data, mine.length) == 0;
    }
    buffer_free(&path);
    buffer_free(&mine);
    buffer_free(&theirs);
    return claimed;
}

static void append_run_name(struct buffer *path, const struct placement *placement, pid_t root)
{
    if (!is_one_of_many(placement)) {
        append_process_identity(path, root);
        return;
    }
    append_text(path, "job-");
    if (*placement->job) {
        append_name(path, placement->job);
        append_text(path, "-");
    }
    append_text(path, "n");
    append_long(path, placement->size > 0 ? placement->size : 0);
}

static bool create_unclaimed(struct run_folder *folder, const char *path,
                             const struct placement *placement, pid_t root)
{
    // Ranks that run one program after another under the same job id all move on in step.
    for (int serial = 1; serial == 1 || *placement->job; serial++) {
        size_t length =
            snprintf(folder->path, sizeof folder->path, serial == 1 ? "%s" : "%s-%d", path, serial);
        errno = ENAMETOOLONG;
        if (length >= sizeof folder->path || !make_folders(folder->path))
            return fail(folder, "cannot create %s: %m", folder->path);
        if (!is_one_of_many(placement) || claim_rank(folder->path, placement->rank, root))
            return true;
    }
    return fail(folder,
                "%s holds an earlier job, and this launcher gives no job id: "
                "choose a fresh folder with -o or " ENV_OUTPUT,
                folder->path);
}

bool run_folder_create(struct run_folder *folder, const char *output, const char *base,
                       const struct placement *placement, pid_t root)
{
    struct buffer expanded = {0}, path = {0};
    const char *home = getenv("HOME");
    output = output && *output ? output : DEFAULT_OUTPUT;
    if (home && starts_with(output, "~/")) { // no shell expands it in --output=~/x
        append_text(&expanded, home);
        output++;
    }
    bool ok = expand(folder, &expanded, output, placement);
    if (ok) {
        if (!expanded.length || *expanded.data != '/') {
            append_text(&path, base);
            append_text(&path, "/");
        }
        buffer_append(&path, expanded.data, expanded.length);
        if (path.length && path.data[path.length - 1] != '/')
            append_text(&path, "/");
        append_run_name(&path, placement, root);
        buffer_append(&path, "", 1);
        ok = path.failed ? fail(folder, "out of memory")
                         : create_unclaimed(folder, path.data, placement, root);
    }
    buffer_free(&expanded);
    buffer_free(&path);
    return ok;
}

static bool has_shim_preloaded(pid_t pid)
{
    char path[32];
    struct buffer variables = {0};
    bool found = false;
    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    if (read_whole_file(path, &variables))
        for (char *entry = variables.data; entry < variables.data + variables.length;
             entry += strlen(entry) + 1)
            found |= starts_with(entry, "LD_PRELOAD=") && strstr(entry, SHIM_FILE);
    buffer_free(&variables);
    return found;
}

pid_t find_run_root(void)
{
    pid_t root = getpid();
    struct process_stat child, parent;
    if (!read_process_stat(root, &child))
        return root;
    while (child.parent > 0 && read_process_stat(child.parent, &parent) &&
           has_shim_preloaded(child.parent)) {
        // An interactive shell gives each command a process group, and each is a run of its own.
        if (child.terminal && parent.session == child.session && parent.group != child.group)
            break;
        root = child.parent;
        child = parent;
    }
    return root;
}
