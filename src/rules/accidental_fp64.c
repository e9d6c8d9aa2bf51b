// A double in an expression of floats makes the GPU widen them, compute in double precision and
// narrow the result. The code shows that detour, and the source says whether it was meant.
// See docs/rules/accidental-fp64.md.

#include "rules/rule.h"

#include "analysis/doubles.h"
#include "source/arithmetic.h"

// The part of a detour that one statement computes.
typedef struct part {
    uint32_t node; // its first operation
    lw_span statement;
    lw_promotion promotion;
    lw_ids nodes;
} part;

typedef LW_VEC(part) parts;

enum {
    MOST_PARTS = 64 // a longer computation in double precision is no accident
};

static lw_promotion_search search_of(lw_lint *lint)
{
    lw_promotion_search search = {.bare_is_double = lw_is_machine_code(lint->facts->ssa)};
    for (uint32_t i = 0; i < lint->file_count; i++)
        if (lint->files[i].source)
            LW_PUSH(lint->arena, search.sources, lint->files[i].source);
    return search;
}

static part *part_at(lw_lint *lint, const parts *all, uint32_t node)
{
    lw_location at = lw_location_of(lint, node);
    lw_span line = lw_find_line(lw_source_of(lint, at), at.line);
    for (part *p = all->items; p < all->items + all->count; p++)
        if (p->statement.source == line.source && line.first >= p->statement.first &&
            line.first <= p->statement.last)
            return p;
    return NULL;
}

// Returns false if there are too many statements.
static bool split(lw_lint *lint, const lw_promotion_search *search, const lw_ids *nodes, parts *all)
{
    for (uint32_t i = 0; i < nodes->count && all->count < MOST_PARTS; i++) {
        uint32_t node = nodes->items[i];
        lw_location at = lw_location_of(lint, node);
        const lw_source *source = lw_source_of(lint, at);
        part *p = !source && all->count ? all->items : part_at(lint, all, node);
        if (!p) {
            LW_PUSH(lint->arena, *all,
                    (part){.node = node,
                           .statement = lw_find_statements(source, at.line),
                           .promotion = lw_find_promotion(lint->arena, search, source, at.line)});
            p = &LW_LAST(*all);
        }
        LW_PUSH(lint->arena, p->nodes, node);
    }
    return all->count < MOST_PARTS;
}

// Within one statement, nobody chose double precision. Between statements a variable has to hold
// the double, which may have been a choice.
static lw_severity severity_of(const parts *all)
{
    bool explained = false, held = false;
    for (const part *p = all->items; p < all->items + all->count; p++) {
        lw_promotion_kind kind = p->promotion.kind;
        if (p->promotion.intended)
            return LW_SEVERITY_HINT;
        explained |= kind != LW_PROMOTION_NONE && (kind != LW_PROMOTION_CALL || all->count == 1);
        held |= p->promotion.declares ||
                (all->count > 1 && kind != LW_PROMOTION_LITERAL && kind != LW_PROMOTION_ARGUMENT);
    }
    if (!all->items[0].statement.source)
        return LW_SEVERITY_NOTE;
    if (!explained)
        return LW_SEVERITY_HINT;
    return held ? LW_SEVERITY_NOTE : LW_SEVERITY_WARNING;
}

static const char *reason_of(lw_lint *lint, const lw_promotion *promotion)
{
    const char *text = lw_span_text(lint->arena, promotion->span);
    switch (promotion->kind) {
    case LW_PROMOTION_NONE:
        return "";
    case LW_PROMOTION_CALL:
        return lw_format(lint->arena,
                         ", because `%s` returns a double unless all its arguments are floats",
                         text);
    default:
        return lw_format(lint->arena, ", because `%s` is a double", text);
    }
}

static void add_help(lw_lint *lint, lw_finding *finding, const lw_promotion *promotion)
{
    const char *text = lw_span_text(lint->arena, promotion->span);
    bool in_c = lw_is_machine_code(lint->facts->ssa);
    if (promotion->kind == LW_PROMOTION_CALL)
        lw_lint_help(lint, finding, "give `%s` only floats, as in `2.0f` or `(float)n`%s", text,
                     lw_equal(text, "pow") ? ", or write a small power as a product" : "");
    else if (promotion->kind == LW_PROMOTION_NAME)
        lw_lint_help(lint, finding, "make `%s` a float, or write `%s%s%s` here", text,
                     in_c ? "(float)" : "float(", text, in_c ? "" : ")");
    else if (promotion->kind != LW_PROMOTION_NONE && in_c)
        lw_lint_help(lint, finding, "write `%sf`, and likewise for any other literal here", text);
    else
        lw_lint_help(lint, finding, "use floats for the literals, casts and variables here");
    if (promotion->declares)
        lw_lint_help(lint, finding,
                     "declare this statement's doubles as floats, unless they need the precision");
}

static void add_evidence(lw_lint *lint, lw_finding *finding, const lw_detour *detour)
{
    if (detour->widening != LW_NONE)
        lw_lint_step(lint, finding, detour->widening, "a value is widened to a double");
    lw_lint_step(lint, finding, detour->end, "the result leaves double precision");
}

// Returns the number of the finding on the part's line.
static uint32_t report(lw_lint *lint, const lw_promotion_search *search, const lw_detour *detour,
                       const part *p, lw_severity severity)
{
    uint32_t number = lw_lint_claim_line(lint, p->node);
    if (number < lint->findings.count)
        return number;
    lw_source_site site = lw_site_at(lint, p->node, p->promotion.span);
    lw_finding *finding = lw_lint_report(lint, &site, severity, LW_DIVERGENT,
                                         "this is computed in double precision and then rounded%s",
                                         reason_of(lint, &p->promotion));
    finding->label = "the values around it are widened to double";
    lw_lint_excess(lint, finding, LW_EXCESS_WORK, 1, 0);
    lw_lint_cause_named(lint, finding, severity == LW_SEVERITY_WARNING ? "literals" : "variables");
    add_evidence(lint, finding, detour);
    lw_lint_cost(lint, finding, LW_NVIDIA,
                 "NVIDIA's GeForce, RTX, T4 and L40 cards run doubles, and conversions to them, at "
                 "1/32 or 1/64 of the rate of floats; the A100 and H100 run doubles at half of it");
    lw_lint_cost(lint, finding, LW_AMD,
                 "AMD's recent Radeon cards run doubles at 1/16 of the rate of floats, or less");
    add_help(lint, finding, &p->promotion);
    if (!p->promotion.intended)
        lw_offer_floats(lint, finding, &search->sources);
    return number;
}

static void give(uint32_t *owners, const lw_ids *nodes, uint32_t finding)
{
    for (uint32_t i = 0; i < nodes->count; i++)
        owners[nodes->items[i]] = finding;
}

static void check_detour(lw_lint *lint, const lw_promotion_search *search, const lw_detour *detour,
                         uint32_t *owners)
{
    parts all = {0};
    if (!detour->arithmetic.count || !split(lint, search, &detour->arithmetic, &all))
        return;
    assert(all.items);
    lw_severity severity = severity_of(&all);
    const part *first = all.items;
    for (const part *p = all.items; p < all.items + all.count; p++)
        first = !first->promotion.kind && p->promotion.kind ? p : first;
    uint32_t finding = report(lint, search, detour, first, severity);
    give(owners, &detour->conversions, finding);
    // In a warning, every statement has something of its own to mend.
    for (const part *p = all.items; p < all.items + all.count; p++)
        give(owners, &p->nodes,
             severity == LW_SEVERITY_WARNING ? report(lint, search, detour, p, severity) : finding);
}

static void check(lw_lint *lint)
{
    lw_detours detours = lw_find_detours(lint->arena, lint->facts);
    if (!detours.count)
        return;
    lw_promotion_search search = search_of(lint);
    uint32_t *owners = lw_new_ids(lint->arena, lint->facts->ssa->nodes.count);
    for (uint32_t i = 0; i < detours.count; i++)
        check_detour(lint, &search, &detours.items[i], owners);
    lw_lint_include_owned(lint, owners);
}

const lw_rule lw_rule_accidental_fp64 = {
    .name = "accidental-fp64",
    .severity = LW_SEVERITY_WARNING,
    .check_entry = check,
    .reads_amd_code = true,
};
