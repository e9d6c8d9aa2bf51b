// Binds a launch to a kernel or a shader, and checks that every argument was used and that none is
// missing.

#include "launch/bind.h"

#include <string.h>

lw_lowering lw_lowering_for(const lw_launch *launch)
{
    lw_lowering lowering = {.dynamic_shared = launch->dynamic_shared,
                            .arguments = launch->arguments,
                            .to_run = true,
                            .is_not_cooperative = launch->state && !launch->state->cooperative};
    memcpy(lowering.block, launch->block, sizeof lowering.block);
    for (size_t i = 0; launch->cluster[0] && i < LW_COUNT(lowering.cluster); i++)
        lowering.cluster[i] = LW_MAX(launch->cluster[i], 1);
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

// The names that an argument which matched nothing may have meant. A kernel's signature shows them.
static lw_strings names_to_suggest(const lw_binder *b)
{
    lw_strings names = {0};
    if (b->unit->kernel)
        return names;
    for (uint32_t i = 0; i < b->buffers.count; i++)
        if (b->buffers.items[i].names.count)
            LW_PUSH(b->arena, names, b->buffers.items[i].names.items[0]);
    lw_strings_append(b->arena, &names, &b->missing);
    return names;
}

static bool refuse_argument(lw_binder *b, const char *entry, const lw_argument *argument,
                            const char *signature)
{
    if (!argument->name)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "--arg %s: `%s` has no parameter or binding left for it%s", argument->text,
                       entry, signature);
    lw_strings names = names_to_suggest(b);
    return LW_FAIL(b->problem, LW_BAD_USAGE,
                   "--arg %s: `%s` has no parameter, binding or constant of that name, or it is "
                   "given twice%s%s",
                   argument->text, entry,
                   names.count ? lw_suggest(b->arena, argument->name, names.items, names.count)
                               : "",
                   signature);
}

static bool check_arguments(lw_binder *b, const char *entry)
{
    const lw_arguments *arguments = b->unit->arguments;
    const char *signature =
        b->unit->kernel ? lw_format(b->arena, "\nits signature is %s", spell_signature(b)) : "";
    for (uint32_t i = b->launch->optional_arguments; i < arguments->list.count; i++)
        if (!arguments->used[i])
            return refuse_argument(b, entry, &arguments->list.items[i], signature);
    if (!b->missing.count)
        return true;

    lw_text options = {.arena = b->arena};
    for (uint32_t i = 0; i < b->missing.count; i++)
        lw_text_printf(&options, " --arg %s=VALUE", b->missing.items[i]);
    return LW_FAIL(b->problem, LW_BAD_USAGE, "`%s` needs %s that cannot be made up; add%s%s", entry,
                   b->missing.count > 1 ? "values" : "a value", lw_text_string(&options),
                   b->unit->kernel ? signature
                                   : "\na vector takes a list, as in size=640,480; to have a whole "
                                     "block of constants made up, add --arg BLOCK=auto");
}

bool lw_launch_bind(lw_binder *b, const lw_unit *unit, const lw_launch *launch,
                    uint64_t memory_limit, uint32_t threads, bool exact, lw_problem *problem)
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
                      .exact = exact || launch->saves.count,
                      .threads = threads};
    if (!grid[0])
        lw_assume(b, "the grid is one %s; give the real one with --grid",
                  unit->kernel ? "block" : "group");
    if (!(unit->kernel ? lw_bind_kernel(b) : lw_bind_shader(b)) ||
        !check_arguments(b, unit->entry.name) || !lw_save_buffers(b, false))
        return false;
    lw_fill_buffers(b);
    return true;
}
