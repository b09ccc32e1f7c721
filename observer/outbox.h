// Messages wait here until the shim asks, so that the observer never blocks while the driver waits
// for it.
#pragma once

#include <stddef.h>

#include "observer/protocol.h"

void outbox_add(const struct message *message, const char *text, size_t length);
void outbox_send(void);
