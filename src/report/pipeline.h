// Words and draws what the cycle model says of a warp-specialised kernel.
#ifndef LW_REPORT_PIPELINE_H
#define LW_REPORT_PIPELINE_H

#include "base/json.h"
#include "gpu/roles.h"
#include "report/terminal.h"

/// Writes nothing for a kernel that has no roles.
void lw_write_pipeline(lw_terminal *t, const lw_pipeline *pipeline);
json_t *lw_json_pipeline(lw_arena *arena, const lw_pipeline *pipeline);

#endif
