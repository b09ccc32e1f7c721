// A process that cannot write to its run's folder says so on a socket, which `ctxtrace run` and
// `check` listen on. It is in the abstract namespace, so any user can reach it and no file is
// needed.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct plea {
    pid_t pid;
    char program[256];
};

// -1 if it cannot listen.
int listen_for_pleas(const char *run_folder);

// Neither waits.
bool receive_plea(int socket, struct plea *plea);
void send_plea(const char *run_folder, const char *program);
