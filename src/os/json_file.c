// Reads a file, decodes its text, and parses it as JSON.

#include "os/json_file.h"

#include "base/encoding.h"
#include "os/file.h"

#include <string.h>

json_t *lw_read_json(lw_arena *arena, const char *path, lw_problem *problem)
{
    lw_bytes bytes;
    json_error_t error = {0};
    json_t *value = NULL;
    if (lw_file_read(arena, path, &bytes, problem) && lw_decode_text(arena, bytes, &bytes, problem))
        value = json_loadb(bytes.data, bytes.size, JSON_REJECT_DUPLICATES, &error);
    if (value)
        return value;
    // Jansson's message ends with some of the text, and a configuration can name any file.
    const char *quotation = strstr(error.text, " near '");
    lw_problem_set(problem, LW_BAD_INPUT, "invalid JSON: %.*s",
                   (int)(quotation ? (size_t)(quotation - error.text) : strlen(error.text)),
                   error.text);
    problem->file = path;
    problem->line = (uint32_t)LW_MAX(error.line, 0);
    problem->column = (uint32_t)LW_MAX(error.column, 0);
    return NULL;
}
