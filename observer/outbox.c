#include "observer/outbox.h"

#include <string.h>
#include <sys/socket.h>

#include "common/buffer.h"

static struct buffer waiting;

void outbox_add(const struct message *message, const char *text, size_t length)
{
    size_t size = offsetof(struct message, text) + length + 1;
    if (size > MAX_MESSAGE_BYTES)
        return;
    buffer_append(&waiting, &size, sizeof size);
    struct message head = *message;
    head.length = length;
    buffer_append(&waiting, &head, offsetof(struct message, text));
    buffer_append(&waiting, text, length);
    buffer_append(&waiting, "", 1);
}

void outbox_send(void)
{
    for (size_t offset = 0, size; offset < waiting.length; offset += size) {
        memcpy(&size, waiting.data + offset, sizeof size);
        offset += sizeof size;
        send(OBSERVER_SOCKET, waiting.data + offset, size, MSG_NOSIGNAL);
    }
    waiting.length = 0;
}
