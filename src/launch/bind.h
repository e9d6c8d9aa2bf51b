// Gives a kernel or a shader the memory that one run of a launch needs.
#ifndef LW_LAUNCH_BIND_H
#define LW_LAUNCH_BIND_H

#include "launch/binder.h"

/// Fills in `*b`, in the problem's arena. The buffers may take `memory_limit` bytes in all, and are
/// filled on `threads` threads. Call lw_free_buffers afterwards, even if this fails.
bool lw_launch_bind(lw_binder *b, const lw_unit *unit, const lw_launch *launch,
                    uint64_t memory_limit, uint32_t threads, bool exact, lw_problem *problem);

#endif
