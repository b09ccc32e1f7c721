// Starts the observer where the program's wait() and SIGCHLD handling cannot see it.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct observer {
    int socket;
    ino_t socket_inode;
    pid_t keeper;      // our child, which stays as the observer's parent
    _Atomic pid_t pid; // the observer
};

bool observer_start(struct observer *observer, const char *path, const char *driver_path);

// False if the program has closed our socket.
bool observer_is_connected(const struct observer *observer);

// Waits for it to end, and kills it if that takes a second.
void observer_reap(struct observer *observer);
