// Reads the hazard records that the rules of `check` make, so that advice and findings agree on
// which instructions have a hazard, and on which of them one change would mend.

#include "advice/trials.h"

#include "rules/lint.h"

lw_hazards lw_find_hazards(lw_arena *arena, const lw_advice_inputs *inputs)
{
    static const uint32_t wanted[] = {LW_RULE_uncoalesced_access, LW_RULE_shared_bank_conflict,
                                      LW_RULE_divergent_buffer_index, LW_RULE_accidental_fp64};
    lw_rule_setting settings[LW_RULE_COUNT];
    for (uint32_t rule = 0; rule < LW_RULE_COUNT; rule++)
        settings[rule] = (lw_rule_setting){.off = true};
    for (size_t i = 0; i < LW_COUNT(wanted); i++)
        settings[wanted[i]].off = false;
    lw_lint lint = {.arena = arena,
                    .facts = inputs->facts,
                    .input = {.path = inputs->kernel->file, .canonical_path = inputs->kernel->file},
                    .files = inputs->files,
                    .file_count = inputs->sample->module->files.count,
                    .kernel = inputs->kernel,
                    .vendor = LW_NVIDIA,
                    .card = inputs->sample->card,
                    .level = LW_SEVERITY_ERROR,
                    .possible = true,
                    .settings = settings};
    if (inputs->facts)
        lw_lint_find(&lint);
    return lint.hazards;
}

bool *lw_instructions_with(lw_trials *set, const char *kind)
{
    lw_ids nodes = {0};
    for (const lw_hazard *h = set->hazards.items; h < set->hazards.items + set->hazards.count; h++)
        for (uint32_t i = 0; lw_equal(h->kind, kind) && i < h->nodes.count; i++)
            LW_PUSH(set->arena, nodes, h->nodes.items[i]);
    return lw_instructions_of(set, &nodes);
}

const char **lw_causes_of(lw_trials *set, const char *kind)
{
    const char **causes = LW_NEW(set->arena, const char *, set->module->insns.count);
    for (const lw_hazard *h = set->hazards.items; h < set->hazards.items + set->hazards.count;
         h++) {
        for (uint32_t i = 0; lw_equal(h->kind, kind) && i < h->nodes.count; i++) {
            uint32_t insn = lw_node_at(set->inputs->facts->ssa, h->nodes.items[i])->insn;
            if (insn != LW_NONE)
                causes[insn] = h->cause;
        }
    }
    return causes;
}
