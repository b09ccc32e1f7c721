#include "shim/stacks/frame_tree.h"

#include "shim/base/objects.h"
#include "shim/output/trace.h"

enum { BUCKETS = 1024 };

struct node {
    struct node *next;
    uint64_t hash;
    int64_t id;
};

DEFINE_LOCK(tree_lock, RANK_STACKS);
static struct node *buckets[BUCKETS];
static int64_t last_id;

// After an unload an address may lie in another library, so this is part of each frame's identity.
static _Atomic uint64_t unloads;

ON(libraries_changed)
{
    unloads = ((const struct object *)subject)->unloads;
}

static uint64_t hash_text(const char *text)
{
    return text ? hash_bytes(text, strlen(text)) : 0;
}

int64_t intern_frame(struct frame_record *frame)
{
    const uint64_t identity[] = {unloads,
                                 frame->caller,
                                 frame->address,
                                 value_of(frame->line),
                                 hash_text(frame->file),
                                 hash_text(frame->function)};
    uint64_t hash = hash_bytes(identity, sizeof identity);
    HOLD(&tree_lock);
    struct node **bucket = &buckets[hash % BUCKETS], *node = *bucket;
    while (node && node->hash != hash)
        node = node->next;
    if (node)
        return node->id;
    node = allocate(sizeof *node);
    if (!node)
        return 0;
    frame->id = ++last_id;
    write_record(RECORD_frame, now(), INHERITED, frame);
    // Only now, so that a child that is forked meanwhile knows no frame that its trace lacks.
    *node = (struct node){*bucket, hash, frame->id};
    *bucket = node;
    return node->id;
}
