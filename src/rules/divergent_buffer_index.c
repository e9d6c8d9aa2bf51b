// A load whose binding and index are the same for the whole wave goes once through the scalar or
// constant cache. A per-lane index takes it off that path.
// See docs/rules/divergent-buffer-index-on-uniform-resource.md.

#include "rules/rule.h"

#include "analysis/contention.h"
#include "analysis/distinct.h"
#include "analysis/ranges.h"
#include "gpu/memory.h"
#include "ir/tables.h"

enum {
    // The most elements in a small table. A raw buffer's elements are words, so that is 256 bytes.
    SMALL_TABLE = 64,
    MANY_ADDRESSES = 16, // one lookup with fewer costs too little for a warning
    COPY_REACH = 512,    // nodes between the load and the store of a copy
};

// The addresses that a wave is taken to read at once, where the data decides.
enum {
    USUAL_ADDRESSES = 8
};

typedef enum buffer_kind {
    CONSTANT_MEMORY,
    CONSTANT_TABLE, // a shader's `const` array, which the driver puts in constant memory
    SMALL_READ_ONLY,
    READ_ONLY,
    TYPED
} buffer_kind;

static void add_costs(lw_lint *lint, lw_finding *finding, buffer_kind kind)
{
    // The ratios are from sebbbi/perftest, for float4 loads with a different address in each lane.
    if (lw_is_machine_code(lint->facts->ssa) && !lw_is_amd_code(lint->facts->ssa)) {
        lw_lint_cost(lint, finding, LW_NVIDIA,
                     "the constant cache serves one address at a time, so the load is replayed for "
                     "each distinct one in the warp, up to 32 times");
    } else if (kind == CONSTANT_MEMORY || kind == CONSTANT_TABLE) {
        lw_lint_cost(lint, finding, LW_NVIDIA,
                     "NVIDIA replays the load for each distinct address: at worst 12 to 33 times "
                     "as slow as a structured buffer");
        lw_lint_cost(lint, finding, LW_AMD,
                     "AMD moves it from the scalar cache to the vector path: 1.4 to 2.9 times as "
                     "slow as a uniform load");
        lw_lint_cost(lint, finding, LW_INTEL,
                     "Intel moves it off the constant path: 1.0 to 1.4 times as slow as a "
                     "structured buffer");
    } else if (kind == TYPED) {
        lw_lint_cost(
            lint, finding, LW_EVERY_VENDOR,
            "a typed buffer is read on the vector path whatever its index, so there is no replay");
    } else {
        lw_lint_cost(lint, finding, LW_AMD,
                     "AMD moves it from the scalar cache to the vector path: 1.4 to 2.9 times as "
                     "slow as a uniform load");
        lw_lint_cost(lint, finding, LW_NVIDIA | LW_INTEL,
                     "NVIDIA and Intel do not replay reads of this kind of buffer");
    }
}

static void add_help(lw_lint *lint, lw_finding *finding, buffer_kind kind, const char *index)
{
    if (lw_is_machine_code(lint->facts->ssa)) {
        lw_lint_help(
            lint, finding,
            lw_is_amd_code(lint->facts->ssa)
                ? "if the table is small and read often, copy it to LDS; global memory would be no "
                  "faster than this"
                : "move the table to global memory behind a `const __restrict__` pointer, or "
                  "copy it to shared memory; both serve many addresses at once");
        lw_lint_help(lint, finding, "or arrange the work so that a %s shares one index",
                     lw_lint_wave(lint));
        lw_lint_help(lint, finding, "or accept the cost, with `// lanewise: allow(%s)`",
                     finding->rule);
        return;
    }
    if (kind == CONSTANT_TABLE) {
        if (lw_stage_has_groups(lint->facts->ssa->entry->stage))
            lw_lint_help(
                lint, finding,
                "copy the table to %s memory at the start of the shader, and read the copy",
                lw_in_language(lint, "groupshared", "shared", NULL));
        lw_lint_help(lint, finding,
                     "%smove the table to a %s or a texture, or compute the value, as by shifting "
                     "a constant that has the entries packed in it",
                     lw_stage_has_groups(lint->facts->ssa->entry->stage) ? "or " : "",
                     lw_in_language(lint, "`StructuredBuffer`", "`readonly buffer`", NULL));
        lw_lint_help(lint, finding, "or accept the cost, with `// lanewise: allow(%s)`",
                     finding->rule);
        return;
    }
    const char *gain = kind == CONSTANT_MEMORY ? "that helps on every vendor" : "that helps on AMD";
    if (kind != TYPED) {
        lw_lint_help(lint, finding,
                     "hoist the lookup, or arrange the work so that a wave shares one index; %s",
                     gain);
        lw_lint_help(
            lint, finding,
            "if all lanes do agree, say so with `%s(%s)`; it gives wrong results where they do not",
            lw_in_language(lint, "WaveReadLaneFirst", "subgroupBroadcastFirst", NULL),
            index ? index : "index");
    }
    if (kind == CONSTANT_MEMORY)
        lw_lint_help(lint, finding,
                     "move the table to a %s, which is made for per-lane reads; that removes "
                     "NVIDIA's replays, gains little on Intel and nothing on AMD",
                     lw_in_language(lint, "`StructuredBuffer`", "`readonly buffer`", NULL));
    if (kind == CONSTANT_MEMORY || kind == SMALL_READ_ONLY)
        lw_lint_help(lint, finding, "or accept the cost, with `// lanewise: allow(%s)`",
                     finding->rule);
    else
        lw_lint_help(lint, finding,
                     "this usually needs no change, since the buffer is made for per-lane reads");
}

// Whether a value is the one that `access` reads, or a conversion of it.
static bool is_copy_of(const lw_ssa *ssa, uint32_t value, uint32_t access)
{
    const lw_node *n = lw_node_at(ssa, value);
    while (n->insn != lw_node_at(ssa, access)->insn && lw_opcodes[n->opcode].alu &&
           n->source_count == 1)
        n = lw_node_at(ssa, value = lw_sources(ssa, value)[0]);
    return n->insn == lw_node_at(ssa, access)->insn;
}

// Whether the threads each take their own part of the table to shared memory, which is the fix. An
// index that comes from data would make it a lookup.
static bool copies_to_shared(lw_facts *facts, const lw_subscript *subscript, uint32_t access)
{
    const lw_ssa *ssa = facts->ssa;
    uint32_t block = lw_node_at(ssa, access)->block;
    for (uint32_t node = access; node < LW_MIN(lw_block_at(ssa, block)->end, access + COPY_REACH);
         node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if (n->opcode == LW_OP_STORE && n->source_count > 2 &&
            lw_node_space(ssa, node) == LW_SPACE_SHARED &&
            is_copy_of(ssa, lw_sources(ssa, node)[2], access))
            return lw_count_distinct(facts, subscript->index, block) != 0;
    }
    return false;
}

// glslang and DXC do not name a table, so it is found among the subscripts of its line.
static lw_source_site site_of_table(lw_lint *lint, uint32_t subscript, uint32_t access)
{
    const lw_ssa *ssa = lint->facts->ssa;
    lw_source_site site = lw_site_of_subscript(lint, subscript, access);
    site.resource = lw_node_op(ssa, subscript)->name;
    if (site.span.source)
        return site;
    lw_location at = lw_location_of(lint, subscript);
    lw_lookups lookups = lw_find_subscripts(lint->arena, lw_source_of(lint, at), at.line),
               tables = {0};
    for (uint32_t i = 0; i < lookups.count; i++) {
        lw_span name = lookups.items[i].name;
        if (lw_is_declared(lint, "const", lw_span_text(lint->arena, name)) &&
            (!tables.count || !lw_spans_match(name, tables.items[0].name)))
            LW_PUSH(lint->arena, tables, lookups.items[i]);
    }
    if (tables.count != 1)
        return site;
    lw_lookup table = tables.items[0];
    site = lw_site_at(lint, subscript, table.whole);
    site.resource = lw_span_text(lint->arena, table.name);
    if (table.index.last + 1 == table.whole.last)
        site.part = lw_span_text(lint->arena, table.index);
    return site;
}

// `subscript` holds the index, `access` uses it, and `load` names the resource.
static void report(lw_lint *lint, const lw_subscript *subscript, uint32_t access, uint32_t load,
                   buffer_kind kind)
{
    static const lw_severity severities[] = {[CONSTANT_MEMORY] = LW_SEVERITY_WARNING,
                                             [SMALL_READ_ONLY] = LW_SEVERITY_NOTE,
                                             [READ_ONLY] = LW_SEVERITY_HINT,
                                             [TYPED] = LW_SEVERITY_HINT};
    static const char *const nouns[] = {[CONSTANT_MEMORY] = "constant memory",
                                        [SMALL_READ_ONLY] = "a small read-only table",
                                        [READ_ONLY] = "a read-only buffer",
                                        [TYPED] = "a typed buffer"};
    if (copies_to_shared(lint->facts, subscript, access) ||
        !lw_lint_wants(lint, access, severities[kind], subscript->verdict))
        return;
    lw_source_site site = lw_site_of_subscript(lint, subscript->node, access);
    lw_finding *finding =
        lw_lint_report(lint, &site, severities[kind], subscript->verdict, "%s", "");
    finding->message = lw_format(
        lint->arena, "%s %s between lanes, and %s is %s",
        lw_lint_quote(lint, "the index", site.part), lw_differs(subscript->verdict),
        lw_name_resource(
            lint, load, lw_node_op(lint->facts->ssa, access == load ? subscript->node : load)->name,
            finding),
        nouns[kind]);
    finding->label =
        kind == TYPED ? "each lane reads its own element" : "this load leaves the scalar path";
    if (kind == CONSTANT_MEMORY) {
        uint32_t exact = lw_count_distinct(lint->facts, subscript->index,
                                           lw_node_at(lint->facts->ssa, access)->block);
        lw_lint_excess(lint, finding, LW_EXCESS_PASSES, exact ? exact : USUAL_ADDRESSES, 1);
    }
    lw_lint_cause_named(lint, finding, finding->resource);
    lw_lint_trace(lint, finding, subscript->witness, LW_WAVE);
    add_costs(lint, finding, kind);
    add_help(lint, finding, kind, site.part);
}

// The outermost divergent subscript. A vector or matrix is loaded whole and chosen from afterwards.
static const lw_subscript *worst_subscript(const lw_ssa *ssa, const lw_subscripts *subscripts)
{
    const lw_subscript *worst = NULL;
    for (uint32_t i = 0; i < subscripts->count; i++) {
        const lw_subscript *s = &subscripts->items[i];
        if (!s->marked && s->verdict > (worst ? worst->verdict : LW_UNIFORM) &&
            !(lw_node_op(ssa, s->node)->flags & LW_OF_COMPONENTS))
            worst = s;
    }
    return worst;
}

static bool is_small(lw_lint *lint, const lw_subscript *subscript, uint32_t access)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t declared = lw_node_op(ssa, subscript->node)->array.length;
    lw_range range = lw_range_at(lint->facts, subscript->index, lw_node_at(ssa, access)->block);
    return range.high - range.low < SMALL_TABLE || (declared && declared <= SMALL_TABLE);
}

static void check_load(lw_lint *lint, uint32_t access, uint32_t load)
{
    const lw_ssa *ssa = lint->facts->ssa;
    lw_space space = lw_node_space(ssa, load);
    uint32_t object = lw_node_at(ssa, load)->object;
    if (object == LW_NONE || ssa->module->objects.items[object].flags & LW_INTERNAL ||
        (space != LW_SPACE_CONSTANT && !(space == LW_SPACE_GLOBAL && lw_node_is_pure(ssa, load))))
        return;
    lw_subscripts descriptors = lw_descriptor_subscripts(lint->facts, access),
                  elements = lw_element_subscripts(lint->facts, access);
    const lw_subscript *descriptor = worst_subscript(ssa, &descriptors),
                       *element = worst_subscript(ssa, &elements);
    if (descriptor && space == LW_SPACE_CONSTANT &&
        !(ssa->module->flags & LW_DESCRIPTORS_MAY_DIVERGE))
        report(lint, descriptor, access, load, CONSTANT_MEMORY);
    else if (element && space == LW_SPACE_CONSTANT)
        report(lint, element, access, load, CONSTANT_MEMORY);
    else if (element)
        report(lint, element, access, load,
               is_small(lint, element, access) ? SMALL_READ_ONLY : READ_ONLY);
}

// Slang reads `table[i][j]` by copying row `i` to a temporary. Returns the PICK that then reads the
// copy, or LW_NONE.
static uint32_t find_pick_from_row(const lw_ssa *ssa, uint32_t pick)
{
    const lw_node *row = lw_node_at(ssa, pick);
    for (uint32_t node = pick + 1;
         node < LW_MIN(lw_block_at(ssa, row->block)->end, pick + COPY_REACH); node++) {
        if (lw_node_at(ssa, node)->opcode != LW_OP_PICK)
            continue;
        const lw_node *element = lw_node_at(ssa, lw_node_root(ssa, lw_sources(ssa, node)[1]));
        if (element->opcode == LW_OP_PICK && element->insn == row->insn)
            return node;
    }
    return LW_NONE;
}

// The subscripts with which a PICK reads a table.
static lw_subscripts table_subscripts(lw_facts *facts, uint32_t pick)
{
    lw_subscripts all = lw_element_subscripts(facts, pick);
    uint32_t from_row = find_pick_from_row(facts->ssa, pick);
    lw_subscripts inner =
        from_row == LW_NONE ? (lw_subscripts){0} : lw_element_subscripts(facts, from_row);
    for (uint32_t i = 0; i < inner.count && all.count < LW_MOST_SUBSCRIPTS; i++)
        all.items[all.count++] = inner.items[i];
    return all;
}

// How many of a table's elements the lanes of a wave can want at once, or 0 if the table is so
// short that it needs no load.
static uint32_t most_addresses(lw_facts *facts, const lw_subscripts *subscripts, uint32_t block)
{
    int64_t most = 1, elements = 1;
    for (uint32_t i = 0; i < subscripts->count; i++) {
        const lw_subscript *s = &subscripts->items[i];
        const lw_op *op = lw_node_op(facts->ssa, s->node);
        if (op->flags & LW_OF_COMPONENTS)
            continue;
        elements = LW_MIN(elements * op->array.length, LW_WARP_LANES);
        if (s->verdict == LW_UNIFORM)
            continue;
        lw_range range = lw_range_at(facts, s->index, block);
        int64_t exact = lw_count_distinct(facts, s->index, block),
                values = exact ? exact
                               : LW_MIN(range.high - range.low + 1,
                                        lw_most_values_in_wave(facts, s->index, block));
        most = LW_MIN(most * LW_MIN(values, op->array.length), LW_WARP_LANES);
    }
    return elements > LW_LONGEST_SELECTED_TABLE ? (uint32_t)most : 0;
}

static lw_severity table_severity(const lw_ssa *ssa, uint32_t pick, uint32_t addresses)
{
    bool in_loop = lw_block_at(ssa, lw_node_at(ssa, pick)->block)->loop;
    // A vertex shader that makes a quad or a cube from a table runs a few times in a draw.
    if (addresses <= LW_LONGEST_SELECTED_TABLE ||
        (ssa->entry->stage == LW_STAGE_VERTEX && !in_loop))
        return LW_SEVERITY_HINT;
    return in_loop || addresses >= MANY_ADDRESSES ? LW_SEVERITY_WARNING : LW_SEVERITY_NOTE;
}

static void check_table(lw_lint *lint, uint32_t pick)
{
    const lw_ssa *ssa = lint->facts->ssa;
    lw_subscripts subscripts = table_subscripts(lint->facts, pick);
    const lw_subscript *s = worst_subscript(ssa, &subscripts);
    uint32_t addresses =
        s ? most_addresses(lint->facts, &subscripts, lw_node_at(ssa, pick)->block) : 0;
    if (!addresses || copies_to_shared(lint->facts, s, pick))
        return;
    lw_severity severity = table_severity(ssa, pick, addresses);
    if (!lw_lint_wants(lint, pick, severity, s->verdict))
        return;
    lw_source_site site = site_of_table(lint, s->node, pick);
    lw_finding *finding = lw_lint_report(
        lint, &site, severity, s->verdict, "%s %s between lanes, and %s is in constant memory",
        lw_lint_quote(lint, "the index", site.part), lw_differs(s->verdict),
        lw_lint_quote(lint, "the `const` table", site.resource));
    finding->resource = site.resource;
    finding->label =
        lw_format(lint->arena, "a wave can want %u of its elements at once", addresses);
    lw_lint_excess(lint, finding, LW_EXCESS_PASSES, addresses, 1);
    lw_lint_cause_named(lint, finding, finding->resource);
    lw_lint_trace(lint, finding, s->witness, LW_WAVE);
    add_costs(lint, finding, CONSTANT_TABLE);
    add_help(lint, finding, CONSTANT_TABLE, site.part);
}

static bool varies(lw_facts *facts, uint32_t pick)
{
    return pick != LW_NONE &&
           lw_verdict_at(facts, lw_sources(facts->ssa, pick)[0],
                         lw_node_at(facts->ssa, pick)->block, LW_WAVE) != LW_UNIFORM;
}

static void check_private_array(lw_lint *lint, uint32_t pick)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t load = LW_NONE;
    if (lw_is_machine_code(ssa) ||
        (!varies(lint->facts, pick) && !varies(lint->facts, find_pick_from_row(ssa, pick))))
        return;
    lw_array_kind contents = lw_array_contents(lint->facts, pick, &load);
    // DXC copies an array to pass it, and later reads it in place after all.
    if (contents == LW_HOLDS_COPY && lw_node_space(ssa, load) == LW_SPACE_CONSTANT)
        check_load(lint, pick, load);
    else if (contents == LW_HOLDS_CONSTANTS)
        check_table(lint, pick);
}

static void check(lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    const lw_op *op = lw_node_op(ssa, node);
    if (n->opcode == LW_OP_LOAD) {
        check_load(lint, node, node);
    } else if (n->opcode == LW_OP_PICK) {
        check_private_array(lint, node);
    } else if (n->opcode == LW_OP_IMAGE_READ && op->flags & LW_TEXEL_BUFFER &&
               !(op->flags & LW_WRITABLE) && op->image.coordinates) {
        uint32_t index = lw_sources(ssa, node)[2];
        if (lw_find_mark(lint->facts, index) != LW_NONE)
            return;
        lw_subscript subscript = {.node = node,
                                  .index = index,
                                  .witness = index,
                                  .verdict = lw_verdict_at(lint->facts, index, n->block, LW_WAVE),
                                  .handle_mark = LW_NONE};
        report(lint, &subscript, node, node, TYPED);
    }
}

const lw_rule lw_rule_divergent_buffer_index = {
    .name = "divergent-buffer-index-on-uniform-resource",
    .severity = LW_SEVERITY_WARNING,
    .check_node = check,
    .reads_amd_code = true,
};
