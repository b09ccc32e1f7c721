#include "shim/names.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "observer/protocol.h"
#include "shim/config.h"
#include "shim/contexts.h"
#include "shim/counter.h"
#include "shim/describe.h"
#include "shim/driver.h"
#include "shim/gaps.h"
#include "shim/helper.h"
#include "shim/images.h"
#include "shim/kernels.h"
#include "shim/log.h"
#include "shim/objects.h"
#include "shim/record.h"
#include "shim/threads.h"
#include "shim/watcher.h"
#include "shim/window.h"

enum { ANSWER_PATIENCE_MS = 5000, STUCK_SECONDS = 5, GUARD_INTERVAL_MS = 250, FAULT_STATUS = 134 };

// In the order that they are set. cudadebugger.h declares them, and the shim is built without it.
enum { CLIENT_PID, CLIENT_REVISION, SESSION_ID, CAPABILITIES, IPC_FLAG, VARIABLE_COUNT };
static const char *const variable_names[] = {"cudbgApiClientPid", "cudbgApiClientRevision",
                                             "cudbgSessionId", "cudbgDebuggerCapabilities",
                                             "cudbgIpcFlag"};
static volatile uint32_t *variables[VARIABLE_COUNT];

static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic enum { UNUSED, DECLINED, ATTACHED, DETACHED, LOST } state;
static struct helper helper = {.socket = -1};
static struct message *message;
static _Atomic bool kernel_ran_attached, launched_since_check;

bool names_are_attached(void)
{
    return state == ATTACHED;
}

bool names_were_attached(void)
{
    return state >= ATTACHED;
}

static _Noreturn void end_program(const char *reason)
{
    record_source("names", false, reason);
    log_last_words("%s. Ending the program; run it again without --names.", reason);
    struct buffer *out = record_begin(RECORD_exit, now());
    put_int(out, "status", FAULT_STATUS);
    record_end(AT_ONCE);
    NEXT(_exit)(FAULT_STATUS);
    __builtin_unreachable();
}

static void clear_variables(void)
{
    for (int i = VARIABLE_COUNT; i--;)
        *variables[i] = 0;
}

static void tell_driver_to_detach(void)
{
    ((void (*)(void))driver_symbol("cudbgApiDetach"))();
}

static void record_end_of_names(const char *reason)
{
    put_text(record_begin(RECORD_names_end, now()), "reason", reason);
    record_end(AT_ONCE);
}

static void lose_observer(const char *reason)
{
    if (kernel_ran_attached)
        end_program("the observer was stopped, so a device fault may have gone unseen");
    state = LOST;
    clear_variables();
    record_end_of_names(reason);
    warn("no more kernel names: %s.", reason);
}

static bool receive(void)
{
    int ready;
    while ((ready = poll(&(struct pollfd){helper.socket, POLLIN}, 1, ANSWER_PATIENCE_MS)) < 0 &&
           errno == EINTR)
        continue;
    return ready > 0 && recv(helper.socket, message, MAX_MESSAGE_BYTES, MSG_DONTWAIT) > 0;
}

static void take_message(struct call *call)
{
    char reason[96];
    if (message->kind == TOLD_FAULT) {
        snprintf(reason, sizeof reason,
                 "a kernel faulted on GPU %u, and the driver hides that under --names=all",
                 message->device);
        end_program(reason);
    } else if (message->kind == TOLD_MODULE) {
        record_observed_module(call, message->text, message->launches_from_device);
    } else if (message->kind == TOLD_LAUNCH &&
               counter_note_named((int)message->device, message->grid_id)) {
        record_named_launch(message, call_in_thread(message->tid) ?: call);
    }
}

// The caller holds the lock.
static bool ask(struct request request, struct call *call)
{
    if (state != ATTACHED)
        return false;
    bool sent = helper_is_connected(&helper) &&
                send(helper.socket, &request, sizeof request, MSG_NOSIGNAL) > 0;
    while (sent && receive() && message->kind != TOLD_FAILURE) {
        if (message->kind == TOLD_ALL)
            return true;
        take_message(call);
    }
    // After a fault in a large grid, the driver never finishes suspending the GPU.
    if (sent && request.kind == ASK_FAULTS &&
        poll(&(struct pollfd){helper.socket, POLLRDHUP}, 1, 0) == 0)
        end_program("the GPU does not answer the observer, which is how a fault in a large kernel "
                    "shows under --names=all");
    lose_observer(message->kind == TOLD_FAILURE ? message->text : "the observer was stopped");
    return false;
}

static void ask_locked(struct request request, struct call *call)
{
    if (state != ATTACHED)
        return;
    OWN_WORK;
    HOLD(&names_lock);
    ask(request, call);
}

void names_collect(struct call *call)
{
    ask_locked((struct request){ASK_EVENTS}, call);
}

void names_check_for_faults(void)
{
    if (kernel_ran_attached)
        ask_locked((struct request){ASK_FAULTS}, NULL);
}

static void notice_loss(void)
{
    // A thread that is detaching holds the lock, and may be stuck in the driver too.
    if (!lock_within(&names_lock, SECONDS(STUCK_SECONDS)))
        end_program("the observer was stopped while the driver was waiting for it");
    ask((struct request){ASK_EVENTS}, NULL);
    unlock(&names_lock);
}

// A faulted kernel can leave the program waiting for ever, and so can an observer that was killed.
static void guard(void)
{
    while (state == ATTACHED) {
        if (poll(&(struct pollfd){helper.socket, POLLRDHUP}, 1, GUARD_INTERVAL_MS) > 0)
            notice_loss();
        else if (!process_is_past_cuda && live_context_count())
            names_check_for_faults();
    }
    // The driver notices a lost observer by itself, unless it was already waiting for it.
    if (state == LOST && start_thread(tell_driver_to_detach) && a_call_outlasts(STUCK_SECONDS))
        end_program("the observer was stopped while the driver was waiting for it");
}

static const char *obstacle(bool other_tool_present, char *path)
{
    struct object shim;
    for (int i = 0; i < VARIABLE_COUNT; i++)
        if (!(variables[i] = driver_symbol(variable_names[i])))
            return "this driver has no Debugger API";
    if (other_tool_present)
        return "another debugger or profiler is attached";
    if (getenv("CUDA_MPS_PIPE_DIRECTORY") || access("/tmp/nvidia-mps/control", F_OK) == 0)
        return "the Debugger API does not work under MPS";
    if (!driver_symbol("cudbgApiDetach") || !driver_symbol("cudbgResumeForAttachDetach"))
        return "this driver cannot detach a debugger";
    if (!object_at((const void *)names_attach, &shim) || !realpath(shim.path, path) ||
        strlen(path) + sizeof OBSERVER_FILE > PATH_MAX)
        return "the shim cannot find its own folder";
    memcpy((char *)file_name(path), OBSERVER_FILE, sizeof OBSERVER_FILE);
    return access(path, X_OK) == 0 ? NULL
                                   : "this ctxtrace was built without CUDA 13's cudadebugger.h";
}

static const char *start_observer(const char *path)
{
    message = allocate(MAX_MESSAGE_BYTES);
    if (!message || !helper_start(&helper, path, driver_path()))
        return "the observer could not be started";
    bool answered = receive();
    if (answered && message->kind == TOLD_READY)
        return NULL;
    helper_reap(&helper);
    return answered ? message->text : "the observer did not answer";
}

void names_attach(bool other_tool_present)
{
    static char path[PATH_MAX];
    if (config()->names == NAMES_OFF || state != UNUSED)
        return;
    OWN_WORK;
    HOLD(&names_lock);
    if (state != UNUSED)
        return;
    const char *reason = obstacle(other_tool_present, path) ?: start_observer(path);
    if (reason) {
        state = DECLINED;
        record_source("names", false, reason);
        warn("no kernel names: %s. Using the default mode.", reason);
        return;
    }
    // NOLINTNEXTLINE(*NullDereference): start_observer has allocated the message
    const uint32_t values[] = {helper.pid, message->revision, OBSERVER_SESSION,
                               message->capabilities, 1};
    for (int i = 0; i < VARIABLE_COUNT; i++)
        *variables[i] = values[i];
    state = ATTACHED;
    record_source("names", true, config()->names == NAMES_ALL ? "all" : "until the first kernel");
    start_thread(guard);
}

void names_detach(const char *reason)
{
    if (state != ATTACHED)
        return;
    OWN_WORK;
    HOLD(&names_lock);
    if (!ask((struct request){kernel_ran_attached ? ASK_FAULTS : ASK_EVENTS}, NULL))
        return;
    kernel_ran_attached = false;
    tell_driver_to_detach();
    if (!ask((struct request){ASK_DETACH,
                              *(volatile uint32_t *)driver_symbol("cudbgResumeForAttachDetach")},
             NULL))
        return;
    clear_variables();
    // Faults stay hidden until the observer has finalised and exited.
    send(helper.socket, "", 1, MSG_NOSIGNAL);
    helper_reap(&helper);
    record_end_of_names(reason);
    state = DETACHED;
}

void names_abandon(void)
{
    if (state != ATTACHED)
        return;
    HOLD(&names_lock);
    state = DETACHED;
    clear_variables();
    shutdown(helper.socket, SHUT_RDWR);
    helper_reap(&helper);
}

void names_before_call(struct call *call)
{
    if (!(call->entry->traits & KERNEL) && call->entry->kind != CALL_LAUNCH_GRAPH)
        return;
    if (state != ATTACHED)
        return;
    if (config()->names == NAMES_ALL) {
        kernel_ran_attached = true;
        return;
    }
    // The launch would load its module, and that module's zero-fills are still worth naming.
    CUfunction function;
    call->id = next_call_id();
    self.depth++;
    set_calling(self.thread, call->entry);
    if (call->entry->traits & KERNEL && is_library_kernel((const void *)call_subject(call)))
        driver.kernel_function(&function, (CUkernel)call_subject(call));
    self.depth--;
    names_collect(call);
    names_detach("the first kernel is about to run");
    set_calling(self.thread, NULL);
}

// A check stops the GPU for some 12 ms. Past this allowance the guard's timer must do.
static void check_at_synchronisation(void)
{
    static _Atomic uint64_t spent;
    if (!kernel_ran_attached || spent > MILLISECONDS(100) + now() / 100 ||
        !atomic_exchange(&launched_since_check, false))
        return;
    uint64_t start = now();
    names_check_for_faults();
    spent += now() - start;
}

void names_after_call(struct call *call)
{
    enum call_kind kind = call->entry->kind;
    if (state != ATTACHED)
        return;
    if (!(call->entry->traits & INERT))
        names_collect(call);
    if (call->entry->traits & KERNEL || kind == CALL_LAUNCH_GRAPH)
        launched_since_check = true;
    if (kind == CALL_SYNC_CONTEXT || kind == CALL_WAIT ||
        (kind == CALL_COPY && call->entry->stream == DEFAULT_STREAM))
        check_at_synchronisation();
}

void names_reset_in_child(void)
{
    pthread_mutex_init(&names_lock, NULL);
    if (state == ATTACHED && helper_is_connected(&helper))
        close(helper.socket);
    state = state == UNUSED ? UNUSED : DECLINED;
}
