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
    lw_strings parts; // the sources and libraries to build it from; empty to run it as it is
    lw_input input;   // the first file, with the options for building it and loading its kernels
    bool output_to_stderr;
    /// If this is set, the program is this process, and `words` only name it. It is called once
    /// the runtime can attach.
    void (*ready)(const char *library, const char *socket);

    const lw_card *card; // NULL to choose one by the architecture of the program's code
    lw_profile_settings settings;

    // Which launches are measured
    const char *kernel;    // a pattern for the names of their kernels, or NULL for all
    uint32_t launch_skip;  // matching launches to skip first
    uint32_t launch_count; // matching launches to measure after those; 0 for all
    const char *capture;   // a folder in which to save the first measured launch, or NULL
} lw_cuda_program;

/// Adds the profiles and failures to `result`, and returns how the program ended. The returned
/// `command` is NULL if the program never started.
lw_program_run lw_run_program(const lw_cuda_program *program, lw_compiler_pool *compilers,
                              lw_job_result *result, lw_notes *notes);

#endif
