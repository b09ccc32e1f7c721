// The libcuda.so.1 that `ctxtrace check` supplies where there is no driver. It gets a runtime as
// far as cuInit, which the shim records, and answers everything with "no GPU".
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

// Late enough for any runtime; a driver older than the runtime is never asked to start.
enum { NO_DEVICE = 100, VERSION = 99000 };

static int no_device(void)
{
    return NO_DEVICE;
}

// A program that is linked with libcuda needs every name, so each gets an alias.
#define FUNCTION(name, target) \
    EXPORT extern __typeof__(target) name __attribute__((alias(#target)));

static int init(void)
{
    return NO_DEVICE;
}

static int get_version(int *version)
{
    *version = VERSION;
    return 0;
}

static int get_error_text(int error, const char **text)
{
    *text = error == NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_UNKNOWN";
    return 0;
}

static int get_function(const char *name, void **function)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {{"cuInit", init},
                     {"cuDriverGetVersion", get_version},
                     {"cuGetErrorName", get_error_text},
                     {"cuGetErrorString", get_error_text},
                     {"cuGetProcAddress", get_function}};
    *function = no_device;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (strcmp(functions[i].name, name) == 0)
            *function = functions[i].function;
    return 0;
}

FUNCTION(cuInit, init)
FUNCTION(cuDriverGetVersion, get_version)
FUNCTION(cuGetErrorName, get_error_text)
FUNCTION(cuGetErrorString, get_error_text)
FUNCTION(cuGetProcAddress, get_function)
FUNCTION(cuGetProcAddress_v2, get_function)
#include "other_functions.h"
