// Registers cannot be indexed, so a large private array with a run-time index goes to memory.
// In machine code the accesses are there to see, and so are spills. With an AMD target, the
// driver's code for a shader says what became of its arrays. See docs/rules/scratch-memory.md.

#include "rules/rule.h"

#include "analysis/branches.h"
#include "analysis/trip_counts.h"
#include "gpu/descriptor.h"
#include "gpu/memory.h"

// nvcc reads up to 64 floats from registers with predicated moves. An array of that size that is
// also written at a run-time index goes to memory.
enum {
    LARGEST_IN_REGISTERS = 256
};

static const char SCRATCH_COST[] = "scratch goes through the vector caches like global memory";

static bool fits_in_registers(const lw_node *access, uint64_t bytes)
{
    return bytes + (access->opcode == LW_OP_PLACE) <= LARGEST_IN_REGISTERS;
}

// Replaces the prediction for a shader's array with what the driver did.
static void settle_by_driver(lw_lint *lint, lw_finding *finding, const char *why, bool in_scratch)
{
    const lw_kernel *code = lint->compiled;
    const char *array = lw_lint_quote(lint, "the private array", finding->resource);
    if (!in_scratch) {
        finding->message = lw_format(lint->arena,
                                     "%s stays in registers in RADV's code for %s, but another "
                                     "compiler may put it in scratch memory, because %s",
                                     array, code->processor, why);
        return;
    }
    finding->message = lw_format(
        lint->arena,
        "%s is in scratch memory, because %s; RADV's code for %s has %u bytes of it for each lane",
        array, why, code->processor, code->stack);
    finding->costs = (lw_strings){0};
    lw_lint_cost(lint, finding, LW_AMD, SCRATCH_COST);
    lw_lint_excess(lint, finding, LW_EXCESS_WORK, 1, 0);
}

static void check_shader(lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    if ((n->opcode != LW_OP_PICK && n->opcode != LW_OP_PLACE) ||
        ssa->module->objects.items[n->object].space != LW_SPACE_PRIVATE ||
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
    // Slang indexes an input patch through a copy of its own, which the source does not have.
    bool reads_patch = ssa->entry->stage == LW_STAGE_HULL || ssa->entry->stage == LW_STAGE_DOMAIN;
    if (reads_patch && !outer->name && lw_source_of(lint, lw_location_of(lint, node)))
        return;
    uint64_t bytes = (uint64_t)outer->array.stride * outer->array.length;
    // An array at the limit may yet be written at a run-time index, and so get its note.
    bool is_small = fits_in_registers(n, bytes);
    uint32_t hint_key[] = {LW_NONE, LW_NONE, n->object}, fresh = lint->seen.count;
    if (is_small && lw_map_intern(&lint->seen, hint_key, sizeof hint_key, fresh) != fresh)
        return;
    if (!is_small)
        lw_map_intern(&lint->seen, key, sizeof key, fresh);

    lw_source_site site = lw_site_of_subscript(lint, unknown->node, node);
    bool in_scratch = lint->compiled && !is_small && lint->compiled->stack >= bytes;
    lw_severity severity = is_small || lint->compiled ? LW_SEVERITY_HINT : LW_SEVERITY_NOTE;
    lw_finding *finding = lw_lint_report(
        lint, &site, in_scratch ? LW_SEVERITY_WARNING : severity, LW_DIVERGENT,
        is_small ? "%s may go to scratch memory, though it has only %llu bytes for each lane, "
                   "because %s is not known after unrolling"
                 : "%s is likely to go to scratch memory, because it has %llu bytes for each "
                   "lane and %s is not known after unrolling",
        lw_lint_quote(lint, "the private array", outer->name), (unsigned long long)bytes,
        lw_lint_quote(lint, "the index", site.part));
    finding->resource = outer->name;
    finding->label = "registers cannot be indexed at run time";
    lw_lint_trace(lint, finding, unknown->index, LW_WAVE);
    lw_lint_cost(
        lint, finding, LW_EVERY_VENDOR,
        is_small ? "desktop compilers usually keep an array this small in registers, at the cost "
                   "of a select for each element; Mali's puts it on the stack"
                 : "scratch (local memory, on NVIDIA) goes through the caches like a buffer; the "
                   "driver's compiler decides whether the array goes there");
    lw_lint_help(lint, finding,
                 "give the loops over the array constant bounds, so that they unroll and every "
                 "index is known");
    if (is_small)
        lw_lint_help(lint, finding,
                     "or make the index a specialisation constant, or compare it with each "
                     "position in a loop that unrolls");
    else
        lw_lint_help(lint, finding, "or make the array smaller, or move it to %s memory",
                     lw_in_language(lint, "groupshared", "shared", "shared"));
    if (lint->compiled)
        settle_by_driver(lint, finding,
                         lw_format(lint->arena, "%s is not known after unrolling",
                                   lw_lint_quote(lint, "the index", site.part)),
                         in_scratch);
}

// The driver's code has scratch, and no array in the source accounts for it.
static void report_drivers_scratch(lw_lint *lint)
{
    const lw_kernel *code = lint->compiled;
    lw_source_site site = lw_site_of_entry(lint);
    lw_finding *finding = lw_lint_report(
        lint, &site, LW_SEVERITY_WARNING, LW_DIVERGENT,
        "RADV's code for %s has %u bytes of scratch memory for each lane, beside %u VGPRs",
        code->processor, code->stack, code->registers);
    finding->label = "registers spill here, or an array did not fit in them";
    lw_lint_excess(lint, finding, LW_EXCESS_WORK, 1, 0);
    lw_lint_cost(lint, finding, LW_AMD, SCRATCH_COST);
    lw_lint_help(lint, finding,
                 "keep fewer values live at once: unroll less, or make arrays smaller");
    if (lw_stage_has_groups(lint->facts->ssa->entry->stage))
        lw_lint_help(lint, finding, "or make the group smaller, which can allow more registers");
}

static void check_arrays(lw_lint *lint)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t first = lint->findings.count;
    bool is_explained = false;
    for (uint32_t node = 0; node < ssa->nodes.count; node++)
        if (!lw_opcodes[lw_node_at(ssa, node)->opcode].alu &&
            lw_block_runs(lint->facts, lw_node_at(ssa, node)->block))
            check_shader(lint, node);
    for (uint32_t i = first; i < lint->findings.count; i++)
        is_explained |= lint->hazards.items[i].excess != LW_EXCESS_NONE;
    lint->wanted_node = LW_NONE;
    if (lint->compiled && lint->compiled->stack && !is_explained)
        report_drivers_scratch(lint);
}

static const char LOCAL_COST[] =
    "local memory goes through L1 and L2 like global memory, so each access can wait 30 cycles or "
    "far more, where a register takes none";

static const char *memory_name(const lw_ssa *ssa)
{
    return lw_is_amd_code(ssa) ? "scratch memory" : "local memory";
}

// The swizzle puts the same word of every lane's frame side by side.
static void add_machine_cost(lw_lint *lint, lw_finding *finding, uint32_t access)
{
    lw_facts *facts = lint->facts;
    const lw_ssa *ssa = facts->ssa;
    const lw_processor *processor = lw_processor_named(ssa->module->processor);
    lw_lint_cost(lint, finding, LW_NVIDIA, LOCAL_COST);
    if (!processor)
        return;
    const lw_scenario *scenario = &facts->scenarios[0];
    uint32_t wave = LW_MIN(scenario->lanes.wave, 64), line = lw_cache_line_of(processor),
             lanes = LW_MIN(wave, scenario->lanes.count),
             offset = lw_node_is_spill(ssa, access) ? LW_NONE : lw_sources(ssa, access)[1];
    bool uniform = offset == LW_NONE || lw_verdict_at(facts, offset, lw_node_at(ssa, access)->block,
                                                      LW_WAVE) == LW_UNIFORM,
         exact = uniform || (!scenario->lanes.forms[offset].modulus && facts->scenario_count == 1);
    uint64_t addresses[64];
    for (uint32_t lane = 0; lane < lanes; lane++) {
        const lw_form *form = uniform ? NULL : &scenario->lanes.forms[offset];
        uint32_t own =
            form ? (uint32_t)(form->base + scenario->lanes.tables.items[form->table].values[lane])
                 : 0;
        addresses[lane] = ((uint64_t)own / 4 * wave + lane) * 4;
    }
    uint32_t lines = exact ? lw_count_lines(addresses, lanes, line) : lanes,
             ideal = (lanes * 4 + line - 1) / line;
    lw_lint_cost(
        lint, finding, LW_AMD,
        lw_format(
            lint->arena,
            "scratch goes through the vector caches like global memory; for each word, a wave of "
            "%u touches %s%u line%s of %u bytes, %s",
            wave, exact ? "" : "up to ", lines, lw_plural(lines), line,
            lines == ideal
                ? "which is the ideal"
                : lw_format(lint->arena, "where an index that lanes share would touch %u", ideal)));
}

// Whether the address is a fixed place in the frame. A device function's frame is at an undefined
// place.
static bool is_fixed(const lw_ssa *ssa, uint32_t node)
{
    uint64_t bits = 0;
    while (lw_node_at(ssa, node)->opcode == LW_OP_IADD &&
           lw_node_constant(ssa, lw_sources(ssa, node)[1], &bits))
        node = lw_sources(ssa, node)[0];
    return lw_node_at(ssa, node)->opcode == LW_OP_CONST ||
           lw_node_at(ssa, node)->opcode == LW_OP_UNDEF;
}

static void check_stack_access(lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t depth = lw_loop_of(ssa, lw_node_at(ssa, node)->block)->depth;
    lw_location own = ssa->module->insns.items[lw_node_at(ssa, node)->insn].location;
    // An array inside one of the toolkit's functions is not the user's to change.
    lw_severity severity = depth ? LW_SEVERITY_WARNING : LW_SEVERITY_NOTE;
    if (own.line && ssa->module->files.items[own.file].system)
        severity = LW_SEVERITY_HINT;
    // The stores at fixed places fill an array, or pass the arguments of printf.
    if (is_fixed(ssa, lw_sources(ssa, node)[1]) ||
        !lw_lint_wants(lint, node, severity, LW_DIVERGENT))
        return;
    lw_source_site site = lw_site_of_access(lint, node);
    lw_finding *finding = lw_lint_report(
        lint, &site, severity, LW_DIVERGENT,
        "%s is on the stack, in %s, because %s is only known at run time%s",
        lw_lint_quote(lint, "the array", site.resource), memory_name(ssa),
        lw_lint_quote(lint, "the index", site.part),
        depth ? lw_format(lint->arena, "; this access is at loop depth %u", depth) : "");
    finding->resource = site.resource;
    lw_lint_excess(lint, finding, LW_EXCESS_WORK, 1, 0);
    lw_lint_cause_named(lint, finding, site.resource);
    finding->label = "registers cannot be indexed at run time";
    lw_lint_trace(lint, finding, lw_sources(ssa, node)[1], LW_WAVE);
    add_machine_cost(lint, finding, node);
    lw_lint_help(
        lint, finding,
        "give the loops over the array constant bounds and `#pragma unroll`, so that every index "
        "is known");
    lw_lint_help(lint, finding, "or move the array to %s, with a column for each thread",
                 lw_is_amd_code(ssa) ? "LDS" : "shared memory");
}

// The line of a spill says little about its cause, so all of a kernel's spills make one finding. It
// is placed at the spill that runs most often.
static void report_spills(lw_lint *lint, const lw_ids *spills)
{
    const lw_ssa *ssa = lint->facts->ssa;
    lw_work work = lw_find_work(lint->arena, lint->facts);
    uint32_t heaviest = spills->items[0], stores = 0, looped = 0, depth = 0;
    double total = 0, most = 0;
    for (uint32_t i = 0; i < spills->count; i++) {
        uint32_t node = spills->items[i], block = lw_node_at(ssa, node)->block;
        double runs = work.runs[lw_block_at(ssa, block)->loop];
        heaviest = runs > most ? node : heaviest;
        most = LW_MAX(most, runs);
        total += runs;
        stores += lw_node_op(ssa, node)->opcode == LW_OP_STORE;
        looped += lw_loop_of(ssa, block)->depth > 0;
        depth = LW_MAX(depth, lw_loop_of(ssa, block)->depth);
    }
    lw_source_site site = lw_site_at(lint, heaviest, (lw_span){0});
    uint32_t loads = spills->count - stores;
    lw_finding *finding = lw_lint_report(
        lint, &site, looped ? LW_SEVERITY_WARNING : LW_SEVERITY_NOTE, LW_DIVERGENT,
        "registers spill to %s: %u store%s and %u reload%s, %s", memory_name(ssa), stores,
        lw_plural(stores), loads, lw_plural(loads),
        looped ? lw_format(lint->arena, "%u of them in loops, to depth %u", looped, depth)
               : "none of them in a loop");
    finding->label =
        looped
            ? lw_format(lint->arena,
                        "each thread makes an estimated %.0f such accesses, counting loops", total)
            : "the first spill is here";
    lw_lint_excess(lint, finding, LW_EXCESS_WORK, 1, 0);
    lw_lint_hazard(lint, finding)->nodes = *spills;
    add_machine_cost(lint, finding, heaviest);
    lw_lint_help(lint, finding, "allow more registers, by %s, and see what that costs in occupancy",
                 lw_is_amd_code(ssa) ? "declaring a smaller group or fewer waves for each SIMD"
                                     : "relaxing `__launch_bounds__` or `-maxrregcount`");
    lw_lint_help(
        lint, finding,
        "or keep fewer values live at once: unroll less, or give each thread a smaller tile");
}

// The structure among the kernel's parameters that a value is read from, or NULL.
static const lw_field *parameter_of(const lw_facts *facts, uint32_t value)
{
    const lw_ssa *ssa = facts->ssa;
    uint32_t load = lw_node_load(ssa, lw_node_root(ssa, value), &(uint32_t){0}),
             object = load == LW_NONE ? LW_NONE : lw_node_at(ssa, load)->object;
    if (object == LW_NONE || !(ssa->module->objects.items[object].flags & LW_ARGUMENTS))
        return NULL;
    const lw_field *field =
        lw_object_field(&ssa->module->objects.items[object],
                        (uint64_t)facts->scenarios[0].lanes.forms[lw_sources(ssa, load)[1]].base);
    return field && field->size > LW_ADDRESS_BYTES ? field : NULL;
}

// The stores that put parts of one parameter on the stack.
typedef struct parameter_copy {
    const lw_field *parameter;
    lw_ids stores;
    uint32_t bytes;
} parameter_copy;

typedef LW_VEC(parameter_copy) parameter_copies;

// Returns whether the access is a store of part of a parameter.
static bool add_to_copy(lw_lint *lint, parameter_copies *copies, uint32_t access)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, access);
    const lw_field *parameter = n->opcode == LW_OP_STORE && n->source_count > 2
                                    ? parameter_of(lint->facts, lw_sources(ssa, access)[2])
                                    : NULL;
    if (!parameter)
        return false;
    uint32_t i = 0;
    while (i < copies->count && copies->items[i].parameter != parameter)
        i++;
    if (i == copies->count)
        LW_PUSH(lint->arena, *copies, (parameter_copy){.parameter = parameter});
    parameter_copy *copy = &copies->items[i];
    LW_PUSH(lint->arena, copy->stores, access);
    uint32_t trips = lint->facts->counted[lw_block_at(ssa, n->block)->loop].trips;
    copy->bytes +=
        LW_MAX(trips, 1) * (n->source_count - 2) * lw_node_op(ssa, access)->access.value_bytes;
    return true;
}

// A few members are just values in some other array, or the arguments of printf.
static bool is_whole(const parameter_copy *copy)
{
    return copy->bytes > LW_WIDEST_ACCESS &&
           4 * (uint64_t)copy->bytes >= 3 * (uint64_t)copy->parameter->size;
}

static void report_copy(lw_lint *lint, const parameter_copy *copy)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const char *name = copy->parameter->name;
    lw_source_site site = lw_site_at(lint, copy->stores.items[0], (lw_span){0});
    lw_finding *finding = lw_lint_report(
        lint, &site, LW_SEVERITY_WARNING, LW_DIVERGENT,
        "every thread copies the %u bytes of %s to its stack, in %s, because the parameter is "
        "written at a run-time index or its address is taken",
        copy->parameter->size, lw_lint_quote(lint, name ? "the parameter" : "a parameter", name),
        memory_name(ssa));
    finding->resource = name;
    finding->label = "the copy is made here";
    lw_lint_excess(lint, finding, LW_EXCESS_WORK, 1, 0);
    lw_lint_hazard(lint, finding)->nodes = copy->stores;
    lw_lint_cause_named(lint, finding, name);
    add_machine_cost(lint, finding, copy->stores.items[0]);
    if (!lw_is_amd_code(ssa))
        lw_lint_help(
            lint, finding,
            "declare it `const __grid_constant__`, so that its address is that of the original");
    lw_lint_help(lint, finding,
                 "%sinline the functions that take its address, or pass a pointer to a copy in "
                 "global memory",
                 lw_is_amd_code(ssa) ? "" : "or ");
    lw_offer_grid_constant(lint, finding, name);
}

// A line with several subscripts may not show which array is on the stack. Its finding joins those
// of the nearest array that has a name.
static void join_unnamed(lw_lint *lint, uint32_t first)
{
    const lw_finding *named = NULL, *end = lint->findings.items + lint->findings.count;
    for (const lw_finding *f = lint->findings.items + first; !named && f < end; f++)
        named = f->resource ? f : NULL;
    for (const lw_finding *f = lint->findings.items + first; f < end; f++) {
        if (f->resource)
            named = f;
        else if (named)
            lw_lint_hazard(lint, f)->cause = lw_lint_hazard(lint, named)->cause;
        else
            lw_lint_cause_named(lint, f, "the stack");
    }
}

static void check_machine(lw_lint *lint)
{
    const lw_ssa *ssa = lint->facts->ssa;
    lw_ids spills = {0}, fixed = {0};
    uint32_t first = lint->findings.count;
    parameter_copies copies = {0};
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        bool stacked = (n->opcode == LW_OP_LOAD || n->opcode == LW_OP_STORE) &&
                       lw_node_space(ssa, node) == LW_SPACE_PRIVATE;
        if ((!stacked && !lw_node_is_spill(ssa, node)) || !lw_block_runs(lint->facts, n->block))
            continue;
        if (!stacked)
            LW_PUSH(lint->arena, spills, node);
        else if (add_to_copy(lint, &copies, node))
            continue;
        else if (is_fixed(ssa, lw_sources(ssa, node)[1]))
            LW_PUSH(lint->arena, fixed, node);
        else
            check_stack_access(lint, node);
    }
    if (first < lint->findings.count)
        join_unnamed(lint, first);
    // An array that goes to registers takes its accesses at fixed places with it.
    for (uint32_t i = 0; first < lint->findings.count && i < fixed.count; i++)
        lw_lint_include(lint, &lint->findings.items[first], fixed.items[i]);
    for (uint32_t k = 0; k < copies.count; k++) {
        const parameter_copy *copy = &copies.items[k];
        if (is_whole(copy))
            report_copy(lint, copy);
        for (uint32_t i = 0; !is_whole(copy) && i < copy->stores.count; i++)
            check_stack_access(lint, copy->stores.items[i]);
    }
    if (spills.count)
        report_spills(lint, &spills);
}

static void check(lw_lint *lint)
{
    if (lw_is_machine_code(lint->facts->ssa))
        check_machine(lint);
    else
        check_arrays(lint);
}

const lw_rule lw_rule_scratch_memory = {
    .name = "scratch-memory",
    .severity = LW_SEVERITY_WARNING,
    .check_entry = check,
    .reads_amd_code = true,
};
