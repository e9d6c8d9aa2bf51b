// Reads a JSON file, in any encoding that lw_decode_text accepts.
#ifndef LW_OS_JSON_FILE_H
#define LW_OS_JSON_FILE_H

#include "base/json.h"

/// NULL on failure, with the file and the place in the problem. The caller releases the value.
json_t *lw_read_json(lw_arena *arena, const char *path, lw_problem *problem);

#endif
