// A shader that is right at only one of the wave sizes that it may get. Three mistakes are proven:
// using only the low word of a ballot, shuffling from a lane that a smaller wave lacks, and keeping
// a wave's total in a slot whose index divides the thread's id by a fixed size.

#include "rules/rule.h"

enum {
    WORD_LANES = 32
};

static bool has_lane_from(const lw_lanes *lanes, uint32_t block, uint32_t first)
{
    for (uint32_t lane = 0; lane < lanes->count; lane++)
        if (lane % lanes->wave >= first && lw_mask_has(&lw_active_lanes(lanes, block)->lanes, lane))
            return true;
    return false;
}

// The application may require a size when it makes the pipeline, which the shader does not show. So
// this is an error only if every size that the options allow is wrong.
static lw_finding *report(lw_lint *lint, uint32_t node, const lw_source_site *site, uint32_t wrong,
                          uint32_t wave, const char *mistake)
{
    lw_severity severity =
        wrong == lint->facts->scenario_count ? LW_SEVERITY_ERROR : LW_SEVERITY_WARNING;
    if (!wrong || !lw_lint_wants(lint, node, severity, LW_DIVERGENT))
        return NULL;
    return lw_lint_report(lint, site, severity, LW_DIVERGENT,
                          "%s, which is wrong if a wave has %u lanes", mistake, wave);
}

static void advise(lw_lint *lint, lw_finding *finding, const char *text)
{
    lw_lint_help(lint, finding, "%s", text);
    lw_lint_help(
        lint, finding, "%s",
        lw_in_language(lint, "or fix the size with `[WaveSize(N)]`",
                       "or require a subgroup size in the pipeline, and give it with --wave", ""));
}

static bool is_ballot_word(const lw_ssa *ssa, uint32_t node, uint32_t word)
{
    const lw_op *op = lw_node_op(ssa, node);
    return lw_node_at(ssa, node)->opcode == LW_OP_WAVE_TOTAL && op->method == LW_METHOD_BALLOT &&
           op->wave.mask_word == word;
}

// The first node that works on one word of a ballot by itself, or LW_NONE.
static uint32_t find_use_of_word(const lw_ssa *ssa, const lw_node *ballot, uint32_t word)
{
    for (uint32_t node = (uint32_t)(ballot - ssa->nodes.items); node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if (n->opcode == LW_OP_MOV || lw_method_reads_mask(lw_node_op(ssa, node)->method))
            continue;
        for (uint32_t i = 0; i < n->source_count; i++) {
            uint32_t source = lw_node_root(ssa, lw_sources(ssa, node)[i]);
            if (is_ballot_word(ssa, source, word) &&
                lw_node_at(ssa, source)->insn == ballot->insn &&
                lw_node_at(ssa, source)->context == ballot->context)
                return node;
        }
    }
    return LW_NONE;
}

static void check_ballot(lw_lint *lint, uint32_t ballot)
{
    const lw_facts *facts = lint->facts;
    const lw_ssa *ssa = facts->ssa;
    uint32_t use = find_use_of_word(ssa, lw_node_at(ssa, ballot), 0), wrong = 0, wave = 0;
    if (use == LW_NONE || lw_node_at(ssa, use)->insn == LW_NONE ||
        find_use_of_word(ssa, lw_node_at(ssa, ballot), 1) != LW_NONE)
        return;
    for (uint32_t i = 0; i < facts->scenario_count; i++) {
        const lw_lanes *lanes = &facts->scenarios[i].lanes;
        bool is_wrong = has_lane_from(lanes, lw_node_at(ssa, ballot)->block, WORD_LANES) &&
                        !lw_active_lanes(lanes, lw_node_at(ssa, use)->block)->empty;
        wrong += is_wrong;
        wave = is_wrong ? lanes->wave : wave;
    }
    lw_source_site site = lw_site_at(lint, use, (lw_span){0});
    lw_finding *finding =
        report(lint, use, &site, wrong, wave, "only the first 32 bits of a ballot are used");
    if (!finding)
        return;
    finding->label = "the other lanes' votes are lost";
    lw_lint_step(lint, finding, ballot, "the ballot has a bit for each lane, in four words");
    advise(lint, finding,
           lw_in_language(lint, "use `WavePrefixCountBits` or `WaveActiveCountBits`, or every word",
                          "use `subgroupBallotBitCount` and its like, or every word", ""));
}

static void check_shuffle(lw_lint *lint, uint32_t shuffle)
{
    const lw_facts *facts = lint->facts;
    const lw_ssa *ssa = facts->ssa;
    uint32_t wrong = 0, wave = 0;
    uint64_t lane = 0;
    if (!lw_node_constant(ssa, lw_node_root(ssa, lw_sources(ssa, shuffle)[1]), &lane) ||
        lw_node_op(ssa, shuffle)->wave.cluster_size)
        return;
    for (uint32_t i = 0; i < facts->scenario_count; i++) {
        const lw_lanes *lanes = &facts->scenarios[i].lanes;
        bool is_wrong =
            lane >= lanes->wave && !lw_active_lanes(lanes, lw_node_at(ssa, shuffle)->block)->empty;
        wrong += is_wrong;
        wave = is_wrong ? lanes->wave : wave;
    }
    lw_source_site site = lw_site_at(lint, shuffle, (lw_span){0});
    lw_finding *finding =
        report(lint, shuffle, &site, wrong, wave,
               lw_format(lint->arena, "this shuffle needs more than %u lanes", (uint32_t)lane));
    if (!finding)
        return;
    finding->label = "its result is undefined";
    lw_lint_step(lint, finding, shuffle, "the lane or distance is a constant");
    advise(
        lint, finding,
        lw_in_language(lint, "work from `WaveGetLaneCount()`", "work from `gl_SubgroupSize`", ""));
}

// If a table is the same in each run of N lanes and differs from run to run, N; otherwise 0.
static uint32_t lanes_per_slot(const lw_lanes *lanes, const lw_form *offset)
{
    const int64_t *values = lanes->tables.items[offset->table].values;
    uint32_t size = 1;
    while (size < lanes->count && values[size] == values[0])
        size++;
    for (uint32_t lane = 1; lane < lanes->count; lane++)
        if ((values[lane] != values[lane - 1]) != (lane % size == 0))
            return 0;
    return size < lanes->count ? size : 0;
}

static void check_slot(lw_lint *lint, uint32_t store)
{
    const lw_facts *facts = lint->facts;
    const lw_ssa *ssa = facts->ssa;
    uint32_t total = lw_node_root(ssa, lw_sources(ssa, store)[2]), wrong = 0, wave = 0, size = 0;
    const lw_op *op = lw_node_op(ssa, total);
    if (op->method != LW_METHOD_REDUCE || op->wave.cluster_size || facts->shape_assumed)
        return;
    for (uint32_t i = 0; i < facts->scenario_count; i++) {
        const lw_lanes *lanes = &facts->scenarios[i].lanes;
        const lw_form *offset = &lanes->forms[lw_sources(ssa, store)[1]];
        uint32_t own =
            offset->modulus || offset->uses_spec_default ? 0 : lanes_per_slot(lanes, offset);
        if ((own != WORD_LANES && own != 2 * WORD_LANES) || own == lanes->wave ||
            lw_active_lanes(lanes, lw_node_at(ssa, store)->block)->empty)
            continue;
        wrong++;
        wave = lanes->wave;
        size = own;
    }
    lw_source_site site = lw_site_of_access(lint, store);
    lw_finding *finding =
        report(lint, store, &site, wrong, wave,
               lw_format(lint->arena, "a wave's total gets one slot for every %u threads", size));
    if (!finding)
        return;
    finding->label = wave > size ? "a wave spans several slots" : "several waves share a slot";
    lw_lint_step(lint, finding, total, "this is over the whole wave");
    advise(lint, finding,
           lw_in_language(lint, "divide by `WaveGetLaneCount()`", "index by `gl_SubgroupID`", ""));
}

static void check(lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    if (lw_is_machine_code(ssa))
        return;
    if (is_ballot_word(ssa, node, 0))
        check_ballot(lint, node);
    else if (n->opcode == LW_OP_SHUFFLE || n->opcode == LW_OP_SHIFT_LANES)
        check_shuffle(lint, node);
    else if (n->opcode == LW_OP_STORE && n->source_count > 2 &&
             lw_node_space(ssa, node) == LW_SPACE_SHARED)
        check_slot(lint, node);
}

const lw_rule lw_rule_assumed_wave_size = {
    .name = "assumed-wave-size",
    .severity = LW_SEVERITY_ERROR,
    .check_node = check,
};
