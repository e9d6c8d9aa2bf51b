// What the parts of planning share: walks in plan.c, commands in commands.c, and left_out.c.
#ifndef LW_DRIVER_PLAN_H
#define LW_DRIVER_PLAN_H

#include "driver/run.h"

// plan.c
/// Adds the job under its file's configuration. It fails only for what must stop the run.
bool lw_plan_job(lw_run *run, lw_job job, lw_problem *problem);
/// Whether the file's configuration excludes it.
bool lw_plan_excludes(lw_run *run, const char *path);
void lw_plan_fail(lw_run *run, const lw_problem *problem, const char *input);
void lw_plan_skip(lw_run *run, const char *path, const char *why);

// commands.c
bool lw_plan_database(lw_run *run, const char *path, lw_problem *problem);

// left_out.c
/// Takes note of a file that a walk gives no job, if it is GPU source.
void lw_note_unplanned(lw_run *run, const char *path);
/// The same for a file or folder whose name starts with a dot.
void lw_note_hidden(lw_run *run, const char *path);

// languages.c
/// From a recipe's `language`. NULL gives LW_NOT_A_SHADER.
lw_language lw_language_named(const char *name);
/// Whether it is a language that people write, rather than what a compiler makes.
bool lw_is_source(lw_language language);
/// Why a walk does not check a file, if its suffix is that of GPU code; otherwise NULL.
const char *lw_unread_language(const char *path);
/// The same by its contents.
const char *lw_unread_contents(const char *path);

#endif
