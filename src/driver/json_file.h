// Reads a JSON file, however it was saved.
#ifndef LW_DRIVER_JSON_FILE_H
#define LW_DRIVER_JSON_FILE_H

#include "base/problem.h"

#include <jansson.h>

/// The caller releases the value. NULL on failure, with the problem placed in the file.
json_t *lw_read_json(lw_arena *arena, const char *path, lw_problem *problem);

#endif
