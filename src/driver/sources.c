// Finds the files that a job or its module names.

#include "driver/run.h"

bool lw_job_read(lw_arena *arena, const lw_run *run, const lw_job *job, lw_bytes *bytes,
                 lw_problem *problem)
{
    // Nearly all that is said of assembly quotes it.
    bool is_assembly = job->language == LW_TEXT_IR || job->language == LW_SASS ||
                       job->language == LW_AMD_ASSEMBLY || job->language == LW_PTX;
    if (is_assembly && !job->piped && lw_files_is_private(run->files, arena, job->recipe.path))
        return LW_FAIL(problem, LW_BAD_INPUT,
                       "it is assembly from outside the project, which a report would quote; to "
                       "analyse it, name %s",
                       job->real_path);
    if (!job->piped)
        return lw_file_read(arena, job->recipe.path, bytes, problem);
    *bytes = run->input;
    return true;
}

const char *lw_shown_path(lw_arena *arena, const lw_job *job, const char *path)
{
    const char *real = lw_path_is_absolute(path) ? lw_file_real_path(arena, path) : NULL;
    if (!real)
        return path;
    if (lw_equal(real, job->real_path))
        return job->recipe.path;
    const char *here = lw_path_is_absolute(job->recipe.path) ? NULL : lw_file_real_path(arena, "."),
               *inside = here ? lw_path_within(here, real) : NULL;
    return inside ? inside : real;
}

// A module names its sources as they were where it was compiled. Look beside it, and then here.
const lw_source_file *lw_job_source(lw_arena *arena, lw_run *run, const lw_job *job,
                                    const char *path, const char **shown)
{
    lw_problem ignored = {.arena = arena};
    const char *found = job->piped && lw_equal(lw_path_name(path), LW_STANDARD_INPUT)
                            ? LW_STANDARD_INPUT
                        : lw_equal(path, job->recipe.path) ? path
                                                           : NULL;
    if (!found) {
        found = lw_file_find(arena, lw_path_folder(arena, job->recipe.path), path);
        found = found ? found : lw_file_find(arena, ".", path);
        if (!found || lw_file_info_of(found).kind != LW_REGULAR)
            return NULL;
        found = lw_path_tidy(arena,
                             job->language >= LW_OPENCL ? lw_shown_path(arena, job, found) : found);
    }
    if (shown)
        *shown = found;
    return lw_files_open(run->files, arena, found, &ignored);
}
