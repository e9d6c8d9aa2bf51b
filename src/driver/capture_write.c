// Saves a launch. As a conservative garbage collector would, it keeps the allocations that some
// aligned word of the parameters, the variables or the other kept allocations points into.

#include "driver/capture.h"

#include "os/file.h"
#include "report/json_values.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum {
    SLACK = 1024, // a pointer may have been moved a little off its array
};

typedef struct marker {
    lw_arena *arena;
    const lw_setup *setup;
    bool *reached;
    lw_ids pending;
} marker;

static void reach(marker *m, uint32_t id)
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
            reach(m, lw_setup_find(m->setup, word, SLACK));
    }
}

static void keep_reachable(lw_arena *arena, lw_setup *setup)
{
    marker m = {arena, setup, LW_NEW(arena, bool, setup->memory.count), {0}};
    for (uint32_t i = 0; i < setup->parameters.count; i++)
        scan(&m, setup->parameters.items[i].data, setup->parameters.items[i].size);
    for (uint32_t i = 0; i < setup->variables.count; i++)
        reach(&m, setup->variables.items[i].allocation);
    for (uint32_t i = 0; i < setup->textures.count; i++)
        reach(&m, lw_setup_find(setup, setup->textures.items[i].address, 0));
    while (m.pending.count) {
        const lw_allocation *a = &setup->memory.items[LW_POP(m.pending)];
        scan(&m, a->bytes, a->size);
    }
    lw_setup kept = {0};
    uint32_t *ids = lw_new_ids(arena, setup->memory.count);
    for (uint32_t i = 0; i < setup->memory.count; i++) {
        ids[i] = kept.memory.count;
        if (m.reached[i])
            LW_PUSH(arena, kept.memory, setup->memory.items[i]);
    }
    for (uint32_t i = 0; i < setup->variables.count; i++) {
        LW_PUSH(arena, kept.variables, setup->variables.items[i]);
        LW_LAST(kept.variables).allocation = ids[setup->variables.items[i].allocation];
    }
    setup->memory = kept.memory;
    setup->variables = kept.variables;
}

static bool exists(lw_arena *arena, const char *folder, const char *name)
{
    return lw_file_info_of(lw_path_join(arena, folder, name)).kind != LW_MISSING;
}

bool lw_check_capture_folder(lw_arena *arena, const char *folder, lw_problem *problem)
{
    if (!lw_folder_make(arena, folder))
        return LW_FAIL(problem, LW_BAD_USAGE, "--capture: cannot make the folder %s", folder);
    return exists(arena, folder, LW_CAPTURE_NAME) ||
           !(exists(arena, folder, LW_CAPTURED_CUBIN) || exists(arena, folder, "memory0.bin")) ||
           LW_FAIL(problem, LW_BAD_USAGE,
                   "--capture: %s is not a capture, and has files that one would replace", folder);
}

static void remove_capture(lw_arena *arena, const char *folder)
{
    lw_file_remove(lw_path_join(arena, folder, LW_CAPTURE_NAME));
    lw_file_remove(lw_path_join(arena, folder, LW_CAPTURED_CUBIN));
    for (uint32_t i = 0; lw_file_info_of(lw_captured_memory(arena, folder, i)).kind == LW_REGULAR;
         i++)
        lw_file_remove(lw_captured_memory(arena, folder, i));
}

bool lw_begin_capture(lw_arena *arena, lw_capture *capture, lw_bytes cubin, lw_problem *problem)
{
    const char *folder = capture->folder;
    keep_reachable(arena, &capture->setup);
    remove_capture(arena, folder);
    bool good =
        lw_file_save(arena, lw_path_join(arena, folder, LW_CAPTURED_CUBIN), &cubin, 1, problem);
    for (uint32_t i = 0; good && i < capture->setup.memory.count; i++) {
        const lw_allocation *a = &capture->setup.memory.items[i];
        good = lw_file_save(arena, lw_captured_memory(arena, folder, i),
                            &(lw_bytes){(const char *)a->bytes, a->size}, 1, problem);
    }
    if (!good)
        remove_capture(arena, folder);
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
    const lw_setup *s = &capture->setup;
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
        const lw_placed *v = &s->variables.items[i];
        json_array_append_new(variables,
                              json_pack("{so so si sb}", "name", lw_json_text(arena, v->name),
                                        "symbol", lw_json_text(arena, v->symbol), "memory",
                                        v->allocation, "untouched", v->untouched));
    }
    for (uint32_t i = 0; i < s->textures.count; i++)
        json_array_append_new(textures, texture_of(&s->textures.items[i]));
    return json_pack(
        "{si so so so so so si sb so so so so}", "version", 1, "kernel",
        lw_json_text(arena, capture->name), "symbol", lw_json_text(arena, capture->symbol), "card",
        lw_json_text(arena, capture->card), "grid", lw_json_numbers(s->grid, 3), "block",
        lw_json_numbers(s->block, 3), "shared", s->shared, "cooperative", s->cooperative,
        "parameters", parameters, "memory", memory, "variables", variables, "textures", textures);
}

bool lw_end_capture(lw_arena *arena, const lw_capture *capture, bool finished, lw_problem *problem)
{
    json_t *root = lw_must(describe(arena, capture, finished));
    lw_text text = {.arena = arena};
    lw_json_print(&text, root, true);
    json_decref(root);
    if (lw_file_save(arena, lw_path_join(arena, capture->folder, LW_CAPTURE_NAME),
                     (lw_bytes[]){lw_text_bytes(&text)}, 1, problem))
        return true;
    remove_capture(arena, capture->folder);
    return false;
}
