// Proposes trials that replace slow arithmetic: doubles, and divisions by a run-time value. They
// edit the hazards of the rule accidental-fp64, and every division that runtime-division weighs,
// since only a run shows which of those are hot.

#include "advice/trials.h"

// Doubles that the code means to use are questioned only if their unit is busy for this share of
// the time.
static const double MOSTLY = 0.6;

// Returns whether any of the instructions has run.
static bool propose(lw_trials *set, const char *kind, const char *message, lw_trace_editor *editor,
                    const bool *chosen)
{
    uint32_t insn = lw_hottest_of(set, chosen);
    if (insn != LW_NONE)
        LW_PUSH(set->arena, set->trials,
                (lw_trial){.advice = {.kind = kind, .insn = insn, .message = message},
                           .editor = editor,
                           .edit.chosen = chosen,
                           .offer = LW_OFFER_IF_GAINS,
                           .mends_arithmetic = true});
    return insn != LW_NONE;
}

static void try_floats(lw_trials *set)
{
    bool has_detours = propose(set, "single-precision",
                               "floats are widened to doubles here and then rounded again: write "
                               "literals as `0.5f`, and call the float functions, such as `sqrtf`",
                               lw_compute_in_floats, lw_instructions_with(set, "accidental-fp64"));
    if (set->inputs->timing->busy[LW_UNIT_DOUBLE] < MOSTLY * set->inputs->timing->cycles)
        return;
    bool *all = LW_NEW(set->arena, bool, set->module->insns.count);
    for (uint32_t i = 0; i < set->module->insns.count; i++)
        all[i] = lw_uses_doubles(&set->module->insns.items[i]);
    const lw_card *card = set->inputs->sample->card;
    if (propose(set, "single-precision",
                lw_format(set->arena,
                          "compute in floats if their precision is enough, since this card runs "
                          "doubles at 1/%.0f of their rate",
                          card->fp32_rate / card->fp64_rate),
                lw_compute_in_floats, all))
        LW_LAST(set->trials).is_alternative = has_detours;
}

static void try_multiplying(lw_trials *set)
{
    propose(set, "divide-by-constant",
            "the divisor is the same for all threads: use a mask or a shift if it is a power of "
            "two, make it a template parameter, or work out a "
            "multiplier and a shift on the host and use `__umulhi`",
            lw_divide_by_multiplying, lw_instructions_dividing(set));
}

void lw_try_cheaper_arithmetic(lw_trials *set)
{
    try_floats(set);
    try_multiplying(set);
}
