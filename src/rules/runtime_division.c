// An integer division by a run-time value takes some twenty instructions, where a product with a
// reciprocal that the host has prepared takes three. A division of doubles takes eight on a pipe
// that most cards keep narrow. See docs/rules/runtime-division.md.

#include "rules/rule.h"

#include "analysis/divisions.h"
#include "analysis/frequency.h"
#include "source/arithmetic.h"

enum {
    INSTRUCTIONS = 20,
    MENDED_INSTRUCTIONS = 3,
    DOUBLE_INSTRUCTIONS = 8,
    MANY_DIVISIONS = 3,
};

// The shares of the time that mending all of an entry point's divisions would save. The fix takes
// some work and changes the parameters, so it has to gain more than most.
static const double NOTED = 0.04, WARNED = 0.12;
// DRAM hides even this share of the instructions, but no longer does once the data fits in L2.
static const double NOTED_INSTRUCTIONS = 1.0 / 3;
// Mending a division of doubles changes the last bit of its result, so it is at most a note.
static const double DOUBLE_NOTED = 0.2;

// In a shader a division is one operation, which stands for the whole sequence.
static lw_hazard excess_of(const lw_ssa *ssa)
{
    double own = lw_opcodes[LW_OP_UDIV].cost;
    if (lw_is_machine_code(ssa))
        return (lw_hazard){
            .excess = LW_EXCESS_WORK, .cost = INSTRUCTIONS, .ideal = MENDED_INSTRUCTIONS};
    return (lw_hazard){
        .excess = LW_EXCESS_PASSES, .cost = INSTRUCTIONS / own, .ideal = MENDED_INSTRUCTIONS / own};
}

// By node: the number of the first division that it is part of, or LW_NONE.
static uint32_t *find_owners(lw_lint *lint, const lw_divisions *divisions)
{
    uint32_t *owners = lw_new_ids(lint->arena, lint->facts->ssa->nodes.count);
    for (uint32_t i = divisions->count; i--;)
        for (uint32_t k = 0; k < divisions->items[i].nodes.count; k++)
            owners[divisions->items[i].nodes.items[k]] = i;
    return owners;
}

// The share of the instructions that a wave of machine code issues that belong to the divisions.
static double share_of_instructions(lw_lint *lint, const uint32_t *owners)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const double *frequencies = lw_estimate_frequencies(lint->arena, lint->facts);
    double all = 0, dividing = 0;
    uint32_t last = LW_NONE, last_dividing = LW_NONE;
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if (n->insn != LW_NONE && n->insn != last)
            all += frequencies[n->block];
        if (owners[node] != LW_NONE && n->insn != last_dividing)
            dividing += frequencies[n->block];
        last = n->insn;
        last_dividing = owners[node] != LW_NONE ? n->insn : last_dividing;
    }
    return all > 0 ? dividing / all : 0;
}

// Divisions that run once can only be a large share of a short shader, and most of those are setup
// or debugging passes.
static bool can_be_hot(const lw_ssa *ssa, const lw_ids *nodes)
{
    for (uint32_t i = 0; i < nodes->count; i++)
        if (lw_block_at(ssa, lw_node_at(ssa, nodes->items[i])->block)->loop)
            return true;
    return lw_is_machine_code(ssa);
}

static lw_severity severity_of(lw_lint *lint, const uint32_t *owners, uint32_t divisions)
{
    lw_hazard all = excess_of(lint->facts->ssa);
    for (uint32_t node = 0; node < lint->facts->ssa->nodes.count; node++)
        if (owners[node] != LW_NONE)
            LW_PUSH(lint->arena, all.nodes, node);
    double share = lw_lint_share_of(lint, &all);
    bool pervasive = lw_is_machine_code(lint->facts->ssa) && divisions >= MANY_DIVISIONS &&
                     share_of_instructions(lint, owners) >= NOTED_INSTRUCTIONS;
    if (share < NOTED && !pervasive)
        return LW_SEVERITY_HINT;
    return share >= WARNED && can_be_hot(lint->facts->ssa, &all.nodes) ? LW_SEVERITY_WARNING
                                                                       : LW_SEVERITY_NOTE;
}

static void add_help(lw_lint *lint, lw_finding *finding, bool wide)
{
    bool in_kernel = lw_is_machine_code(lint->facts->ssa);
    if (lw_equal(finding->expression, "warpSize")) {
        lw_lint_help(lint, finding,
                     "`warpSize` is not a compile-time constant; use a macro for it");
        return;
    }
    if (wide)
        lw_lint_help(lint, finding, "use 32-bit indices where the sizes allow it");
    lw_lint_help(
        lint, finding, "make the divisor %s; if it is a power of two, pass its shift and mask",
        lw_in_language(lint, "a macro or a specialisation constant",
                       "a macro or a specialisation constant", "a macro or a template parameter"));
    lw_lint_help(lint, finding,
                 "or pass a multiplier and a shift from the host, and compute `(%s + x) >> shift`; "
                 "`lanewise explain runtime-division` shows how",
                 in_kernel ? "__umulhi(x, multiplier)" : "mulhi(x, multiplier)");
    if (lw_stage_has_groups(lint->facts->ssa->entry->stage))
        lw_lint_help(
            lint, finding,
            "if it splits a flat index into coordinates, take those from the axes of the %s",
            in_kernel ? "grid" : "dispatch");
}

// Returns the number of the finding on the division's line.
static uint32_t report(lw_lint *lint, const lw_division *d, lw_severity severity)
{
    uint32_t number = lw_lint_claim_line(lint, d->node);
    if (number < lint->findings.count)
        return number;
    lw_location at = lw_location_of(lint, d->node);
    lw_divide divide = lw_find_divide(lw_source_of(lint, at), at.line);
    lw_source_site site = lw_site_at(lint, d->node, divide.whole);
    site.part = lw_span_text(lint->arena, divide.divisor);
    lw_finding *finding = lw_lint_report(
        lint, &site, severity, LW_DIVERGENT,
        "this %s division takes %s instructions, because %s is only known at run time",
        d->wide ? "64-bit" : "integer", d->wide ? "up to 100" : "10 to 25",
        lw_lint_quote(lint, "the divisor", site.part));
    finding->label = "a GPU has no instruction for this";
    lw_hazard excess = excess_of(lint->facts->ssa);
    lw_lint_excess(lint, finding, excess.excess, excess.cost, excess.ideal);
    lw_lint_cause_named(lint, finding, "divisors");
    lw_lint_step(lint, finding, d->node,
                 lw_is_machine_code(lint->facts->ssa)
                     ? "the quotient is estimated from a reciprocal, and then corrected"
                     : "the divisor is the same in every lane, but is not a constant");
    lw_lint_cost(lint, finding, LW_EVERY_VENDOR,
                 "a division or a remainder by a constant takes 1 to 4 instructions");
    add_help(lint, finding, d->wide);
    return number;
}

static void check_integers(lw_lint *lint)
{
    lw_divisions divisions = lw_find_divisions(lint->arena, lint->facts);
    if (!divisions.count)
        return;
    uint32_t *owners = find_owners(lint, &divisions),
             *findings = lw_new_ids(lint->arena, divisions.count);
    lw_severity severity = severity_of(lint, owners, divisions.count);
    // A division of 64 bits has one of 32 beside it for small operands, and should name the line.
    for (int wide = 1; wide >= 0; wide--)
        for (uint32_t i = 0; i < divisions.count; i++)
            if (divisions.items[i].wide == wide)
                findings[i] = report(lint, &divisions.items[i], severity);
    for (uint32_t node = 0; node < lint->facts->ssa->nodes.count; node++)
        owners[node] = owners[node] == LW_NONE ? LW_NONE : findings[owners[node]];
    lw_lint_include_owned(lint, owners);
}

static bool is_accidental(const lw_lint *lint, const lw_place *place)
{
    for (const lw_finding *f = lint->findings.items;
         f < lint->findings.items + lint->findings.count; f++)
        if (lw_rule_index(f->rule) == LW_RULE_accidental_fp64 && f->severity != LW_SEVERITY_HINT &&
            f->place.line == place->line && lw_equal(f->place.file, place->file))
            return true;
    return false;
}

// A division of doubles that the user wrote, as opposed to one inside a function such as `log`.
typedef struct written_division {
    lw_division division;
    lw_source_site site;
} written_division;

static void report_double(lw_lint *lint, const written_division *w)
{
    const lw_division *d = &w->division;
    lw_finding *finding = lw_lint_report(lint, &w->site, LW_SEVERITY_NOTE, LW_DIVERGENT,
                                         "this division of doubles takes %d double-precision "
                                         "instructions, and those limit the speed on the %s",
                                         DOUBLE_INSTRUCTIONS, lw_lint_card(lint).title);
    finding->label = "a GPU has no instruction for this";
    lw_lint_excess(lint, finding, LW_EXCESS_WORK, DOUBLE_INSTRUCTIONS, 1);
    lw_lint_cause_named(lint, finding, "doubles");
    lw_lint_step(lint, finding, d->node, "the quotient is refined from a rough reciprocal");
    lw_lint_cost(lint, finding, LW_NVIDIA,
                 "NVIDIA's GeForce, RTX, T4 and L40 cards run doubles at 1/32 or 1/64 of the rate "
                 "of floats; name another card with --target");
    lw_lint_help(
        lint, finding,
        "multiply by a reciprocal, if the host can prepare it or several divisions share it");
    lw_lint_help(
        lint, finding,
        "or put the expression over one denominator, as `a / (1 - b / c)` is `a * c / (c - b)`");
}

static void check_doubles(lw_lint *lint)
{
    lw_divisions divisions = lw_find_double_divisions(lint->arena, lint->facts);
    LW_VEC(written_division) written = {0};
    lw_hazard all = {.excess = LW_EXCESS_WORK, .cost = DOUBLE_INSTRUCTIONS, .ideal = 1};
    for (const lw_division *d = divisions.items; d < divisions.items + divisions.count; d++) {
        lw_location at = lw_location_of(lint, d->node);
        const lw_source *source = lw_source_of(lint, at);
        lw_source_site site = lw_site_at(lint, d->node, lw_find_divide(source, at.line).whole);
        if (!lw_line_divides(source, at.line) || is_accidental(lint, &site.place))
            continue;
        LW_PUSH(lint->arena, written, (written_division){*d, site});
        for (uint32_t i = 0; i < d->nodes.count; i++)
            LW_PUSH(lint->arena, all.nodes, d->nodes.items[i]);
    }
    if (!written.count || lw_lint_share_of(lint, &all) < DOUBLE_NOTED)
        return;
    for (const written_division *w = written.items; w < written.items + written.count; w++) {
        uint32_t number = lw_lint_claim_line(lint, w->division.node);
        if (number == lint->findings.count)
            report_double(lint, w);
        for (uint32_t i = 0; i < w->division.nodes.count; i++)
            lw_lint_include(lint, &lint->findings.items[number], w->division.nodes.items[i]);
    }
}

static void check(lw_lint *lint)
{
    check_integers(lint);
    check_doubles(lint);
}

const lw_rule lw_rule_runtime_division = {
    .name = "runtime-division",
    .severity = LW_SEVERITY_WARNING,
    .check_entry = check,
    .reads_amd_code = true,
};
