// Registers cannot be indexed, so a large private array with a run-time index goes to memory.
// See docs/rules/scratch-memory.md.

#include "rules/rule.h"

// nvcc reads up to 64 floats from registers with predicated moves. An array of that size that is
// also written at a run-time index goes to memory.
enum {
    LARGEST_IN_REGISTERS = 256
};

static bool fits_in_registers(const lw_node *access, uint64_t bytes)
{
    return bytes + (access->opcode == LW_OP_PLACE) <= LARGEST_IN_REGISTERS;
}

static void check(lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    if ((n->opcode != LW_OP_PICK && n->opcode != LW_OP_PLACE) ||
        ssa->module->objects.items[n->object].space != LW_SPACE_PRIVATE ||
        fits_in_registers(n, ssa->module->objects.items[n->object].size) ||
        lw_node_at(ssa, lw_sources(ssa, node)[0])->opcode == LW_OP_CONST)
        return;
    // One finding for each array, and one look at each instruction.
    uint32_t key[] = {LW_NONE, n->object}, load = LW_NONE;
    if (lw_map_get(&lint->seen, key, sizeof key) != LW_NONE ||
        !lw_lint_wants(lint, node, LW_SEVERITY_NOTE, LW_DIVERGENT))
        return;

    lw_subscripts subscripts = lw_element_subscripts(lint->facts, node);
    const lw_subscript *unknown = NULL;
    for (uint32_t i = 0; i < subscripts.count && !unknown; i++)
        if (!(lw_node_op(ssa, subscripts.items[i].node)->flags & LW_OF_COMPONENTS) &&
            !lw_known_after_unrolling(lint->facts, subscripts.items[i].index))
            unknown = &subscripts.items[i];
    if (!unknown ||
        (n->opcode == LW_OP_PICK && lw_array_contents(lint->facts, node, &load) != LW_HOLDS_VALUES))
        return;
    const lw_op *outer = lw_node_op(ssa, subscripts.items[0].node);
    uint64_t bytes = (uint64_t)outer->stride * outer->count;
    if (fits_in_registers(n, bytes))
        return;
    lw_map_intern(&lint->seen, key, sizeof key, lint->seen.count);

    lw_site site = lw_site_of_subscript(lint, unknown->node, node);
    lw_finding *finding = lw_lint_report(lint, &site, LW_SEVERITY_NOTE, LW_DIVERGENT,
                                         "%s is not known after unrolling, so %s, of %llu bytes "
                                         "for each lane, is likely to go to scratch memory",
                                         lw_lint_quote(lint, "the index", site.part),
                                         lw_lint_quote(lint, "the private array", outer->name),
                                         (unsigned long long)bytes);
    finding->resource = outer->name;
    finding->label = "registers cannot be indexed at run time";
    lw_lint_trace(lint, finding, unknown->index, LW_WAVE);
    lw_lint_cost(lint, finding, LW_EVERY_VENDOR,
                 "scratch (local memory, on NVIDIA) goes through the caches like a buffer; the "
                 "driver's compiler has the last word on it");
    lw_lint_help(
        lint, finding,
        "give the loops over it constant bounds, so that they unroll and every index is known");
    lw_lint_help(lint, finding, "or make the array smaller, or move it to %s memory",
                 lw_lint_spell(lint, "groupshared", "shared"));
}

const lw_rule lw_rule_scratch_memory = {
    .name = "scratch-memory",
    .severity = LW_SEVERITY_NOTE,
    .check_node = check,
};
