// CUDA result codes in plain words. The driver and the runtime share these numbers.
#pragma once

enum {
    RESULT_NOT_INITIALIZED = 3,
    RESULT_SHUTTING_DOWN = 4,
    RESULT_STUB_LIBRARY = 34,
    RESULT_INSUFFICIENT_DRIVER = 35,
    RESULT_NO_DEVICE = 100,
    RESULT_INVALID_DEVICE = 101,
    RESULT_NO_IMAGE = 209,
    RESULT_INVALID_HANDLE = 400,
    RESULT_NOT_FOUND = 500,
    RESULT_SYSTEM_NOT_READY = 802,
    RESULT_DRIVER_MISMATCH = 803,
    RESULT_NO_FORWARD_COMPATIBILITY = 804,
};

const char *result_meaning(long result);
