// An index that is known in each lane, and that leaves its shared or private array in a lane which
// is certain to use it.

#include "rules/rule.h"

#include "analysis/array_bounds.h"
#include "analysis/certain_steps.h"
#include "source/shared_arrays.h"

enum {
    RESERVED_SHARED = 1024, // bytes before a kernel's own, from sm_90
    DEEPEST_USE = 4,
};

// Compilers turn `i < n ? a[i] : 0` into a load and a select, so such a load proves nothing.
static bool may_be_discarded(const lw_lint *lint, uint32_t load)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint8_t *depths = LW_NEW(lint->arena, uint8_t, ssa->nodes.count - load);
    depths[0] = 1;
    for (uint32_t node = load + 1; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        for (uint32_t i = 0; i < n->source_count; i++) {
            uint32_t source = lw_sources(ssa, node)[i],
                     depth = source >= load && source < node ? depths[source - load] : 0;
            if (!depth || depth > DEEPEST_USE)
                continue;
            if (n->opcode == LW_OP_SELECT ||
                (n->width == 1 && (n->opcode == LW_OP_AND || n->opcode == LW_OP_OR)))
                return true;
            if (lw_opcodes[n->opcode].alu || n->opcode == LW_OP_PART)
                depths[node - load] = (uint8_t)(depth + (lw_opcodes[n->opcode].cost > 0));
        }
    }
    return false;
}

// NULL if it is not to be reported.
static lw_finding *report(lw_lint *lint, uint32_t access, const lw_source_site *site,
                          const char *name)
{
    uint32_t opcode = lw_node_at(lint->facts->ssa, access)->opcode;
    bool reads = opcode == LW_OP_LOAD || opcode == LW_OP_PICK;
    lw_verdict verdict = lint->facts->shape_assumed ? LW_POSSIBLY_DIVERGENT : LW_DIVERGENT;
    if (!lw_lint_wants(lint, access, LW_SEVERITY_ERROR, verdict) ||
        (reads && may_be_discarded(lint, access)))
        return NULL;
    lw_finding *finding = lw_lint_report(lint, site, LW_SEVERITY_ERROR, verdict,
                                         "this %s is outside %s", reads ? "read" : "write",
                                         name ? lw_format(lint->arena, "`%s`", name) : "its array");
    finding->resource = name;
    lw_lint_cost(lint, finding, LW_EVERY_VENDOR,
                 reads ? "the value is undefined"
                       : "it may change another variable, or be dropped, or fault");
    lw_lint_help(lint, finding, "make the array longer, or keep such threads from the access");
    return finding;
}

static void check_subscript(lw_lint *lint, const lw_certain_step *step,
                            const lw_subscript *subscript)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_lanes *lanes = &step->point.scenario->lanes;
    const lw_op *element = lw_node_op(ssa, subscript->node);
    lw_form index;
    if (!(element->flags & LW_BOUNDED) ||
        lw_may_be_specialised(ssa->module, element->array.length) ||
        !lw_exact_form_at(step, subscript->index, &index))
        return;
    for (uint32_t lane = 0; lane < lanes->count; lane++) {
        int64_t value = lw_signed((uint64_t)lw_form_at(lanes, &index, lane),
                                  lw_node_at(ssa, subscript->index)->width);
        if (!lw_mask_has(step->lanes, lane) || (value >= 0 && value < element->array.length))
            continue;
        lw_source_site site = lw_site_of_subscript(lint, subscript->node, step->node);
        lw_finding *finding = report(lint, step->node, &site, element->name);
        if (!finding)
            return;
        finding->label = lw_format(
            lint->arena, "the index is %lld%s, and the length is %u", (long long)value,
            index.table == LW_ZERO_TABLE ? "" : lw_format(lint->arena, " in thread %u", lane),
            element->array.length);
        if (index.table == LW_ZERO_TABLE)
            lw_lint_step(lint, finding, lw_node_root(ssa, subscript->index),
                         "the index comes from here");
        else
            lw_lint_trace(lint, finding, subscript->index, LW_GROUP);
        return;
    }
}

// Machine code does not say where an array starts. So an access is out of bounds if it leaves the
// kernel's static shared memory, or if its lanes are further apart than its array is long.
static void check_kernel_access(lw_lint *lint, const lw_certain_step *step)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_lanes *lanes = &step->point.scenario->lanes;
    const lw_kernel *kernel = lint->kernel;
    lw_form offset;
    if (!kernel || !kernel->sized || !kernel->is_kernel || !kernel->shared ||
        lw_node_op(ssa, step->node)->access.address_lanes || !lw_exact_offset_at(step, &offset) ||
        offset.table == LW_ZERO_TABLE)
        return;
    int64_t start = kernel->architecture >= 90 ? RESERVED_SHARED : 0, least = INT64_MAX,
            most = INT64_MIN;
    uint32_t first = 0, last = 0;
    for (uint32_t lane = 0; lane < lanes->count; lane++) {
        int64_t byte = (int32_t)lw_form_at(lanes, &offset, lane) - start;
        if (!lw_mask_has(step->lanes, lane))
            continue;
        first = byte < least ? lane : first;
        last = byte > most ? lane : last;
        least = LW_MIN(least, byte);
        most = LW_MAX(most, byte);
    }
    lw_source_site site = lw_site_of_access(lint, step->node);
    lw_location at = lw_node_location(ssa, step->node);
    if (!site.resource || !site.whole || !lw_source_of(lint, at))
        return;
    lw_shared_array array = lw_find_shared_array(lw_source_of(lint, at), site.resource, at.line);
    bool is_too_wide = array.bytes && most - least >= array.bytes;
    if (!array.is_static || !(least < 0 || most >= kernel->shared || is_too_wide))
        return;
    lw_finding *finding = report(lint, step->node, &site, site.resource);
    if (!finding)
        return;
    if (is_too_wide)
        finding->label =
            lw_format(lint->arena, "threads %u and %u are %lld bytes apart, and it has %u", first,
                      last, (long long)(most - least), array.bytes);
    else
        finding->label = lw_format(
            lint->arena, "thread %u reaches byte %lld of the kernel's %u of shared memory",
            least < 0 ? first : last, (long long)(least < 0 ? least : most), kernel->shared);
    lw_lint_trace(lint, finding, lw_sources(ssa, step->node)[1], LW_GROUP);
}

// Code under a condition that the group shares may be meant for another size of group.
static void check(lw_lint *lint)
{
    lw_facts *facts = lint->facts;
    if (facts->shape_assumed && !lint->possible)
        return;
    const lw_certain_steps *found = lw_find_certain_steps(facts, 0);
    for (const lw_certain_step *step = found->steps.items;
         step < found->steps.items + found->steps.count; step++) {
        if (step->kind != LW_STEP_ACCESS ||
            !found->assumptions.items[step->assumption].is_of_bounds)
            continue;
        if (lw_is_machine_code(facts->ssa)) {
            check_kernel_access(lint, step);
            continue;
        }
        lw_subscripts subscripts = lw_element_subscripts(facts, step->node);
        for (uint32_t i = 0; i < subscripts.count; i++)
            check_subscript(lint, step, &subscripts.items[i]);
    }
}

const lw_rule lw_rule_out_of_bounds = {
    .name = "out-of-bounds",
    .severity = LW_SEVERITY_ERROR,
    .check_entry = check,
};
