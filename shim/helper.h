// Starts the observer where the program's wait() and SIGCHLD handling cannot see it.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct helper {
    int socket;
    ino_t socket_inode;
    pid_t keeper;      // our child, which stays as the observer's parent
    _Atomic pid_t pid; // the observer
};

bool helper_start(struct helper *helper, const char *path, const char *driver_path);

// False if the program has closed our socket.
bool helper_is_connected(const struct helper *helper);

// Waits for it to end, and kills it if that takes a second.
void helper_reap(struct helper *helper);
