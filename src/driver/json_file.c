#include "driver/json_file.h"

#include "os/file.h"
#include "source/source.h"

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

bool lw_json_refuse(const lw_json_reader *r, const char *key)
{
    return LW_FAIL(r->problem, LW_BAD_INPUT, "the %s is damaged: `%s` is missing or wrong", r->what,
                   key);
}

const char *lw_json_text_at(const lw_json_reader *r, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text || lw_json_refuse(r, key) ? lw_strdup(r->arena, text) : "";
}

void lw_json_read_list(const lw_json_reader *r, const json_t *object, const char *key,
                       void (*read)(const lw_json_reader *, const json_t *))
{
    const json_t *list = json_object_get(object, key);
    if (!json_is_array(list))
        lw_json_refuse(r, key);
    for (size_t i = 0; i < json_array_size(list) && r->problem->status == LW_OK; i++)
        read(r, json_array_get(list, i));
}
