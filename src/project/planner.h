// What the files that make a plan share.
#ifndef LW_PROJECT_PLANNER_H
#define LW_PROJECT_PLANNER_H

#include "project/plan.h"

// plan.c
/// Adds the job under its file's configuration.
bool lw_plan_job(lw_plan *plan, lw_job job, lw_problem *problem);
/// The nearest configuration in or above a folder, or NULL. Its path is relative if the folder's
/// is.
bool lw_plan_find_config(lw_plan *plan, const char *folder, const lw_config **config,
                         lw_problem *problem);
/// Whether a configuration, which may be NULL, excludes a file or folder.
bool lw_plan_config_excludes(lw_plan *plan, const lw_config *config, const char *real_path);
/// The same for the configuration that is nearest to the file.
bool lw_plan_excludes(lw_plan *plan, const char *path);
void lw_plan_fail(lw_plan *plan, const lw_problem *problem, const char *input);
void lw_plan_skip(lw_plan *plan, const char *path, const char *why);
/// Lets reports quote a file or folder that the user named.
void lw_plan_allow_named(lw_plan *plan, const char *path);
bool lw_plan_is_abandoned(lw_plan *plan);

// commands.c
bool lw_plan_database(lw_plan *plan, const char *path, lw_problem *problem);

// left_out.c
/// Takes note of a file that a walk gives no job, if it is GPU source.
void lw_note_unplanned(lw_plan *plan, const char *path);
/// The same for a file or folder whose name starts with a dot.
void lw_note_hidden(lw_plan *plan, const char *path);

// unread.c
/// Why a walk does not check a file, if its suffix is that of GPU code; otherwise NULL.
const char *lw_unread_language(const char *path);
/// The same by its contents.
const char *lw_unread_contents(const char *path);

#endif
