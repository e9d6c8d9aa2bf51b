// Writes kernels, annotations and profiles as text.
#ifndef LW_REPORT_KERNELS_H
#define LW_REPORT_KERNELS_H

#include "report/terminal.h"

// kernels.c
/// Truncates a long name, such as a template's.
const char *lw_short_name(lw_arena *arena, const char *name);
void lw_write_kernel(lw_terminal *t, const lw_kernel *kernel);
void lw_write_kernels(lw_terminal *t, const lw_kernels *kernels);

// annotated.c
void lw_write_annotation(lw_terminal *t, const lw_annotation *annotation, bool instructions);
/// "divergent branch", or "" for none.
const char *lw_control_words(lw_control_kind control);

/// "global load, +4 B, vector"
const char *lw_access_words(lw_arena *arena, const lw_access *access);

// assumptions.c
/// Writes an `assumed:` line for each kind of assumption, and counts those beyond `most_lines`.
void lw_write_assumptions(lw_terminal *t, const lw_remarks *assumptions, uint32_t most_lines);
/// `subject` names the launch at the start of its lines, or is NULL.
void lw_add_launch_assumptions(lw_arena *arena, lw_remarks *to, const lw_profile *launch,
                               const char *subject);

// profile.c
/// Writes all of a launch but its assumptions.
void lw_write_profile(lw_terminal *t, const lw_profile *profile, const lw_report *report);

// program.c
void lw_write_program(lw_terminal *t, const lw_report *report);

// comparison.c
void lw_write_comparison(lw_terminal *t, const lw_annotation *left, const lw_annotation *right);

#endif
