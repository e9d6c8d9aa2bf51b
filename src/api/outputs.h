// Which existing files an output may replace: an empty one, or an earlier output of its kind.
#ifndef LW_API_OUTPUTS_H
#define LW_API_OUTPUTS_H

#include "base/problem.h"

typedef enum lw_output_kind {
    LW_OUTPUT_REPORT, // in any format, or a depfile
    LW_OUTPUT_ARRAY,  // a NumPy file
} lw_output_kind;

/// Fails if writing `path` would lose something. `option` names the output in the message.
bool lw_check_output(lw_arena *arena, const char *option, const char *path, lw_output_kind kind,
                     lw_problem *problem);
/// Fails if `path` is one of the `inputs`.
bool lw_check_output_is_no_input(lw_arena *arena, const char *option, const char *path,
                                 const lw_strings *inputs, lw_problem *problem);
/// The FILE of `--save NAME=FILE`.
const char *lw_saved_file(const char *setting);
/// Checks each of `saves`, a list that ends with NULL.
bool lw_check_saves(lw_arena *arena, const char *const *saves, lw_problem *problem);

#endif
