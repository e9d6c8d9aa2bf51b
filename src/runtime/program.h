// Runs a whole CUDA program against a modelled GPU, and profiles its launches.
//
// The program loads the stand-in libraries of cudart/, which send each call to device/ in this
// process. protocol.h has the messages.
#ifndef LW_RUNTIME_PROGRAM_H
#define LW_RUNTIME_PROGRAM_H

#include "profile/profile.h"
#include "result/merge.h"

typedef struct lw_cuda_program {
    lw_strings words; // the program and its arguments
    lw_strings parts; // the sources and libraries to build it from first; or none
    lw_input input;   // its first word, with the options for building it and for its code
    bool output_to_stderr;

    const lw_card *card; // NULL for the one that stands for the program's code
    lw_profile_settings settings;

    // Which launches are measured
    const char *kernel;    // a pattern for their names, or NULL for all
    uint32_t launch_skip;  // how many of those are passed over first
    uint32_t launch_count; // how many are measured then; 0 for all
    const char *capture;   // a folder to save the first in, or NULL
} lw_cuda_program;

/// Profiles and failures go into the result. The ending has no command if the program never
/// started.
lw_program_run lw_run_program(const lw_cuda_program *program, lw_compiler_pool *compilers,
                              lw_job_result *result, lw_notes *notes);

#endif
