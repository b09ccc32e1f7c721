// Which headers put code into a binary's static constructors, and which make it need a library.
#pragma once

#include "binary/binary.h"

json_t *find_host_code(struct binary *binary, const binary_list *needed);
