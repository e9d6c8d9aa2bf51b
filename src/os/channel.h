// Sends and receives whole messages over a Unix socket. The functions are inline because the
// stand-in CUDA runtime uses them too, and it links none of lanewise's code.
#ifndef LW_OS_CHANNEL_H
#define LW_OS_CHANNEL_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/// Connects to a socket in the abstract namespace. Returns -1 on failure.
static inline int lw_channel_connect(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t size = name ? strnlen(name, sizeof address.sun_path - 1) : 0;
    int channel = size ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    if (channel < 0)
        return -1;
    memcpy(address.sun_path + 1, name, size);
    if (!connect(channel, (struct sockaddr *)&address,
                 (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + size)))
        return channel;
    close(channel);
    return -1;
}

/// Sends or receives exactly `size` bytes. Unless `descriptor` is NULL, a file descriptor is passed
/// along with them.
static inline bool lw_channel_move(int channel, bool sends, void *data, size_t size,
                                   int *descriptor)
{
    while (size) {
        _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof(int))] = {0};
        struct cmsghdr *control = (struct cmsghdr *)room;
        struct msghdr message = {.msg_iov = &(struct iovec){data, size},
                                 .msg_iovlen = 1,
                                 .msg_control = descriptor ? room : NULL,
                                 .msg_controllen = descriptor ? sizeof room : 0};
        if (descriptor) {
            control->cmsg_len = CMSG_LEN(sizeof(int));
            control->cmsg_level = SOL_SOCKET;
            control->cmsg_type = SCM_RIGHTS;
            memcpy(CMSG_DATA(control), descriptor, sizeof(int));
        }
        ssize_t moved = sends ? sendmsg(channel, &message, MSG_NOSIGNAL)
                              : recvmsg(channel, &message, MSG_CMSG_CLOEXEC);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return false;
        if (descriptor)
            memcpy(descriptor, CMSG_DATA(control), sizeof(int));
        descriptor = NULL;
        data = (char *)data + moved;
        size -= (size_t)moved;
    }
    return true;
}

static inline bool lw_channel_send(int channel, const void *data, size_t size)
{
    return lw_channel_move(channel, true, (void *)data, size, NULL);
}

static inline bool lw_channel_receive(int channel, void *data, size_t size)
{
    return lw_channel_move(channel, false, data, size, NULL);
}

#endif
