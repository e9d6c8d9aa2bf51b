// Saves a launch as a capture. Like a conservative garbage collector, it keeps an allocation if an
// aligned word of the parameters, the variables or another kept allocation points into it.

#include "launch/capture.h"

#include "gpu/memory.h"
#include "os/file.h"
#include "os/json_file.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum {
    SLACK = 1024, // bytes by which a pointer may lie outside its array
};

typedef struct marker {
    lw_arena *arena;
    const lw_device_state *state;
    bool *reached;
    lw_ids pending;
} marker;

static void mark(marker *m, uint32_t id)
{
    if (id == LW_NONE || m->reached[id])
        return;
    m->reached[id] = true;
    LW_PUSH(m->arena, m->pending, id);
}

static void scan(marker *m, const void *bytes, uint64_t size)
{
    uint64_t word = 0;
    for (uint64_t at = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        if (word >> 32 && !(word >> 56))
            mark(m, lw_find_allocation(m->state, word, SLACK));
    }
}

static void keep_reachable(lw_arena *arena, lw_device_state *state)
{
    marker m = {arena, state, LW_NEW(arena, bool, state->memory.count), {0}};
    for (uint32_t i = 0; i < state->parameters.count; i++)
        scan(&m, state->parameters.items[i].data, state->parameters.items[i].size);
    for (uint32_t i = 0; i < state->variables.count; i++)
        mark(&m, state->variables.items[i].allocation);
    for (uint32_t i = 0; i < state->textures.count; i++)
        mark(&m, lw_find_allocation(state, state->textures.items[i].address, 0));
    mark(&m, lw_find_allocation(state, (uint64_t)LW_HEAP_WINDOW << 32, 0));
    while (m.pending.count) {
        const lw_allocation *a = &state->memory.items[LW_POP(m.pending)];
        scan(&m, a->bytes, a->size);
    }
    lw_device_state kept = {0};
    uint32_t *ids = lw_new_ids(arena, state->memory.count);
    for (uint32_t i = 0; i < state->memory.count; i++) {
        ids[i] = kept.memory.count;
        if (m.reached[i])
            LW_PUSH(arena, kept.memory, state->memory.items[i]);
    }
    for (uint32_t i = 0; i < state->variables.count; i++) {
        LW_PUSH(arena, kept.variables, state->variables.items[i]);
        LW_LAST(kept.variables).allocation = ids[state->variables.items[i].allocation];
    }
    state->memory = kept.memory;
    state->variables = kept.variables;
}

bool lw_is_capture_file(const char *name)
{
    size_t prefix = strlen("memory"), digits = lw_starts_with_any_case(name, "memory")
                                                   ? strspn(name + prefix, "0123456789")
                                                   : 0;
    return lw_equal_any_case(name, LW_CAPTURE_NAME) || lw_equal_any_case(name, LW_CAPTURED_CUBIN) ||
           (digits && lw_equal_any_case(name + prefix + digits, ".bin"));
}

// The names of the files of the capture in a folder. There are none if it holds no capture.
static lw_map list_capture(lw_arena *arena, const char *folder)
{
    lw_map names = {.arena = arena};
    json_t *root = lw_read_json(arena, lw_path_join(arena, folder, LW_CAPTURE_NAME),
                                &(lw_problem){.arena = arena}),
           *memory = json_object_get(root, "memory");
    if (json_is_integer(json_object_get(root, "version")) && json_is_array(memory) &&
        json_is_string(json_object_get(root, "symbol")) &&
        json_is_array(json_object_get(root, "parameters"))) {
        lw_map_intern_string(&names, LW_CAPTURE_NAME, 0);
        lw_map_intern_string(&names, LW_CAPTURED_CUBIN, 0);
        for (uint32_t i = 0; i < json_array_size(memory); i++)
            lw_map_intern_string(&names, lw_path_name(lw_captured_memory(arena, folder, i)), 0);
    }
    json_decref(root);
    return names;
}

bool lw_check_capture_folder(lw_arena *arena, const char *folder, lw_problem *problem)
{
    lw_strings names = {0};
    if (!lw_folder_make(arena, folder) || !lw_folder_list(arena, folder, &names, NULL))
        return LW_FAIL(problem, LW_BAD_USAGE, "--capture: cannot make the folder %s", folder);
    lw_map replaceable = list_capture(arena, folder);
    for (uint32_t i = 0; i < names.count; i++)
        if (lw_is_capture_file(names.items[i]) &&
            lw_map_get_string(&replaceable, names.items[i]) == LW_NONE)
            return LW_FAIL(problem, LW_BAD_USAGE,
                           "--capture: %s is not a capture, and one would replace its file %s; "
                           "name another folder",
                           folder, names.items[i]);
    return true;
}

// Removes a capture's files, except for `kept`. The folder has been checked, so none is the user's.
static void remove_capture(lw_arena *arena, const char *folder, const char *kept)
{
    lw_strings names = {0};
    lw_folder_list(arena, folder, &names, NULL);
    for (uint32_t i = 0; i < names.count; i++)
        if (lw_is_capture_file(names.items[i]) && !lw_equal(names.items[i], kept))
            lw_file_remove(lw_path_join(arena, folder, names.items[i]));
}

// The cubin is written first, with the permissions of the one that it replaces, and the other files
// get the same.
static bool save_file(lw_arena *arena, const char *folder, const char *path, lw_bytes bytes,
                      lw_problem *problem)
{
    if (lw_file_save_like(arena, path, lw_path_join(arena, folder, LW_CAPTURED_CUBIN), &bytes, 1,
                          problem))
        return true;
    remove_capture(arena, folder, NULL);
    return false;
}

bool lw_begin_capture(lw_arena *arena, lw_capture *capture, lw_bytes cubin, lw_problem *problem)
{
    // The program has run since the first check, and may have put its own files there.
    const char *folder = capture->folder;
    if (!lw_check_capture_folder(arena, folder, problem))
        return false;
    keep_reachable(arena, &capture->state);
    remove_capture(arena, folder, LW_CAPTURED_CUBIN);
    bool good =
        save_file(arena, folder, lw_path_join(arena, folder, LW_CAPTURED_CUBIN), cubin, problem);
    for (uint32_t i = 0; good && i < capture->state.memory.count; i++) {
        const lw_allocation *a = &capture->state.memory.items[i];
        good = save_file(arena, folder, lw_captured_memory(arena, folder, i),
                         (lw_bytes){(const char *)a->bytes, a->size}, problem);
    }
    return good;
}

// JSON's readers do not all keep 64 bits.
static json_t *hexadecimal(uint64_t number)
{
    return json_sprintf("0x%" PRIx64, number);
}

static json_t *texture_of(const lw_texture *t)
{
    return json_pack("{so sI so si si si si so so}", "address", hexadecimal(t->address), "pitch",
                     (json_int_t)t->pitch, "size", lw_json_numbers(t->size, 3), "channels",
                     t->channels, "channel_bytes", t->channel_bytes, "kind", t->kind, "flags",
                     t->flags, "wrap", lw_json_numbers(t->wrap, 3), "border",
                     lw_json_numbers(t->border, 4));
}

static json_t *describe(lw_arena *arena, const lw_capture *capture, bool finished)
{
    const lw_device_state *s = &capture->state;
    json_t *parameters = json_array(), *memory = json_array(), *variables = json_array(),
           *textures = json_array();
    for (uint32_t i = 0; i < s->parameters.count; i++) {
        lw_text digits = {.arena = arena};
        for (size_t k = 0; k < s->parameters.items[i].size; k++)
            lw_text_printf(&digits, "%02x", (uint8_t)s->parameters.items[i].data[k]);
        json_array_append_new(parameters, json_string(lw_text_string(&digits)));
    }
    for (uint32_t i = 0; i < s->memory.count; i++) {
        const lw_allocation *a = &s->memory.items[i];
        json_array_append_new(
            memory, json_pack("{so so sI so?}", "name", lw_json_text(arena, a->name), "address",
                              hexadecimal(a->address), "size", (json_int_t)a->size, "result",
                              finished ? hexadecimal(XXH3_64bits(a->bytes, a->size)) : NULL));
    }
    for (uint32_t i = 0; i < s->variables.count; i++) {
        const lw_placed_variable *v = &s->variables.items[i];
        json_array_append_new(variables,
                              json_pack("{so so si sb}", "name", lw_json_text(arena, v->name),
                                        "symbol", lw_json_text(arena, v->symbol), "memory",
                                        v->allocation, "untouched", v->untouched));
    }
    for (uint32_t i = 0; i < s->textures.count; i++)
        json_array_append_new(textures, texture_of(&s->textures.items[i]));
    return json_pack("{si so so so so so so* si sb si so so so so}", "version", 1, "kernel",
                     lw_json_text(arena, capture->name), "symbol",
                     lw_json_text(arena, capture->symbol), "card",
                     lw_json_text(arena, capture->card), "grid", lw_json_numbers(s->grid, 3),
                     "block", lw_json_numbers(s->block, 3), "cluster",
                     s->cluster[0] ? lw_json_numbers(s->cluster, 3) : NULL, "shared", s->shared,
                     "cooperative", s->cooperative, "stack_limit", s->stack_limit, "parameters",
                     parameters, "memory", memory, "variables", variables, "textures", textures);
}

bool lw_end_capture(lw_arena *arena, const lw_capture *capture, bool finished, lw_problem *problem)
{
    json_t *root = lw_must(describe(arena, capture, finished));
    lw_text text = {.arena = arena};
    lw_json_print(&text, root, true);
    json_decref(root);
    return save_file(arena, capture->folder, lw_path_join(arena, capture->folder, LW_CAPTURE_NAME),
                     lw_text_bytes(&text), problem);
}
