// Reads a JSON file, however it was saved.
#ifndef LW_DRIVER_JSON_FILE_H
#define LW_DRIVER_JSON_FILE_H

#include "base/problem.h"

#include <jansson.h>

/// The caller releases the value. NULL on failure, with the problem placed in the file.
json_t *lw_read_json(lw_arena *arena, const char *path, lw_problem *problem);

/// For a file that lanewise wrote, in which anything amiss is damage.
typedef struct lw_json_reader {
    lw_arena *arena;
    lw_problem *problem;
    const char *what; // it is, for messages
    void *into;
} lw_json_reader;

/// Returns false.
bool lw_json_refuse(const lw_json_reader *r, const char *key);
/// "" after a refusal.
const char *lw_json_text_at(const lw_json_reader *r, const json_t *object, const char *key);
/// Reads each item of a list, until one is refused.
void lw_json_read_list(const lw_json_reader *r, const json_t *object, const char *key,
                       void (*read)(const lw_json_reader *, const json_t *));

#endif
