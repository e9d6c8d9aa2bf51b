// A warp stalls at the first use of a load, so a loop with one load has one in flight at a time. So
// has an unrolled loop whose loads stay behind its stores.
// See docs/rules/serial-load-chain.md.

#include "rules/rule.h"

#include "analysis/chains.h"

// The first node of the same iteration that needs the result, or LW_NONE if it is fetched ahead.
static uint32_t first_use(const lw_ssa *ssa, uint32_t load)
{
    const lw_loop *loop = lw_loop_of(ssa, lw_node_at(ssa, load)->block);
    uint32_t byte = 0;
    for (uint32_t node = load + 1; node < lw_block_at(ssa, loop->end - 1)->end; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        for (uint32_t i = 0;
             n->insn != lw_node_at(ssa, load)->insn && n->insn != LW_NONE && i < n->source_count;
             i++) {
            uint32_t source = lw_sources(ssa, node)[i];
            if (lw_node_load(ssa, source, &byte) == load ||
                lw_node_at(ssa, source)->insn == lw_node_at(ssa, load)->insn)
                return node;
        }
    }
    return LW_NONE;
}

// Whether the line has loads elsewhere, so that this loop only finishes what an unrolled one began.
static bool is_remainder(const lw_ssa *ssa, uint32_t load)
{
    const lw_node *own = lw_node_at(ssa, load);
    lw_location at = ssa->module->insns.items[own->insn].location;
    uint32_t copies = 0, last = 0;
    for (uint32_t node = 0; at.line && node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        uint32_t loop = lw_block_at(ssa, n->block)->loop;
        if (!lw_is_global_load(ssa, node) || node == load)
            continue;
        lw_location other = ssa->module->insns.items[n->insn].location;
        if (other.line != at.line || other.file != at.file || other.inlined_at != at.inlined_at)
            continue;
        copies = loop == last ? copies + 1 : 1;
        last = loop;
        if (copies > 1)
            return true;
    }
    return false;
}

// `use` is the instruction that waits, and `loads` is how many could go out together.
static lw_finding *report(lw_lint *lint, const lw_source_site *site, uint32_t use, uint32_t loads,
                          const char *message)
{
    const lw_ssa *ssa = lint->facts->ssa;
    lw_finding *finding = lw_lint_report(lint, site, LW_SEVERITY_NOTE, LW_DIVERGENT, "%s", message);
    finding->resource = site->resource;
    finding->label = "one load is in flight at a time";
    lw_lint_excess(lint, finding, LW_EXCESS_WAITS, loads, 1);
    LW_PUSH(lint->arena, finding->evidence,
            (lw_evidence_step){
                lw_site_at(lint, use, (lw_span){0}).place,
                lw_format(lint->arena, "`%s` waits for the load",
                          ssa->module->insns.items[lw_node_at(ssa, use)->insn].display_text)});
    lw_lint_cost(lint, finding, LW_NVIDIA,
                 "each load waits about 30 cycles for L1, 200 or more for L2 and 400 or more "
                 "for DRAM, unless other warps fill the time");
    lw_lint_cost(lint, finding, LW_AMD,
                 "each load waits 70 cycles or more for the nearest cache and 400 or more for "
                 "DRAM, unless other waves fill the time");
    return finding;
}

static const char *name_source(lw_lint *lint, const lw_source_site *site)
{
    return site->resource ? lw_format(lint->arena, " from `%s`", site->resource) : "";
}

static void check_chain(lw_lint *lint, lw_ids loads)
{
    uint32_t use = first_use(lint->facts->ssa, loads.items[0]);
    if (use == LW_NONE || !lw_lint_wants(lint, loads.items[0], LW_SEVERITY_NOTE, LW_DIVERGENT))
        return;
    lw_source_site site = lw_site_of_access(lint, loads.items[0]);
    lw_finding *finding =
        report(lint, &site, use, loads.count,
               lw_format(lint->arena,
                         "%u loads%s go out one at a time, each after the last has returned, "
                         "though their addresses do not depend on each other",
                         loads.count, name_source(lint, &site)));
    for (uint32_t i = 1; i < loads.count; i++)
        lw_lint_include(lint, finding, loads.items[i]);
    lw_lint_help(lint, finding,
                 "load all the values into a small local array first, and then use or store them "
                 "in a second loop");
    lw_lint_help(lint, finding,
                 "or, if stores lie between the loads, mark the pointers `__restrict__`; the "
                 "compiler keeps a load behind any store that could be to its address");
    lw_offer_restrict(lint, finding);
}

static void check_loop(lw_lint *lint, uint32_t loop)
{
    const lw_ssa *ssa = lint->facts->ssa;
    lw_ids loads = lw_independent_loads(lint->arena, lint->facts, loop);
    uint32_t load = loads.count == 1 ? loads.items[0] : LW_NONE,
             trips = lint->facts->counted[loop].trips;
    if (load == LW_NONE || (trips && trips < LW_SHORTEST_CHAIN) ||
        !lw_block_runs(lint->facts, lw_node_at(ssa, load)->block))
        return;
    uint32_t use = first_use(ssa, load);
    if (use == LW_NONE || is_remainder(ssa, load) ||
        !lw_lint_wants(lint, load, LW_SEVERITY_NOTE, LW_DIVERGENT))
        return;

    lw_source_site site = lw_site_of_access(lint, load);
    lw_finding *finding =
        report(lint, &site, use, LW_SHORTEST_CHAIN,
               lw_format(lint->arena,
                         "this loop issues one load%s and waits for it in each iteration, though "
                         "the next address does not depend on it",
                         name_source(lint, &site)));
    lw_lint_help(lint, finding,
                 "unroll the loop, as with `#pragma unroll 4`, so that several loads go out before "
                 "the first is used");
    lw_lint_help(lint, finding,
                 "if the loop also stores, mark the pointers `__restrict__`, or the loads cannot "
                 "pass the stores");
    lw_offer_unrolling(lint, finding, 4);
    lw_offer_restrict(lint, finding);
}

static void check(lw_lint *lint)
{
    if (!lw_is_machine_code(lint->facts->ssa))
        return;
    lw_chains chains = lw_find_unrolled_chains(lint->arena, lint->facts);
    for (uint32_t i = 0; i < chains.count; i++)
        check_chain(lint, chains.items[i]);
    for (uint32_t loop = 1; loop < lint->facts->ssa->loops.count; loop++)
        check_loop(lint, loop);
}

const lw_rule lw_rule_serial_load_chain = {
    .name = "serial-load-chain",
    .severity = LW_SEVERITY_NOTE,
    .check_entry = check,
    .reads_amd_code = true,
};
