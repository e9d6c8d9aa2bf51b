// Makes and prints JSON values, and checks the ones that are read back.

#include "base/json.h"

#include <string.h>

json_t *lw_json_text(lw_arena *arena, const char *string)
{
    if (!string)
        return json_null();
    json_t *value = json_string(string);
    return value ? value : json_string(lw_valid_utf8(arena, string, strlen(string)));
}

json_t *lw_json_list(lw_arena *arena, const lw_strings *strings)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < strings->count; i++)
        json_array_append_new(list, lw_json_text(arena, strings->items[i]));
    return list;
}

json_t *lw_json_numbers(const uint32_t *numbers, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(numbers[i]));
    return list;
}

static int append(const char *data, size_t size, void *out)
{
    lw_text_add(out, data, size);
    return 0;
}

void lw_json_print(lw_text *out, const json_t *value, bool indented)
{
    size_t start = out->size;
    json_dump_callback(value, append, out,
                       indented ? JSON_INDENT(2) : JSON_COMPACT | JSON_REAL_PRECISION(15));
    // In a CI log, `##[` would start a command. It can only be inside a string.
    if (strstr(lw_text_string(out) + start, "##")) {
        const char *safe = lw_replace(out->arena, out->data + start, "##", "#\\u0023");
        out->size = start;
        lw_text_put(out, safe);
    }
    lw_text_char(out, '\n');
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
