// Reads a capture. It may have come from anyone, so every number in it is checked, and it cannot
// name the files that are read.

#include "launch/capture.h"

#include "gpu/memory.h"
#include "os/file.h"
#include "os/json_file.h"
#include "os/pages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    VERSION = 1,
    MOST_NAMED = 6, // allocations that a message lists as different
};

static const uint64_t LOWEST_ADDRESS = 1 << 16, ADDRESS_SPACE = UINT64_C(1) << 56;

typedef const lw_json_reader reader;

static lw_capture *capture_of(reader *r)
{
    return r->into;
}

static uint64_t number_in(reader *r, const json_t *value, const char *key, uint64_t least,
                          uint64_t most)
{
    uint64_t number = (uint64_t)json_integer_value(value);
    const char *text = json_string_value(value);
    char *end = NULL;
    if (text)
        number = strtoull(text, &end, 16);
    bool good =
        (json_is_integer(value) || (end > text && !*end)) && number >= least && number <= most;
    return good || lw_json_refuse(r, key) ? number : least;
}

static uint64_t number_at(reader *r, const json_t *object, const char *key, uint64_t least,
                          uint64_t most)
{
    return number_in(r, json_object_get(object, key), key, least, most);
}

static void read_numbers(reader *r, const json_t *object, const char *key, uint32_t *numbers,
                         size_t count, uint32_t least, uint32_t most)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = (uint32_t)number_in(r, json_array_get(json_object_get(object, key), i), key,
                                         least, most);
}

static void read_parameter(reader *r, const json_t *value)
{
    const char *digits = json_string_value(value);
    size_t size = json_string_length(value) / 2;
    if (!digits || strspn(digits, "0123456789abcdefABCDEF") != 2 * size || digits[2 * size]) {
        lw_json_refuse(r, "parameters");
        return;
    }
    char *bytes = LW_NEW(r->arena, char, size + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    LW_PUSH(r->arena, capture_of(r)->state.parameters, (lw_bytes){bytes, size});
}

static void read_memory(reader *r, const json_t *item)
{
    lw_device_state *s = &capture_of(r)->state;
    uint64_t after =
        s->memory.count ? LW_LAST(s->memory).address + LW_LAST(s->memory).size : LOWEST_ADDRESS;
    lw_allocation a = {.name = lw_json_text_at(r, item, "name"),
                       .space = LW_SPACE_GLOBAL,
                       .address = number_at(r, item, "address", after, ADDRESS_SPACE),
                       .size = number_at(r, item, "size", 0, ADDRESS_SPACE)};
    if (a.address % 256)
        lw_json_refuse(r, "address");
    if (!json_is_string(json_object_get(item, "result")))
        capture_of(r)->results = NULL;
    if (capture_of(r)->results)
        capture_of(r)->results[s->memory.count] = number_at(r, item, "result", 0, UINT64_MAX);
    LW_PUSH(r->arena, s->memory, a);
}

static void read_variable(reader *r, const json_t *item)
{
    lw_device_state *s = &capture_of(r)->state;
    lw_placed_variable v = {lw_json_text_at(r, item, "name"), lw_json_text_at(r, item, "symbol"),
                            (uint32_t)number_at(r, item, "memory", 0, UINT32_MAX),
                            json_is_true(json_object_get(item, "untouched"))};
    if (v.allocation >= s->memory.count)
        lw_json_refuse(r, "memory");
    LW_PUSH(r->arena, s->variables, v);
}

static void read_texture(reader *r, const json_t *item)
{
    lw_texture t = {.address = number_at(r, item, "address", 0, ADDRESS_SPACE),
                    .pitch = number_at(r, item, "pitch", 0, ADDRESS_SPACE),
                    .channels = (uint32_t)number_at(r, item, "channels", 0, UINT32_MAX),
                    .channel_bytes = (uint32_t)number_at(r, item, "channel_bytes", 0, UINT32_MAX),
                    .kind = (uint32_t)number_at(r, item, "kind", 0, UINT32_MAX),
                    .flags = (uint32_t)number_at(r, item, "flags", 0, UINT32_MAX)};
    read_numbers(r, item, "size", t.size, 3, 0, UINT32_MAX);
    read_numbers(r, item, "wrap", t.wrap, 3, 0, UINT32_MAX);
    read_numbers(r, item, "border", t.border, 4, 0, UINT32_MAX);
    if (!lw_texture_is_valid(&t))
        lw_json_refuse(r, "textures");
    LW_PUSH(r->arena, capture_of(r)->state.textures, t);
}

static bool read_description(reader *r, const json_t *root)
{
    lw_capture *c = capture_of(r);
    if (json_integer_value(json_object_get(root, "version")) != VERSION)
        return LW_FAIL(r->problem, LW_UNSUPPORTED,
                       "its `version` is not %d, the only one that this lanewise reads", VERSION);
    c->name = lw_json_text_at(r, root, "kernel");
    c->symbol = lw_json_text_at(r, root, "symbol");
    c->card = lw_strdup(r->arena, json_string_value(json_object_get(root, "card")));
    c->state.shared = (uint32_t)number_at(r, root, "shared", 0, INT32_MAX);
    c->state.cooperative = json_is_true(json_object_get(root, "cooperative"));
    if (json_object_get(root, "stack_limit"))
        c->state.stack_limit = (uint32_t)number_at(r, root, "stack_limit", 0, LW_LARGEST_STACK);
    read_numbers(r, root, "grid", c->state.grid, 3, 1, INT32_MAX);
    read_numbers(r, root, "block", c->state.block, 3, 1, UINT16_MAX);
    if (json_object_get(root, "cluster"))
        read_numbers(r, root, "cluster", c->state.cluster, 3, 1, LW_LARGEST_CLUSTER);
    c->results = LW_NEW(r->arena, uint64_t, json_array_size(json_object_get(root, "memory")));
    lw_json_read_list(r, root, "parameters", read_parameter);
    lw_json_read_list(r, root, "memory", read_memory);
    lw_json_read_list(r, root, "variables", read_variable);
    lw_json_read_list(r, root, "textures", read_texture);
    return r->problem->status == LW_OK;
}

static bool load_memory(reader *r, lw_allocation *a, const char *path, uint64_t *room)
{
    lw_file_info info = lw_file_info_of(path);
    r->problem->file = path;
    if (info.kind != LW_REGULAR || info.size != a->size)
        return LW_FAIL(r->problem, LW_BAD_INPUT,
                       "the capture is damaged: this should be a file of %" PRIu64 " bytes",
                       a->size);
    if (a->size > *room || !(a->bytes = lw_pages_reserve(a->size + 1)))
        return LW_FAIL(r->problem, LW_UNSUPPORTED,
                       "the capture needs more memory than lanewise can spare");
    *room -= a->size;
    return lw_file_read_into(path, a->bytes, a->size, r->problem);
}

bool lw_open_capture(lw_arena *arena, const char *folder, lw_capture *capture, lw_problem *problem)
{
    reader r = {arena, problem, "capture", capture};
    const char *path = lw_path_join(arena, folder, LW_CAPTURE_NAME);
    *capture = (lw_capture){.folder = folder};
    json_t *root = lw_read_json(arena, path, problem);
    bool good = root && read_description(&r, root);
    json_decref(root);
    problem->file = path;
    uint64_t room = lw_memory_size() / 4 * 3;
    for (uint32_t i = 0; good && i < capture->state.memory.count; i++)
        good = load_memory(&r, &capture->state.memory.items[i],
                           lw_captured_memory(arena, folder, i), &room);
    problem->file = good ? NULL : problem->file;
    return good;
}

void lw_close_capture(lw_capture *capture)
{
    for (uint32_t i = 0; i < capture->state.memory.count; i++)
        if (capture->state.memory.items[i].bytes)
            lw_pages_free(capture->state.memory.items[i].bytes,
                          capture->state.memory.items[i].size + 1);
}

const char *lw_compare_with_capture(lw_arena *arena, const lw_capture *capture,
                                    const uint64_t *hashes, const lw_strings *labels)
{
    lw_text names = {.arena = arena};
    uint32_t differing = 0;
    if (!capture->results)
        return NULL;
    for (uint32_t i = 0; i < capture->state.memory.count; i++)
        if (hashes[i] != capture->results[i] && differing++ < MOST_NAMED)
            lw_text_printf(&names, "%s%s", names.size ? ", " : "", labels->items[i]);
    return !differing
               ? "memory is bit for bit what the captured launch left"
               : lw_format(arena,
                           "memory differs from what the captured launch left, in %s%s; write a "
                           "buffer out with --save NAME=FILE",
                           lw_text_string(&names), differing > MOST_NAMED ? " and more" : "");
}
