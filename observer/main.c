// A client of the CUDA Debugger API. The shim starts it as: observer LIBCUDA PID
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "observer/events.h"
#include "observer/outbox.h"

#define QUOTED(name) #name
#define NAME_OF(macro) QUOTED(macro)

static pid_t program;
static int doorbell;

static _Noreturn void give_up(struct reason why)
{
    outbox_add(&(struct message){TOLD_FAILURE, .failure = why.id}, why.detail,
               why.detail ? strlen(why.detail) : 0);
    outbox_send();
    _exit(1);
}

// The API's calls can block for ever once the program is gone.
static void *follow_program(void *unused)
{
    struct pollfd socket = {OBSERVER_SOCKET, POLLRDHUP};
    while (poll(&socket, 1, 200) <= 0 && kill(program, 0) == 0)
        continue;
    _exit(0);
    return unused;
}

static void ring(CUDBGEventCallbackData *data)
{
    (void)data;
    eventfd_write(doorbell, 1);
}

static void *need(void *library, const char *name)
{
    void *address = dlsym(library, name);
    if (!address)
        give_up(BECAUSE(NO_DEBUGGER_API));
    return address;
}

static uint32_t connect_to_driver(const char *path)
{
    uint32_t major = 0, minor = 0, revision = 0;
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        give_up(BECAUSE(OTHER, dlerror()));
    __typeof__(&cudbgGetAPIVersion) get_version = need(library, "cudbgGetAPIVersion");
    __typeof__(&cudbgGetAPI) get_api = need(library, "cudbgGetAPI");
    if (!dlopen("libcudadebugger.so.1", RTLD_LAZY))
        give_up(BECAUSE(NO_DEBUGGER_LIBRARY));
    if (get_version(&major, &minor, &revision) != CUDBG_SUCCESS || major < 13)
        give_up(BECAUSE(OLD_DEBUGGER_API));
    if (revision >
        CUDBG_API_VERSION_REVISION) { // a newer driver serves the revision that we were built for
        major = CUDBG_API_VERSION_MAJOR;
        minor = CUDBG_API_VERSION_MINOR;
        revision = CUDBG_API_VERSION_REVISION;
    }
    *(uint32_t *)need(library, NAME_OF(CUDBG_APICLIENT_PID)) = getpid();
    *(uint32_t *)need(library, NAME_OF(CUDBG_APICLIENT_REVISION)) = revision;
    *(uint32_t *)need(library, NAME_OF(CUDBG_SESSION_ID)) = OBSERVER_SESSION;
    CUDBGResult result = get_api(major, minor, revision, &api);
    result = result ?: api->setNotifyNewEventCallback(ring, NULL);
    if (result != CUDBG_SUCCESS)
        give_up(BECAUSE(DEBUGGER_REFUSED, NUMBER_AS_DETAIL(result)));
    return revision;
}

static void wait_for_events(void)
{
    eventfd_read(doorbell, &(eventfd_t){0});
    drain_events();
}

static void answer(const struct request *request)
{
    if (request->kind == ASK_FAULTS)
        look_for_faults();
    drain_events();
    if (request->kind == ASK_DETACH) {
        api->requestCleanupOnDetach(request->resume_flag);
        while (request->resume_flag && !detach_is_complete)
            wait_for_events();
    }
    outbox_add(&(struct message){TOLD_ALL}, "", 0);
    outbox_send();
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("This program is started by libctxtrace.so; use ctxtrace run --names.\n", stderr);
        return 2;
    }
    program = (pid_t)strtol(argv[2], NULL, 10);
    doorbell = eventfd(0, 0);
    pthread_create(&(pthread_t){0}, NULL, follow_program, NULL);

    struct message ready = {TOLD_READY, connect_to_driver(argv[1]),
                            CUDBG_DEBUGGER_CAPABILITY_LAZY_FUNCTION_LOADING |
                                CUDBG_DEBUGGER_CAPABILITY_SUSPEND_EVENTS |
                                CUDBG_DEBUGGER_CAPABILITY_NO_CONTEXT_PUSH_POP_EVENTS |
                                CUDBG_DEBUGGER_CAPABILITY_REPORT_EXCEPTIONS_IN_EXITED_WARPS};
    outbox_add(&ready, "", 0);
    outbox_send();
    // It succeeds once the program is inside cuInit.
    CUDBGResult result;
    while ((result = api->initialize()) == CUDBG_ERROR_UNINITIALIZED)
        usleep(1000);
    result = result ?: api->setKernelLaunchNotificationMode(CUDBG_KNL_LAUNCH_NOTIFY_EVENT);
    if (result != CUDBG_SUCCESS)
        give_up(BECAUSE(DEBUGGER_REFUSED, NUMBER_AS_DETAIL(result)));

    for (struct request request = {ASK_EVENTS}; request.kind != ASK_DETACH;) {
        struct pollfd waiting[] = {{doorbell, POLLIN}, {OBSERVER_SOCKET, POLLIN}};
        poll(waiting, 2, -1);
        if (waiting[0].revents)
            wait_for_events();
        if (waiting[1].revents &&
            recv(OBSERVER_SOCKET, &request, sizeof request, 0) == sizeof request)
            answer(&request);
    }
    // The shim clears the driver's variables, then says that it has.
    recv(OBSERVER_SOCKET, &(char){0}, 1, 0);
    api->finalize();
    _exit(0);
}
