// What the readers and writers of JSON share, on top of Jansson.
#ifndef LW_BASE_JSON_H
#define LW_BASE_JSON_H

#include "base/problem.h"

#include <jansson.h>

/// A JSON string, or null for NULL. Invalid UTF-8, which a file's name may contain, becomes U+FFFD.
json_t *lw_json_text(lw_arena *arena, const char *string);
json_t *lw_json_list(lw_arena *arena, const lw_strings *strings);
json_t *lw_json_numbers(const uint32_t *numbers, size_t count);
/// Appends the value and a newline, escaping anything that a CI runner would take as a command.
void lw_json_print(lw_text *out, const json_t *value, bool indented);

/// The state of reading a file that lanewise wrote, and that may have been damaged since.
typedef struct lw_json_reader {
    lw_arena *arena;
    lw_problem *problem;
    const char *what; // the kind of file, as messages call it
    void *into;       // the value that is being filled in
} lw_json_reader;

/// Sets the problem to say that `key` is missing or invalid, and returns false.
bool lw_json_refuse(const lw_json_reader *r, const char *key);
/// Returns a copy of a required string. If it is missing, this sets the problem and returns "".
const char *lw_json_text_at(const lw_json_reader *r, const json_t *object, const char *key);
/// Calls `read` on each item of a list that must be there, until one fails.
void lw_json_read_list(const lw_json_reader *r, const json_t *object, const char *key,
                       void (*read)(const lw_json_reader *, const json_t *));

#endif
