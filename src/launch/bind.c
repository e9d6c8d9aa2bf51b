#include "launch/bind.h"

#include <string.h>

lw_lowering lw_lowering_for(const lw_launch *launch)
{
    lw_lowering lowering = {.dynamic_shared = launch->dynamic_shared,
                            .arguments = launch->arguments,
                            .to_run = true,
                            .is_not_cooperative = launch->state && !launch->state->cooperative};
    memcpy(lowering.block, launch->block, sizeof lowering.block);
    return lowering;
}

static const char *spell_signature(const lw_binder *b)
{
    const lw_parameters *parameters = b->unit->parameters;
    lw_text text = {.arena = b->arena};
    lw_text_printf(&text, "%s(", b->unit->kernel->name);
    for (uint32_t i = 0; i < parameters->count; i++) {
        const lw_parameter *p = &parameters->items[i];
        lw_text_printf(&text, "%s%s%s%s", i ? ", " : "",
                       p->type ? p->type : lw_format(b->arena, "%u bytes", p->size),
                       p->name ? " " : "", p->name ? p->name : "");
    }
    lw_text_char(&text, ')');
    return lw_text_string(&text);
}

static bool check_arguments(lw_binder *b, const char *name)
{
    const lw_arguments *arguments = b->unit->arguments;
    const char *signature =
        b->unit->kernel ? lw_format(b->arena, "\nits signature is %s", spell_signature(b)) : "";
    for (uint32_t i = b->launch->optional_arguments; i < arguments->list.count; i++) {
        const lw_argument *argument = &arguments->list.items[i];
        if (arguments->used[i])
            continue;
        lw_strings names = {0};
        for (uint32_t k = 0; !b->unit->kernel && k < b->buffers.count; k++)
            if (b->buffers.items[k].names.count)
                LW_PUSH(b->arena, names, b->buffers.items[k].names.items[0]);
        lw_strings_append(b->arena, &names, b->unit->kernel ? &(lw_strings){0} : &b->missing);
        return LW_FAIL(
            b->problem, LW_BAD_USAGE, "--arg %s: `%s` has no %s%s%s", argument->text, name,
            !argument->name ? "parameter or binding left for it"
                            : "parameter, binding or constant of that name that is not given twice",
            argument->name && names.count
                ? lw_suggest(b->arena, argument->name, names.items, names.count)
                : "",
            signature);
    }
    lw_text flags = {.arena = b->arena};
    for (uint32_t i = 0; i < b->missing.count; i++)
        lw_text_printf(&flags, " --arg %s=VALUE", b->missing.items[i]);
    return !b->missing.count ||
           LW_FAIL(b->problem, LW_BAD_USAGE, "`%s` needs %s that cannot be made up; add%s%s", name,
                   b->missing.count > 1 ? "values" : "a value", lw_text_string(&flags),
                   b->unit->kernel ? signature
                                   : "\na vector takes a list, as in size=640,480; `--arg "
                                     "BLOCK=auto` has a whole block of constants made up");
}

bool lw_launch_bind(lw_binder *b, const lw_unit *unit, const lw_launch *launch,
                    uint64_t memory_limit, uint32_t threads, lw_problem *problem)
{
    const lw_module *module = unit->module;
    const uint32_t *grid = launch->grid;
    *b = (lw_binder){.arena = problem->arena,
                     .launch = launch,
                     .unit = unit,
                     .problem = problem,
                     .bindings = lw_new_ids(problem->arena, module->objects.count),
                     .made_up = LW_NEW(problem->arena, lw_made_up, module->objects.count)};
    b->dispatch =
        (lw_dispatch){.module = module,
                      .entry = &unit->entry,
                      .grid = {LW_MAX(grid[0], 1), LW_MAX(grid[1], 1), LW_MAX(grid[2], 1)},
                      .bindings = b->bindings,
                      .memory_limit = memory_limit,
                      .threads = threads};
    if (!grid[0])
        lw_assume(b, "the grid is one %s; --grid gives the real one",
                  unit->kernel ? "block" : "group");
    return (unit->kernel ? lw_bind_kernel(b) : lw_bind_shader(b)) &&
           check_arguments(b, unit->entry.name) && lw_save_buffers(b, false);
}
