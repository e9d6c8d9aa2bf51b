// Runs a kernel or a shader from a test program's command line, under that program's observer.
#ifndef LW_TESTS_OBSERVED_RUN_H
#define LW_TESTS_OBSERVED_RUN_H

#include "exec/exec.h"
#include "input/unit.h"

/// Adds an observer to a launch that is about to run.
typedef void attach_observer(lw_dispatch *dispatch, const lw_unit *unit);

/// The arguments are FILE KERNEL WAVE GRID X Y [ARG...]. Returns whether the kernel ran to its end,
/// and prints the reason if it did not.
bool run_observed(int argc, char **argv, attach_observer *attach);

#endif
