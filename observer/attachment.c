#include "observer/attachment.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "observer/protocol.h"
#include "observer/spawning.h"
#include "shim/base/config.h"
#include "shim/base/log.h"
#include "shim/base/objects.h"
#include "shim/count/counter.h"
#include "shim/cuda/contexts.h"
#include "shim/cuda/driver.h"
#include "shim/cuda/images.h"
#include "shim/cuda/kernels.h"
#include "shim/output/coverage.h"
#include "shim/output/trace.h"

// No answer about faults ends the program, and a GPU that others keep busy is slow to give one.
enum { FAULTS_PATIENCE_MS = 20000 };
enum { ANSWER_PATIENCE_MS = 5000, STUCK_SECONDS = 5, GUARD_INTERVAL_MS = 250, FAULT_STATUS = 134 };

// In the order that they are set. cudadebugger.h declares them, and the shim is built without it.
enum { CLIENT_PID, CLIENT_REVISION, SESSION_ID, CAPABILITIES, IPC_FLAG, VARIABLE_COUNT };
static const char *const variable_names[] = {"cudbgApiClientPid", "cudbgApiClientRevision",
                                             "cudbgSessionId", "cudbgDebuggerCapabilities",
                                             "cudbgIpcFlag"};
static volatile uint32_t *variables[VARIABLE_COUNT];

DEFINE_LOCK(observer_lock, RANK_OBSERVER);
static _Atomic enum { UNUSED, DECLINED, ATTACHED, DETACHED, LOST } state;
static struct observer observer = {.socket = -1};
static struct message *message;
static _Atomic bool kernel_ran_attached, launched_since_check;

static _Noreturn void end_program(struct reason why)
{
    record_source(SOURCE_OBSERVER, false, why);
    log_last_words("%s. Ending the program; run it again without --names.", IN_WORDS(why));
    WRITE_RECORD(exit, now(), AT_ONCE, .status = present(FAULT_STATUS));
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

static void record_leaving(struct reason why)
{
    source_sees_modules = false;
    WRITE_RECORD(names_end, now(), AT_ONCE, .why = why);
    end_coverage(EVIDENCE(MODULES), why);
}

static void lose_observer(struct reason why)
{
    if (kernel_ran_attached)
        end_program(BECAUSE(FAULT_UNSEEN));
    state = LOST;
    clear_variables();
    record_leaving(why);
    warn("no more kernel names: %s.", IN_WORDS(why));
}

static struct reason failure_told(struct reason otherwise)
{
    return message->kind == TOLD_FAILURE ? (struct reason){message->failure, message->text}
                                         : otherwise;
}

static bool receive(int patience_ms)
{
    int ready;
    while ((ready = poll(&(struct pollfd){observer.socket, POLLIN}, 1, patience_ms)) < 0 &&
           errno == EINTR)
        continue;
    return ready > 0 && recv(observer.socket, message, MAX_MESSAGE_BYTES, MSG_DONTWAIT) > 0;
}

static void take_launch(struct call *call)
{
    if (counter_note_named((int)message->device, message->grid_id))
        record_named_launch((struct gap_record){.device = present(message->device),
                                                .internal = 1,
                                                .grid_id = present((int64_t)message->grid_id),
                                                .name = message->length ? message->text : NULL,
                                                .grid = message->grid,
                                                .block = message->block,
                                                .tid = present(message->tid)},
                            call_in_thread(message->tid) ?: call);
}

static void take_message(struct call *call)
{
    if (message->kind == TOLD_FAULT)
        end_program(BECAUSE(KERNEL_FAULTED, NUMBER_AS_DETAIL(message->device)));
    else if (message->kind == TOLD_MODULE)
        record_module(call, message->module, message->text, message->length);
    else if (message->kind == TOLD_LAUNCH)
        take_launch(call);
}

// The caller holds the lock.
static bool ask(struct request request, struct call *call)
{
    if (state != ATTACHED)
        return false;
    bool sent = observer_is_connected(&observer) &&
                send(observer.socket, &request, sizeof request, MSG_NOSIGNAL) > 0;
    int patience_ms = request.kind == ASK_FAULTS ? FAULTS_PATIENCE_MS : ANSWER_PATIENCE_MS;
    while (sent && receive(patience_ms) && message->kind != TOLD_FAILURE) {
        if (message->kind == TOLD_ALL)
            return true;
        take_message(call);
    }
    // After a fault in a large grid, the driver never finishes suspending the GPU.
    if (sent && request.kind == ASK_FAULTS &&
        poll(&(struct pollfd){observer.socket, POLLRDHUP}, 1, 0) == 0)
        end_program(BECAUSE(GPU_SILENT));
    lose_observer(failure_told(BECAUSE(OBSERVER_STOPPED)));
    return false;
}

static void ask_locked(struct request request, struct call *call)
{
    if (state != ATTACHED)
        return;
    OWN_WORK;
    HOLD(&observer_lock);
    ask(request, call);
}

// `call` has just returned on this thread, or is NULL.
static void collect(struct call *call)
{
    ask_locked((struct request){ASK_EVENTS}, call);
}

static void check_for_faults(void)
{
    if (kernel_ran_attached)
        ask_locked((struct request){ASK_FAULTS}, NULL);
}

static void notice_loss(void)
{
    // A thread that is detaching holds the lock, and may be stuck in the driver too.
    if (!lock_within(&observer_lock, SECONDS(STUCK_SECONDS)))
        end_program(BECAUSE(DRIVER_STUCK));
    ask((struct request){ASK_EVENTS}, NULL);
    unlock(&observer_lock);
}

// A faulted kernel can leave the program waiting for ever, and so can an observer that was killed.
static void guard(void)
{
    while (state == ATTACHED) {
        if (poll(&(struct pollfd){observer.socket, POLLRDHUP}, 1, GUARD_INTERVAL_MS) > 0)
            notice_loss();
        else if (!process_is_past_cuda && live_contexts)
            check_for_faults();
    }
    // The driver notices a lost observer by itself, unless it was already waiting for it.
    if (state == LOST && start_own_thread(tell_driver_to_detach, NULL) &&
        a_call_outlasts(STUCK_SECONDS))
        end_program(BECAUSE(DRIVER_STUCK));
}

static enum reason_id what_the_driver_lacks(void)
{
    for (int i = 0; i < VARIABLE_COUNT; i++)
        if (!(variables[i] = driver_symbol(variable_names[i])))
            return REASON_NO_DEBUGGER_API;
    if (getenv("CUDA_MPS_PIPE_DIRECTORY") || access("/tmp/nvidia-mps/control", F_OK) == 0)
        return REASON_UNDER_MPS;
    if (!driver_symbol("cudbgApiDetach") || !driver_symbol("cudbgResumeForAttachDetach"))
        return REASON_CANNOT_DETACH;
    return REASON_NONE;
}

// Returns why it did not.
static struct reason start_observer(void)
{
    static char path[PATH_MAX + sizeof OBSERVER_FILE];
    struct object shim;
    enum reason_id lack = what_the_driver_lacks();
    if (lack)
        return (struct reason){lack};
    if (!object_at(path, &shim) || !realpath(shim.path, path))
        return BECAUSE(OBSERVER_NOT_STARTED);
    memcpy((char *)file_name(path), OBSERVER_FILE, sizeof OBSERVER_FILE);
    if (access(path, X_OK) != 0)
        return BECAUSE(NO_OBSERVER);
    message = allocate(MAX_MESSAGE_BYTES);
    if (!message || !observer_start(&observer, path, driver_path()))
        return BECAUSE(OBSERVER_NOT_STARTED);
    if (receive(ANSWER_PATIENCE_MS) && message->kind == TOLD_READY)
        return BECAUSE(NONE);
    observer_reap(&observer);
    return failure_told(BECAUSE(OBSERVER_NOT_STARTED));
}

static bool attach(struct reason obstacle)
{
    if (config()->names == NAMES_OFF || state != UNUSED)
        return false;
    OWN_WORK;
    HOLD(&observer_lock);
    struct reason failure = obstacle.id ? obstacle : start_observer();
    if (failure.id) {
        state = DECLINED;
        record_source(SOURCE_OBSERVER, false, failure);
        warn("no kernel names: %s. Using the default mode.", IN_WORDS(failure));
        return false;
    }
    // NOLINTNEXTLINE(*NullDereference): start_observer has allocated the message
    const uint32_t values[] = {observer.pid, message->revision, OBSERVER_SESSION,
                               message->capabilities, 1};
    for (int i = 0; i < VARIABLE_COUNT; i++)
        *variables[i] = values[i];
    state = ATTACHED;
    source_sees_modules = true;
    record_source(SOURCE_OBSERVER, true,
                  config()->names == NAMES_ALL ? BECAUSE(WHOLE_WINDOW)
                                               : BECAUSE(UNTIL_FIRST_KERNEL));
    end_coverage(EVIDENCE_OF_CUPTI & ~EVIDENCE(MODULES), BECAUSE(OBSERVER_INSTEAD));
    start_own_thread(guard, NULL);
    return true;
}

static void detach(struct reason why)
{
    if (state != ATTACHED)
        return;
    OWN_WORK;
    HOLD(&observer_lock);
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
    send(observer.socket, "", 1, MSG_NOSIGNAL);
    observer_reap(&observer);
    record_leaving(why);
    state = DETACHED;
}

// cuInit failed, so there is no debugging session to end.
static void abandon(void)
{
    if (state != ATTACHED)
        return;
    HOLD(&observer_lock);
    state = DETACHED;
    clear_variables();
    shutdown(observer.socket, SHUT_RDWR);
    observer_reap(&observer);
}

static void before_call(struct call *call)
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
    collect(call);
    detach(BECAUSE(FIRST_KERNEL));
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
    check_for_faults();
    spent += now() - start;
}

static void after_call(struct call *call)
{
    enum call_kind kind = call->entry->kind;
    if (state != ATTACHED)
        return;
    if (!(call->entry->traits & INERT))
        collect(call);
    if (call->entry->traits & KERNEL || kind == CALL_LAUNCH_GRAPH)
        launched_since_check = true;
    if (kind == CALL_SYNC_CONTEXT || kind == CALL_WAIT ||
        (kind == CALL_COPY && call->entry->stream == DEFAULT_STREAM))
        check_at_synchronisation();
}

static void after_marker(void)
{
    collect(NULL);
}

static void before_teardown(void)
{
    check_for_faults();
    collect(NULL);
}

static bool finish_window(bool gpu_is_idle)
{
    if (state == ATTACHED && !gpu_is_idle)
        return false;
    detach(BECAUSE(WINDOW_CLOSED));
    return true;
}

static void yield(struct reason why, const void *function)
{
    (void)function;
    detach(why);
    warn("the program wants CUPTI, which the driver withholds after --names; its profile may be "
         "empty.");
}

const struct source observer_source = {
    .prepare = attach,
    .abandon = abandon,
    .before_call = before_call,
    .after_call = after_call,
    .after_marker = after_marker,
    .before_teardown = before_teardown,
    .finish_window = finish_window,
    .stop = detach,
    .yield = yield,
};

ON(forked_child)
{
    if (state == ATTACHED && observer_is_connected(&observer))
        close(observer.socket);
    state = state == UNUSED ? UNUSED : DECLINED;
}
