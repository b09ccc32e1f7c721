// The fake driver's Debugger API: the program's half and the debugger's, joined by a socket. Like
// the real one, it hides faults while attached, and waits for ever for a debugger that dies in an
// event.
#include "tests/fake/fake.h"

#if HAS_DEBUGGER
#include <cudadebugger.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/cubin.h"
#include "common/procfs.h"
#include "common/text.h"

// NOLINTBEGIN(readability-non-const-parameter)

uint32_t cudbgIpcFlag, cudbgApiClientPid, cudbgApiClientRevision, cudbgSessionId,
    cudbgDebuggerCapabilities, cudbgResumeForAttachDetach;

enum { SYSTEM_MODULE = 1, PROGRAM_MODULE, CODE_BASE = 0x7000 };

struct packet {
    CUDBGEvent event;
    bool faulted;
    char image[60000];
};

static int connection = -1;
static _Atomic bool attached;
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;
static struct packet packet;
static struct buffer system_image;

static struct sockaddr_un address(void)
{
    struct sockaddr_un name = {AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "ctxtrace-fake-%u-%u", cudbgApiClientPid,
             cudbgSessionId);
    return name;
}

static void tell(CUDBGEvent event, const void *image, size_t size, bool faulted)
{
    pthread_mutex_lock(&sending);
    packet.event = event;
    packet.faulted = faulted;
    memcpy(packet.image, image, size < sizeof packet.image ? size : 0);
    if (attached && send(connection, &packet, sizeof packet, MSG_NOSIGNAL) < 0)
        attached = false;
    while (attached && recv(connection, &(char){0}, 1, 0) <= 0)
        usleep(1000);
    pthread_mutex_unlock(&sending);
}

static void entered(const char *function)
{
    (void)function;
}

static void loaded(const void *cubin, size_t size)
{
    tell((CUDBGEvent){CUDBG_EVENT_ELF_IMAGE_LOADED,
                      .cases.elfImageLoaded = {.module = PROGRAM_MODULE,
                                               .size = size,
                                               .handle = PROGRAM_MODULE}},
         cubin, size, false);
}

static unsigned section_of(const char *kernel)
{
    struct cubin cubin;
    cubin_open(&cubin, system_image.data, system_image.length);
    for (struct cubin_symbol symbol = {0}; cubin_next_symbol(&cubin, &symbol);)
        if (same_text(symbol.name, kernel))
            return symbol.section;
    return 0;
}

static void launched(const char *kernel, uint64_t grid_id, int device, bool internal)
{
    static _Atomic int internal_count;
    unsigned bytes = fake_memset_bytes ?: 8192;
    if (internal && internal_count++ % 2 && fake_setting("FAKE_LOSE_EVENTS", 0))
        return;
    tell((CUDBGEvent){CUDBG_EVENT_KERNEL_READY,
                      .cases.kernelReady =
                          {.dev = device,
                           .tid = gettid(),
                           .gridId = grid_id,
                           .module = internal ? SYSTEM_MODULE : PROGRAM_MODULE,
                           .functionEntry = CODE_BASE + section_of(kernel),
                           .gridDim = {bytes / 8192 ?: 1, 1, 1},
                           .blockDim = {bytes >= 8192 ? 512 : (bytes / 16 + 31) / 32 * 32, 1, 1},
                           .type = internal ? CUDBG_KNL_TYPE_SYSTEM : CUDBG_KNL_TYPE_APPLICATION}},
         "", 0, same_text(kernel, "fault"));
}

void fake_debugger_attach(void)
{
    static const struct fake_observer observer = {entered, loaded, launched};
    if (!cudbgIpcFlag || !cudbgApiClientPid)
        return;
    struct sockaddr_un name = address();
    connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    while (connect(connection, (struct sockaddr *)&name, sizeof name) != 0)
        usleep(1000);
    attached = true;
    fake_observer = &observer;
    read_whole_file(SYSTEM_KERNELS, &system_image);
    tell((CUDBGEvent){CUDBG_EVENT_CTX_CREATE}, "", 0, false);
    tell((CUDBGEvent){CUDBG_EVENT_ELF_IMAGE_LOADED,
                      .cases.elfImageLoaded = {.module = SYSTEM_MODULE,
                                               .size = system_image.length,
                                               .handle = SYSTEM_MODULE,
                                               .properties = CUDBG_ELF_IMAGE_PROPERTIES_SYSTEM}},
         "", 0, false);
    tell((CUDBGEvent){CUDBG_EVENT_FUNCTIONS_LOADED,
                      .cases.functionsLoaded = {.module = SYSTEM_MODULE, .count = 2}},
         "", 0, false);
}

// Faults stay hidden until the debugger has gone.
bool fake_debugger_is_attached(void)
{
    return connection >= 0 && poll(&(struct pollfd){connection, POLLRDHUP}, 1, 0) == 0;
}

void cudbgApiDetach(void)
{
    attached = false;
    cudbgResumeForAttachDetach = 1;
}

// The debugger's half.

static CUDBGNotifyNewEventCallback notify;
static _Atomic bool event_waits, has_faulted;

static void *listen_to_program(void *unused)
{
    while (recv(connection, &packet, sizeof packet, 0) > 0) {
        has_faulted = has_faulted || packet.faulted;
        event_waits = true;
        notify(&(CUDBGEventCallbackData){0});
    }
    return unused;
}

static CUDBGResult initialize(void)
{
    struct sockaddr_un name = address();
    int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (bind(listener, (struct sockaddr *)&name, sizeof name) != 0 || listen(listener, 1) != 0)
        return CUDBG_ERROR_INITIALIZATION_FAILURE;
    connection = accept(listener, NULL, NULL);
    read_whole_file(SYSTEM_KERNELS, &system_image);
    pthread_create(&(pthread_t){0}, NULL, listen_to_program, NULL);
    return CUDBG_SUCCESS;
}

static CUDBGResult set_callback(CUDBGNotifyNewEventCallback callback, void *data)
{
    (void)data;
    notify = callback;
    return CUDBG_SUCCESS;
}

static CUDBGResult next_event(CUDBGEventQueueType queue, CUDBGEvent *event)
{
    if (queue != CUDBG_EVENT_QUEUE_TYPE_SYNC || !atomic_exchange(&event_waits, false))
        return CUDBG_ERROR_NO_EVENT_AVAILABLE;
    *event = packet.event;
    while (event->kind == CUDBG_EVENT_KERNEL_READY && same_text(getenv("FAKE_HANG"), "observer"))
        pause();
    return CUDBG_SUCCESS;
}

static CUDBGResult acknowledge(void)
{
    send(connection, "", 1, MSG_NOSIGNAL);
    return CUDBG_SUCCESS;
}

static CUDBGResult get_image(uint32_t device, uint64_t handle, CUDBGElfImageType type, void *image,
                             uint64_t size)
{
    (void)device, (void)type;
    memcpy(image, handle == SYSTEM_MODULE ? system_image.data : packet.image, size);
    return CUDBG_SUCCESS;
}

static CUDBGResult get_functions(uint32_t device, uint64_t module,
                                 CUDBGLoadedFunctionInfo *functions, uint32_t first, uint32_t count)
{
    (void)device, (void)module, (void)first, (void)count;
    functions[0] =
        (CUDBGLoadedFunctionInfo){section_of("memset32"), CODE_BASE + section_of("memset32")};
    functions[1] =
        (CUDBGLoadedFunctionInfo){section_of("memset8"), CODE_BASE + section_of("memset8")};
    return CUDBG_SUCCESS;
}

static CUDBGResult request_cleanup(uint32_t resume)
{
    (void)resume;
    packet.event.kind = CUDBG_EVENT_DETACH_COMPLETE;
    event_waits = true;
    notify(&(CUDBGEventCallbackData){0});
    return CUDBG_SUCCESS;
}

static CUDBGResult suspend(uint32_t device)
{
    (void)device;
    while (has_faulted && fake_setting("FAKE_SUSPEND_HANGS", 0))
        pause();
    return CUDBG_SUCCESS;
}

static CUDBGResult read_exceptions(uint32_t device, uint64_t *mask, uint32_t words)
{
    (void)device, (void)words;
    *mask = has_faulted;
    return CUDBG_SUCCESS;
}

static CUDBGResult succeed(void)
{
    return CUDBG_SUCCESS;
}

CUDBGResult cudbgGetAPIVersion(uint32_t *major, uint32_t *minor, uint32_t *revision)
{
    *major = fake_setting("FAKE_DEBUGGER_MAJOR", CUDBG_API_VERSION_MAJOR);
    *minor = CUDBG_API_VERSION_MINOR;
    *revision = CUDBG_API_VERSION_REVISION;
    return CUDBG_SUCCESS;
}

CUDBGResult cudbgGetAPI(uint32_t major, uint32_t minor, uint32_t revision, CUDBGAPI *api)
{
    static const struct CUDBGAPI_st table = {
        .initialize = initialize,
        .finalize = succeed,
        .setNotifyNewEventCallback = set_callback,
        .setKernelLaunchNotificationMode = (void *)succeed,
        .getNextEvent = next_event,
        .acknowledgeSyncEvents = acknowledge,
        .getElfImageByHandle = get_image,
        .getLoadedFunctionInfo = get_functions,
        .requestCleanupOnDetach = request_cleanup,
        .suspendDevice = suspend,
        .resumeDevice = (void *)succeed,
        .readDeviceExceptionState = read_exceptions,
    };
    (void)major, (void)minor, (void)revision;
    *api = &table;
    return CUDBG_SUCCESS;
}

// NOLINTEND(readability-non-const-parameter)
#else

void fake_debugger_attach(void)
{
}

bool fake_debugger_is_attached(void)
{
    return false;
}

#endif
