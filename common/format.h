// Constants of the trace format. records.def has its records.
#pragma once

#define TRACE_FORMAT 2
#define TRACE_SUFFIX ".jsonl"
#define SAMPLES_SUFFIX ".samples"

// A running process writes at least this often, so that another host can tell it from a dead one.
#define TRACE_HEARTBEAT_SECONDS 30

// A byte that is not part of valid UTF-8 is stored as the private-use character U+F700 + byte.
#define TRACE_ESCAPED_BYTE_BASE 0xF700

// Pinning host memory is recorded after the window too if it takes this long.
#define SLOW_PINNING_NS 10000000

// The shim's own kernel, which no trace lists.
#define MARKER_KERNEL "ctxtrace_marker"

// In a `requests` record, in place of an ioctl's number.
#define OPEN_REQUEST 0
#define OTHER_REQUESTS 0xFFFFFFFF
