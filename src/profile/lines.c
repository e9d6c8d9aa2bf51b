#include "profile/lines.h"

#include <string.h>

static int compare_lines(const void *left, const void *right)
{
    const lw_counted_line *a = left, *b = right;
    int order = !a->line != !b->line ? (a->line ? -1 : 1) : strcmp(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

void lw_place_counts(lw_arena *scratch, lw_estimator *estimator, const lw_executed *outcome,
                     const lw_example *examples, lw_profile *profile)
{
    lw_arena *arena = estimator->arena;
    const lw_unit *unit = estimator->unit;
    const lw_counts *counts = outcome->counts, *certain = outcome->certain_counts;
    const lw_module *module = unit->module;
    lw_map ids = {.arena = scratch};
    for (uint32_t i = 0; i < module->insns.count; i++) {
        const lw_insn *insn = &module->insns.items[i];
        lw_location at = lw_user_code_location(module, insn->location);
        profile->counts.made_up |= counts[i].made_up;
        lw_stalls stalls = {0};
        const lw_instruction_place *awaited = NULL;
        if (estimator->sampled) {
            const lw_timing *timing = &estimator->timing;
            lw_stalls_add(&stalls, &timing->stalls[i], 1 / timing->issued);
            awaited = timing->causes[i].lead > 0
                          ? lw_place_of_instruction(estimator, timing->causes[i].insn)
                          : NULL;
        }
        if (!counts[i].of[LW_COUNT_WARP_INSTRUCTIONS] && lw_stalls_total(&stalls) == 0)
            continue;
        const lw_known_file *file = at.line ? &unit->files.items[at.file] : NULL;
        uint32_t id = lw_map_intern_string(
            &ids, lw_format(scratch, "%u %s", at.line, file ? file->canonical_path : ""),
            profile->lines.count);
        if (id == profile->lines.count)
            LW_PUSH(arena, profile->lines,
                    (lw_counted_line){
                        .file = lw_strdup(arena, file ? file->path : profile->kernel.file),
                        .line = at.line,
                        .text = file && file->source ? lw_source_line(arena, file->source, at.line)
                                                     : NULL});
        lw_counted_line *line = &profile->lines.items[id];
        LW_PUSH(arena, line->instructions,
                (lw_counted_instruction){
                    lw_strdup(arena, insn->display_text ? insn->display_text : "(initialisers)"),
                    insn->machine ? lw_strdup(arena, insn->machine->mnemonic) : NULL,
                    insn->machine ? lw_strdup(arena, insn->machine->modifiers) : NULL,
                    insn->address, lw_uses_doubles(insn), counts[i], stalls, awaited,
                    examples ? lw_example_copy(arena, &examples[i]) : (lw_example){0}, certain[i]});
        lw_stalls_add(&line->stalls, &stalls, 1);
        lw_counts_add(&line->counts, &counts[i]);
        lw_counts_add(&line->certain, &certain[i]);
        lw_counts_add(&profile->counts, &counts[i]);
        lw_counts_add(&profile->certain, &certain[i]);
    }
    lw_sort(profile->lines.items, profile->lines.count, sizeof *profile->lines.items,
            compare_lines);
}
