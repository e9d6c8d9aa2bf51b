// Replaces device/ on systems other than Linux, where a whole program cannot be profiled.

#include "runtime/program.h"

lw_program_run lw_run_program(const lw_cuda_program *program, lw_compiler_pool *compilers,
                              lw_job_result *result, lw_notes *notes)
{
    (void)program, (void)compilers, (void)notes;
    lw_problem problem = {.arena = &result->arena};
    lw_problem_set(
        &problem, LW_UNSUPPORTED,
        "a whole program can be profiled only on Linux; name a kernel's file or a capture instead");
    LW_PUSH(&result->arena, result->failures, lw_error_from(&result->arena, &problem, NULL));
    return (lw_program_run){0};
}
