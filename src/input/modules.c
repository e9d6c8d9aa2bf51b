// Modules that need no compiler: SPIR-V, and the IR's own text.

#include "input/loader.h"

#include "isa/amd/amd.h"
#include "isa/sass/sass.h"
#include "isa/spirv/spirv.h"

#include <string.h>

// A module is read when it is loaded, and its entry points share that reading unless they are
// lowered for another launch.
typedef struct module_file {
    lw_bytes bytes;
    bool is_text;
    lw_unit unit; // as the input's own lowering gives it, with no entry point chosen
} module_file;

// The IR's text holds each instruction as it is displayed, from which its reader types it again.
static lw_module *parse_ir(lw_arena *arena, const char *text, lw_problem *problem)
{
    lw_module *module = lw_module_parse(arena, text, problem);
    for (uint32_t i = 0; module && i < module->insns.count; i++) {
        lw_insn *insn = &module->insns.items[i];
        if (!insn->display_text)
            continue;
        if (!(module->flags & LW_MACHINE_CODE))
            lw_spirv_describe_text(insn);
        else if (module->processor)
            lw_amd_describe_text(arena, insn);
        else
            lw_sass_describe_text(arena, insn);
    }
    return module;
}

static bool read_module(const lw_loader *l, const module_file *file, const lw_lowering *lowering,
                        lw_unit *unit)
{
    const uint32_t *block = lowering->block;
    lw_spirv_options options = {.arguments = lowering->arguments,
                                .block = {block[0], block[1], block[2]}};
    unit->module = file->is_text ? parse_ir(l->arena, file->bytes.data, l->problem)
                                 : lw_spirv_read(l->arena, file->bytes, &options, l->problem);
    if (!unit->module)
        return false;
    unit->path = l->input->recipe.path;
    unit->arguments = lowering->arguments;
    unit->spirv = file->is_text ? (lw_bytes){0} : file->bytes;
    lw_find_unit_files(l, unit);
    return true;
}

static lw_loaded_entries list(lw_loader *l, const lw_loaded_module *loaded)
{
    const lw_module *module = ((const module_file *)loaded->data)->unit.module;
    const lw_recipe *recipe = &l->input->recipe;
    uint32_t stage = recipe->profile ? lw_stage_named(recipe->profile) : LW_NONE;
    lw_loaded_entries entries = {0};
    for (uint32_t i = 0; i < module->entries.count; i++) {
        const lw_entry *entry = &module->entries.items[i];
        if ((!recipe->entry || lw_equal(entry->name, recipe->entry)) &&
            (stage == LW_NONE || stage == entry->stage))
            LW_PUSH(l->arena, entries,
                    (lw_loaded_entry){.name = entry->name,
                                      .signature = entry->name,
                                      .can_launch = entry->stage == LW_STAGE_COMPUTE,
                                      .data = entry});
    }
    return entries;
}

static bool lower(lw_loader *l, const lw_loaded_entry *entry, const lw_lowering *lowering,
                  lw_unit *unit)
{
    const module_file *file = entry->module->data;
    const lw_lowering *first = &l->input->lowering;
    ptrdiff_t position = (const lw_entry *)entry->data - file->unit.module->entries.items;
    if (lowering->arguments == first->arguments &&
        memcmp(lowering->block, first->block, sizeof first->block) == 0)
        *unit = file->unit;
    else if (!read_module(l, file, lowering, unit))
        return false;
    unit->entry = unit->module->entries.items[position];
    unit->spirv_entry = unit->entry.name;
    return true;
}

static void add_module(lw_loader *l, module_file file)
{
    static const lw_module_kind kind = {list, lower};
    if (!read_module(l, &file, &l->input->lowering, &file.unit))
        return;
    lw_add_module(l, &kind, &file, sizeof file);
    l->loaded->if_empty = file.unit.module->entries.count
                              ? lw_explain_no_entry(l->arena, &l->input->recipe)
                              : "the module has no entry point";
}

void lw_add_spirv(lw_loader *l, lw_bytes spirv)
{
    add_module(l, (module_file){.bytes = spirv});
}

void lw_load_spirv(lw_loader *l)
{
    lw_bytes bytes;
    if (lw_read_input(l, &bytes))
        lw_add_spirv(l, bytes);
}

void lw_load_ir(lw_loader *l)
{
    module_file file = {.is_text = true};
    if (lw_read_input_text(l, &file.bytes))
        add_module(l, file);
}
