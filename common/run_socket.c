#include "common/run_socket.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/text.h"

static int open_socket(const char *run_folder, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "ctxtrace-%lx",
             hash_bytes(run_folder, strlen(run_folder)));
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int listen_for_pleas(const char *run_folder)
{
    struct sockaddr_un address;
    int fd = open_socket(run_folder, &address);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

bool receive_plea(int socket, struct plea *plea)
{
    *plea = (struct plea){0};
    return recv(socket, plea, sizeof *plea - 1, 0) >= 0;
}

void send_plea(const char *run_folder, const char *program)
{
    struct sockaddr_un address;
    struct plea plea = {getpid()};
    snprintf(plea.program, sizeof plea.program, "%s", program);
    int fd = open_socket(run_folder, &address);
    if (fd < 0)
        return;
    sendto(fd, &plea, sizeof plea, MSG_NOSIGNAL, (struct sockaddr *)&address, sizeof address);
    close(fd);
}
