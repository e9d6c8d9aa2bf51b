// Gives a kernel or a shader the memory that one run of a launch needs.
#ifndef LW_LAUNCH_BIND_H
#define LW_LAUNCH_BIND_H

#include "launch/binder.h"

/// In the problem's arena. The buffers may take `memory_limit` bytes, and `threads` fill them.
/// Whether or not it fails, end with lw_free_buffers.
bool lw_launch_bind(lw_binder *b, const lw_unit *unit, const lw_launch *launch,
                    uint64_t memory_limit, uint32_t threads, lw_problem *problem);

#endif
