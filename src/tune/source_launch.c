// Reads the kernel's launch from the host code, as `check` does, so that the user need not give it.

#include "tune/tuner.h"

#include "input/cuda.h"
#include "input/host_side.h"

#include <inttypes.h>
#include <string.h>

lw_source_launches lw_read_source_launches(lw_arena *arena, lw_compiler_pool *compilers,
                                           const lw_loaded_entry *entry)
{
    const lw_input *input = entry->loaded->input;
    lw_host_file *file = LW_NEW(arena, lw_host_file, 1);
    *file = (lw_host_file){.path = input->recipe.path, .real_path = input->real_path};
    lw_source_launches own = {0};
    if (!lw_survey_host_side(arena, compilers->files, input).may_launch ||
        !lw_read_host_side(arena, compilers, input, &file->code, &(lw_problem){.arena = arena}))
        return own;
    lw_host_program program = lw_link_host_files(arena, file, 1);
    lw_source_launches all = lw_find_source_launches(arena, &program);
    for (const lw_source_launch *l = all.items; l < all.items + all.count; l++)
        if (lw_equal(lw_demangle(arena, l->kernel).whole, entry->signature))
            LW_PUSH(arena, own, *l);
    return own;
}

lw_source_launch lw_choose_source_launch(const lw_source_launches *launches)
{
    for (uint32_t i = 0; i < launches->count; i++)
        if (lw_block_is_proven(&launches->items[i]))
            return launches->items[i];
    return launches->count ? launches->items[0] : (lw_source_launch){0};
}

static void take_shape(uint32_t shape[3], const uint32_t seen[3], const char *option,
                       lw_text *taken)
{
    if (shape[0] || !seen[0] || !seen[1] || !seen[2])
        return;
    memcpy(shape, seen, 3 * sizeof *shape);
    lw_text_printf(taken, " %s %s", option, lw_spell_extents(taken->arena, shape));
}

static void take_arguments(lw_tuner *t, const lw_parameters *parameters, lw_text *taken)
{
    const lw_arguments *given = t->launch.arguments;
    lw_arguments *all = LW_NEW(t->arena, lw_arguments, 1);
    for (uint32_t i = 0; i < given->list.count; i++)
        LW_PUSH(t->arena, all->list, given->list.items[i]);
    for (uint32_t i = 0; i < parameters->count; i++) {
        const lw_parameter *p = &parameters->items[i];
        if (!lw_launch_argument(&t->source_launch, parameters, i, &(uint64_t){0}) ||
            lw_argument_for(given, p->name, i))
            continue;
        lw_host_constant value = t->source_launch.arguments.items[i];
        const char *name = p->name ? p->name : lw_format(t->arena, "%u", i),
                   *text =
                       value.kind == LW_CONSTANT_REAL
                           ? lw_format(t->arena, "%s=%.*g", name, p->size == 4 ? 9 : 17, value.real)
                           : lw_format(t->arena, "%s=%" PRId64, name, value.integer);
        lw_argument argument;
        if (!lw_argument_parse(t->arena, text, &argument, &(lw_problem){.arena = t->arena}))
            continue;
        LW_PUSH(t->arena, all->list, argument);
        lw_text_printf(taken, " --arg %s", text);
    }
    all->used = LW_NEW(t->arena, bool, all->list.count + 1);
    t->launch.arguments = all;
}

void lw_complete_launch(lw_tuner *t, const lw_parameters *parameters, lw_notes *notes)
{
    const lw_source_launch *seen = &t->source_launch;
    lw_text taken = {.arena = t->arena};
    if (t->launch.state || !seen->kernel)
        return;
    // The source's grid covers the problem only with the source's block.
    if (!t->launch.block[0] || !memcmp(t->launch.block, seen->block, sizeof seen->block))
        take_shape(t->launch.grid, seen->grid, "--grid", &taken);
    take_shape(t->launch.block, seen->block, "--block", &taken);
    if (!t->launch.dynamic_shared && seen->shared_is_known && seen->dynamic_shared) {
        t->launch.dynamic_shared = seen->dynamic_shared;
        lw_text_printf(&taken, " --shared %u", seen->dynamic_shared);
    }
    take_arguments(t, parameters, &taken);
    if (taken.size)
        lw_note_assumption(notes, lw_format(t->arena, "the launch on line %u gave%s", seen->line,
                                            lw_text_string(&taken)));
}
