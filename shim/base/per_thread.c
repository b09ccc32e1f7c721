#include "shim/base/per_thread.h"

#include "shim/base/arena.h"
#include "shim/base/self.h"

static void give_up_state(void *data)
{
    struct per_thread *state = data;
    memset(state->holder, 0, sizeof(void *));
    state->tid = 0;
}

static bool find_key(struct per_thread_list *list, pthread_key_t *key)
{
    if (!list->key_plus_one && pthread_key_create(key, give_up_state) == 0 &&
        !atomic_compare_exchange_strong(&list->key_plus_one, &(unsigned){0}, *key + 1))
        pthread_key_delete(*key);
    *key = list->key_plus_one - 1;
    return list->key_plus_one;
}

void *adopt_state(struct per_thread_list *list, void *holder)
{
    KEEP_ERRNO;
    struct per_thread *state = list->first;
    while (state && !atomic_compare_exchange_strong(&state->tid, &(int){0}, thread_id()))
        state = state->next;
    if (!state) {
        state = allocate(list->size);
        if (!state)
            return NULL;
        state->tid = thread_id();
        state->next = list->first;
        while (!atomic_compare_exchange_weak(&list->first, &state->next, state))
            continue;
    }
    pthread_key_t key;
    state->holder = holder;
    if (find_key(list, &key))
        pthread_setspecific(key, state);
    memcpy(holder, &state, sizeof state);
    return state;
}
