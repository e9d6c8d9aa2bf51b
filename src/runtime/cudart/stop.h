// How the stand-ins for libcudart and libcuda end a program that they cannot serve.
#ifndef LW_RUNTIME_CUDART_STOP_H
#define LW_RUNTIME_CUDART_STOP_H

#include "os/channel.h"
#include "runtime/protocol.h"

#include <stdio.h>
#include <stdlib.h>

/// The program's exit handlers are not run, since they would call the runtime again.
static inline _Noreturn void rt_exit(void)
{
    fflush(NULL);
    _exit(LW_PROGRAM_STOPPED);
}

/// Sends the reason to lanewise, or prints it if lanewise does not answer, and exits.
static inline _Noreturn void rt_stop_program(const char *reason)
{
    lw_message message = {.kind = LW_ASK_STOP, .size = strlen(reason)};
    int channel = lw_channel_connect(getenv(LW_SOCKET_VARIABLE));
    if (channel < 0 || !lw_channel_send(channel, &message, sizeof message) ||
        !lw_channel_send(channel, reason, message.size) ||
        !lw_channel_receive(channel, &message, sizeof message))
        fprintf(stderr, "lanewise: %s\n", reason);
    rt_exit();
}

#endif
