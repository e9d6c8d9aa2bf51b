// What stands for this folder on systems other than Linux.

#include "driver/run.h"

static bool refuse(lw_run *run, const lw_strings *words, lw_problem *problem)
{
    (void)run, (void)words;
    return LW_FAIL(
        problem, LW_UNSUPPORTED,
        "a whole program can be profiled only on Linux; name a kernel's file or a capture instead");
}

lw_status lw_profile_program(const char *const *words, int built, const lw_options *options,
                             lw_report **report, lw_error **error)
{
    (void)built;
    return lw_plan_and_run(refuse, words, options, report, error);
}
