// Makes a module from one section: its instructions' records, their places in the source, and the
// list of those that are not understood.

#include "isa/sass/reader.h"

#include <string.h>

enum {
    MAX_INLINING_DEPTH = 256
};

bool lw_is_toolkit_header(const char *path)
{
    static const char *const parts[] = {
        "-linux/include/", "/bin/../include/",  "/bin/..//include/",
        "/include/cccl/",  "/nvidia/cu13/",     "/nvidia/cuda_",
        "/include/c++/",   "/triton/language/", "GPU Computing Toolkit"};
    for (size_t i = 0; i < LW_COUNT(parts); i++)
        if (strstr(path, parts[i]))
            return true;
    return lw_starts_with(path, "/usr/include/") ||
           ((lw_starts_with(path, "/usr/local/cuda") || lw_starts_with(path, "/opt/cuda")) &&
            strstr(path, "/include/"));
}

static uint32_t file_of(sass_reader *r, lw_bytes path)
{
    uint32_t id = lw_find_built_file(r->builder, path);
    if (id != LW_NONE)
        return id;
    const char *name = sass_path_of(r->arena, path);
    return lw_build_file(r->builder, path,
                         (lw_file){.path = name, .system = lw_is_toolkit_header(name)});
}

// The lines of a place go from the innermost call outward.
static lw_location read_place(sass_reader *r, const char *at)
{
    lw_location chain[MAX_INLINING_DEPTH], location = {0};
    uint32_t count = 0, line = 0;
    lw_bytes path;
    while (at && (at = sass_next_place(at, &path, &line))) {
        count -= count == MAX_INLINING_DEPTH;
        chain[count++] = (lw_location){.file = file_of(r, path), .line = line};
    }
    while (count--) {
        if (location.line)
            chain[count].inlined_at = lw_build_call_site(r->builder, location);
        location = chain[count].line ? chain[count] : location;
    }
    return location;
}

static lw_location location_of(sass_reader *r, const lw_sass_listing_insn *listed)
{
    const char *path = r->options->listing_path;
    if (path && !r->section->has_places)
        return (lw_location){.file = file_of(r, (lw_bytes){path, strlen(path)}),
                             .line = listed->line};
    if (listed->place != r->place)
        r->location = read_place(r, r->place = listed->place);
    return r->location;
}

static uint32_t control_of(sass_reader *r, const lw_sass_listing_insn *listed)
{
    if (listed->section != r->code_section) {
        r->home = sass_resources_of(r, listed->section);
        r->code_section = listed->section;
    }
    lw_bytes code = r->home ? r->home->code : (lw_bytes){0};
    uint64_t high = 0;
    if (listed->control || (uint64_t)listed->address + SASS_INSTRUCTION_BYTES > code.size)
        return listed->control;
    for (uint32_t i = SASS_INSTRUCTION_BYTES; i-- > 8;)
        high = high << 8 | (uint8_t)code.data[listed->address + i];
    return sass_control_of(high);
}

static void count_unknown(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    const char *name = lw_strndup(r->arena, in->mnemonic.data,
                                  in->mnemonic.size + (in->row ? in->modifiers.size : 0));
    r->stats->unknown++;
    if (lw_map_intern_string(&r->unknown_ids, name, r->stats->mnemonics.count) ==
        r->stats->mnemonics.count)
        LW_PUSH(r->arena, r->stats->mnemonics, name);
}

void sass_begin(sass_reader *r, lw_block *block, uint32_t index)
{
    const lw_sass_listing_insn *listed = &r->listing->instructions.items[index];
    const sass_instruction *in = &r->in;
    r->starts_block = !block->insn_count || listed != r->in.listed + 1;
    sass_decode(listed, &r->in);
    r->next = 0;
    const sass_row *row = sass_fitting_row(in);
    r->in.row = row ? row : in->row;
    r->malformed = !row || (in->guard.kind != SASS_ABSENT && !sass_is_predicate(&in->guard));
    lw_insn insn = {.display_text = listed->text,
                    .address = listed->address,
                    .location = location_of(r, listed),
                    .control = control_of(r, listed)};
    sass_describe(r->arena, in, &insn);
    if (r->home)
        lw_mark_from_ptx(r->home, &insn, (lw_machine_insn *)insn.machine);
    r->module->flags |= r->home && r->home->has_ptx ? 0 : LW_LACKS_PTX;
    if (sass_is_predicate(&in->guard) && (sass_keeps(&in->guard) || in->guard.inverted)) {
        insn.guard = sass_keeps(&in->guard) ? sass_register(r, in->guard.kind, in->guard.number)
                                            : lw_build_constant(r->builder, 1, 1);
        insn.guard_negated = in->guard.inverted;
    }
    lw_build_insn(r->builder, block, insn);
    r->stats->instructions++;
    // The graph follows an unknown form of a branch as it would a plain one, but a run stops at it.
    if (r->malformed && sass_flow_of(in->row) != SASS_NEXT) {
        lw_build_op(r->builder, (lw_op){.opcode = LW_OP_UNKNOWN}, NULL, NULL);
        count_unknown(r);
    }
}

void sass_lower_operations(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    if (!r->malformed)
        in->row->lower(r);
    if (!r->malformed)
        return;
    // An unknown form of a known instruction starts again.
    lw_restart_insn(r->builder);
    r->next = 0;
    r->table_offset = (lw_operand){0};
    sass_lower_unknown(r);
    count_unknown(r);
}

static void mark_async_work(lw_module *module)
{
    for (uint32_t i = 0; i < module->ops.count; i++) {
        uint32_t method = module->ops.items[i].method;
        module->flags |= lw_method_is_async_work(method) ? LW_HAS_ASYNC_WORK : 0;
        module->flags |= method == LW_METHOD_TENSOR_IN ? LW_HAS_TENSOR_COPIES : 0;
    }
}

lw_module *lw_sass_lower(lw_arena *arena, const lw_listing *listing, const lw_section *section,
                         const lw_sass_options *options, lw_sass_lowering_stats *stats,
                         lw_problem *problem)
{
    lw_arena scratch = {0};
    lw_map empty = {.arena = &scratch};
    lw_ir_builder *builder = lw_ir_builder_new(arena, &scratch);
    lw_module *module = builder->module;
    sass_reader *r = LW_NEW(&scratch, sass_reader, 1);
    r->arena = arena;
    r->scratch = &scratch;
    r->listing = listing;
    r->section = section;
    r->options = options;
    r->stats = stats;
    r->builder = builder;
    r->module = module;
    r->code_section = LW_NONE;
    r->symbol_ids = r->function_ids = r->last_uses = r->unknown_ids = empty;
    *stats = (lw_sass_lowering_stats){0};
    module->flags = LW_MACHINE_CODE;

    sass_function_at(r, section->first);
    // A call through a pointer can reach any of the section's subroutines.
    for (uint32_t i = section->first; options->to_run && i < section->end; i++)
        if (lw_map_get(&listing->subroutine_ids, &i, sizeof i) != LW_NONE)
            sass_function_at(r, i);
    for (uint32_t id = 0; id < r->starts.count; id++)
        sass_lower_function(r, id);
    module->functions.items[0].name = options->name;
    if (options->to_run)
        mark_async_work(module);

    const lw_resources *resources = options->resources;
    lw_entry entry = {.name = options->name, .stage = LW_STAGE_COMPUTE, .wave = 32};
    if (resources) {
        memcpy(entry.group, resources->required, sizeof entry.group);
        entry.bound = (uint32_t)LW_MIN(
            (double)resources->bound[0] * resources->bound[1] * resources->bound[2], 1024);
    }
    lw_build_entry(builder, entry);
    lw_arena_free(&scratch);
    return lw_module_verify(module, problem) ? module : NULL;
}
