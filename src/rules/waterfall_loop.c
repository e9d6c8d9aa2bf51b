// AMD's instructions take a descriptor, a callee or a register's number from scalar registers. When
// the compiler cannot prove that a wave shares it, it loops over the distinct values, one at a
// time. In machine code the loop is there to see. In a shader, a NonUniform mark asks for it. See
// docs/rules/waterfall-loop.md.

#include "rules/rule.h"

#include "analysis/branches.h"
#include "analysis/distinct.h"
#include "analysis/marks.h"

enum {
    MANY_TRIPS = 4,     // also the guess for values that come from data
    TRIPS_OF_SETUP = 2, // a loop that runs once costs about as much as the access again
};

// A waterfall loop in machine code.
typedef struct waterfall {
    uint32_t served;     // the node of the instruction that needs the scalar, or of the loop's test
    const char *operand; // what that instruction needs, as a noun
    uint32_t value;      // the word of the operand that differs most between lanes
    lw_verdict verdict;  // whether it differs
    uint32_t trips;      // the distinct values in a wave, or 0 if they come from data
} waterfall;

static void add_cost(lw_lint *lint, lw_finding *finding, lw_verdict verdict, uint32_t trips)
{
    uint32_t passes = trips ? trips : MANY_TRIPS;
    lw_lint_excess(lint, finding, LW_EXCESS_PASSES, verdict == LW_UNIFORM ? TRIPS_OF_SETUP : passes,
                   1);
    lw_lint_cost(lint, finding, LW_AMD,
                 verdict == LW_UNIFORM
                     ? "AMD's loop then runs once, but it adds a compare, a branch and a copy of "
                       "each word, and other loads cannot be moved across it"
                     : "AMD runs the instruction once for each distinct value in the wave, with "
                       "the other lanes idle");
}

static const char *describe_trips(lw_lint *lint, lw_verdict verdict, uint32_t trips)
{
    if (verdict == LW_UNIFORM)
        return "is the same in the whole wave";
    return trips ? lw_format(lint->arena, "takes %u values in a wave", trips)
                 : lw_format(lint->arena, "%s between lanes", lw_differs(verdict));
}

static void note_word(lw_facts *facts, waterfall *w, uint32_t pick)
{
    uint32_t value = lw_sources(facts->ssa, pick)[0], block = lw_node_at(facts->ssa, pick)->block;
    lw_verdict verdict = lw_verdict_at(facts, value, block, LW_WAVE);
    uint32_t trips = lw_count_distinct(facts, value, block);
    if (w->value == LW_NONE || (verdict != LW_UNIFORM && trips > LW_MAX(w->trips, 1)) ||
        verdict > w->verdict) {
        w->value = value;
        w->verdict = verdict;
        w->trips = trips;
    }
}

// A lane leaves the loop in the iteration that serves it, so the access or the call is not in the
// loop, but in one of the IR's blocks that its test leads to. Returns LW_NONE if it is neither.
static uint32_t find_served(const lw_ssa *ssa, uint32_t test)
{
    uint32_t branch = lw_block_at(ssa, test)->terminator;
    const lw_op *op = lw_node_op(ssa, branch);
    const lw_function *function = &ssa->module->functions.items[ssa->entry->function];
    for (uint32_t node = branch + 1; op->opcode == LW_OP_BRANCH && node < ssa->nodes.count;
         node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if (n->opcode != LW_OP_UNKNOWN && !lw_is_memory_access(n->opcode) &&
            !lw_is_image_access(n->opcode))
            continue;
        for (int i = 1; i <= 2; i++) {
            const lw_block *arm = &function->blocks.items[lw_op_sources(ssa->module, op)[i].id];
            if (n->insn - arm->first_insn < arm->insn_count)
                return node;
        }
    }
    return LW_NONE;
}

// Its `value` is LW_NONE for the outer of two loops, which serve a texture and its sampler.
static waterfall read_loop(lw_facts *facts, uint32_t test)
{
    const lw_ssa *ssa = facts->ssa;
    waterfall w = {.served = find_served(ssa, test), .operand = "the descriptor", .value = LW_NONE};
    uint32_t words = 0;
    for (uint32_t node = lw_block_at(ssa, lw_loop_of(ssa, test)->header)->first;
         node < lw_block_at(ssa, test)->end; node++) {
        if (lw_node_at(ssa, node)->opcode != LW_OP_WAVE_PICK)
            continue;
        note_word(facts, &w, node);
        words++;
    }
    if (w.served == LW_NONE && words > 1)
        w.value = LW_NONE;
    if (w.served == LW_NONE || lw_node_at(ssa, w.served)->opcode == LW_OP_UNKNOWN)
        w.operand = words > 1 ? "the function pointer" : "the index into registers";
    if (w.served == LW_NONE)
        w.served = lw_block_at(ssa, test)->terminator;
    return w;
}

static bool is_in_other_loop(const lw_facts *facts, uint32_t loop)
{
    while (loop && lw_find_waterfall_test(facts, loop) != LW_NONE)
        loop = facts->ssa->loops.items[loop].parent;
    return loop != 0;
}

// A loop that the author wrote is the cure for some other cost.
static bool is_written_out(lw_lint *lint, uint32_t test)
{
    const lw_ssa *ssa = lint->facts->ssa;
    lw_lint reader = lw_with_every_source(lint);
    for (uint32_t node = lw_block_at(ssa, lw_loop_of(ssa, test)->header)->first;
         node < lw_block_at(ssa, test)->end; node++) {
        lw_location at = lw_node_location(ssa, node);
        if (lw_node_at(ssa, node)->opcode == LW_OP_WAVE_PICK &&
            lw_find_call(lw_source_of(&reader, at), at.line, 0,
                         "__builtin_amdgcn_readfirstlane sub_group_broadcast_first")
                .source)
            return true;
    }
    return false;
}

static void check_loop(lw_lint *lint, uint32_t loop)
{
    uint32_t test = lw_find_waterfall_test(lint->facts, loop);
    if (test == LW_NONE || !lw_block_runs(lint->facts, test) || is_written_out(lint, test))
        return;
    waterfall w = read_loop(lint->facts, test);
    // The loop is certainly there, even where the values are only possibly different.
    lw_severity severity = is_in_other_loop(lint->facts, loop) || w.trips >= MANY_TRIPS
                               ? LW_SEVERITY_WARNING
                               : LW_SEVERITY_NOTE;
    if (w.value == LW_NONE || !lw_lint_wants(lint, w.served, severity, LW_DIVERGENT))
        return;
    lw_source_site site = lw_site_at(lint, w.served, (lw_span){0});
    lw_finding *finding = lw_lint_report(
        lint, &site, severity, LW_DIVERGENT,
        w.verdict == LW_UNIFORM
            ? "this is in a waterfall loop, though %s %s, because the compiler cannot tell"
            : "this is in a waterfall loop, because %s %s",
        w.operand, describe_trips(lint, w.verdict, w.trips));
    finding->label = "the loop serves one value at a time";
    add_cost(lint, finding, w.verdict, w.trips);
    if (w.verdict != LW_UNIFORM)
        lw_lint_trace(lint, finding, w.value, LW_WAVE);
    else
        LW_PUSH(lint->arena, finding->evidence,
                (lw_evidence_step){site.place,
                                   lw_format(lint->arena, "%s is in vector registers", w.operand)});
    if (w.verdict != LW_DIVERGENT || !w.trips)
        lw_lint_help(lint, finding,
                     "%spass the index or pointer that it comes from through "
                     "`__builtin_amdgcn_readfirstlane`",
                     w.verdict == LW_UNIFORM ? "" : "if the lanes do agree, ");
    if (w.verdict != LW_UNIFORM)
        lw_lint_help(lint, finding,
                     "arrange the work so that a wave shares one value; for a buffer, use one "
                     "descriptor and put the difference in the offset");
}

static void check_machine(lw_lint *lint)
{
    const lw_ssa *ssa = lint->facts->ssa;
    for (uint32_t loop = 1; lw_is_amd_code(ssa) && loop < ssa->loops.count; loop++)
        check_loop(lint, loop);
}

// An index that comes from data is what marks are for, and wave-active-all-equal-precheck has it.
// This rule takes those where the thread ids show that the loop is long, or is not needed.
static void check_subscript(lw_lint *lint, const lw_subscript *s, uint32_t access)
{
    lw_facts *facts = lint->facts;
    const lw_ssa *ssa = facts->ssa;
    uint32_t block = lw_node_at(ssa, access)->block,
             trips = lw_count_distinct(facts, s->index, block);
    if (s->verdict != LW_UNIFORM && (s->verdict != LW_DIVERGENT || trips < MANY_TRIPS))
        return;
    // Drivers see for themselves that an index is uniform, unless it comes from a thread's id.
    lw_severity severity = LW_SEVERITY_NOTE;
    if (s->verdict == LW_UNIFORM && lw_verdict_at(facts, s->index, block, LW_GROUP) != LW_DIVERGENT)
        severity = LW_SEVERITY_HINT;
    else if (s->verdict != LW_UNIFORM && lint->vendor == LW_AMD)
        severity = LW_SEVERITY_WARNING;
    if (!lw_lint_wants(lint, s->node, severity, LW_DIVERGENT))
        return;

    lw_source_site site = lw_site_of_subscript(lint, s->node, access);
    lw_finding *finding = lw_lint_report(lint, &site, severity, LW_DIVERGENT, "%s", "");
    finding->message =
        lw_format(lint->arena, "this access to %s %s a waterfall loop on AMD, %s %s %s",
                  lw_name_resource(lint, s->node, lw_node_op(ssa, s->node)->name, finding),
                  s->verdict == LW_UNIFORM ? "asks for" : "becomes",
                  s->verdict == LW_UNIFORM ? "though" : "because",
                  lw_lint_quote(lint, "the marked index", site.part),
                  describe_trips(lint, s->verdict, trips));
    finding->label = "the loop serves one descriptor at a time";
    lw_lint_hazard(lint, finding)->nodes.count = 0;
    lw_lint_include(lint, finding, access);
    add_cost(lint, finding, s->verdict, trips);
    lw_lint_cause_named(lint, finding, finding->resource);
    if (s->verdict == LW_UNIFORM) {
        LW_PUSH(lint->arena, finding->evidence,
                (lw_evidence_step){site.place, "the mark says that the index can differ"});
        lw_lint_help(lint, finding, "remove `%s`%s",
                     lw_in_language(lint, "NonUniformResourceIndex", "nonuniformEXT", NULL),
                     severity == LW_SEVERITY_HINT
                         ? ", unless another caller or permutation needs it"
                         : lw_format(lint->arena, ", and pass the index through `%s`",
                                     lw_in_language(lint, "WaveReadLaneFirst",
                                                    "subgroupBroadcastFirst", NULL)));
        return;
    }
    lw_lint_trace(lint, finding, s->witness, LW_WAVE);
    lw_lint_help(lint, finding,
                 "choose the resource by wave or by group, and spread the lanes over its elements");
    lw_lint_help(
        lint, finding,
        "or put the data in one buffer or texture array, whose index may differ at no such cost");
}

static void check_shader(lw_lint *lint, uint32_t node)
{
    if (!(lint->vendor & LW_AMD))
        return;
    lw_subscripts subscripts = lw_descriptor_subscripts(lint->facts, node);
    for (uint32_t i = 0; i < subscripts.count; i++) {
        const lw_subscript *s = &subscripts.items[i];
        // A bindless texture's mark was not written by the user.
        if (s->marked && !lw_is_bindless(lint->facts->ssa, s->node) &&
            lw_follow_mark(lint->facts, lint->mark_rules, s, node).fate == LW_MARK_ARRIVES)
            check_subscript(lint, s, node);
    }
}

const lw_rule lw_rule_waterfall_loop = {
    .name = "waterfall-loop",
    .severity = LW_SEVERITY_WARNING,
    .check_node = check_shader,
    .check_entry = check_machine,
    .reads_amd_code = true,
};
