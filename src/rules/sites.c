// Finds the source text that a node came from: its expression, its resource and its binding.

#include "rules/rule.h"
#include "source/definitions.h"

#include <string.h>

const lw_source *lw_source_of(const lw_lint *lint, lw_location location)
{
    return location.line && !lint->source_is_code ? lint->files[location.file].source : NULL;
}

lw_lint lw_with_every_source(const lw_lint *lint)
{
    lw_known_file *files = lw_copy(lint->arena, lint->files, lint->file_count, sizeof *files);
    for (uint32_t i = 0; i < lint->file_count; i++)
        files[i].source = files[i].source_for_analysis;
    lw_lint copy = *lint;
    copy.files = files;
    return copy;
}

// Slang places a statement that a macro expands to in the macro's definition. Its use is the next
// one after the last instruction that has a place of its own.
lw_location lw_location_of(const lw_lint *lint, uint32_t node)
{
    enum {
        REACH = 2000 // instructions that are searched backward, and tokens forward
    };
    const lw_ssa *ssa = lint->facts->ssa;
    lw_location at = lw_node_location(ssa, node);
    if (lw_is_machine_code(ssa))
        return at;
    lw_span macro = lw_find_macro(lw_source_of(lint, at), at.line);
    uint32_t insn = lw_node_at(ssa, node)->insn;
    const lw_function *function =
        &ssa->module->functions.items[ssa->contexts.items[lw_node_at(ssa, node)->context].function];
    for (uint32_t back = 1;
         macro.source && back < REACH && back <= insn - function->blocks.items[0].first_insn;
         back++) {
        lw_location before = ssa->module->insns.items[insn - back].location;
        const lw_source *source = lw_source_of(lint, before);
        if (!source || lw_find_macro(source, before.line).source)
            continue;
        uint32_t first = lw_token_near(source, before.line, before.column);
        for (uint32_t i = first; i < LW_MIN(first + REACH, source->tokens.count); i++) {
            const lw_token *t = lw_token_at(source, i);
            if (!t->in_directive && lw_spans_match(macro, (lw_span){source, i, i}))
                return (lw_location){before.file, t->line,
                                     lw_source_column(source, t->line, t->offset), 0};
        }
        break;
    }
    return at;
}

static const char *function_of(const lw_ssa *ssa, uint32_t context)
{
    const char *name = ssa->module->functions.items[ssa->contexts.items[context].function].name;
    return name || context ? name : ssa->entry->name;
}

lw_place lw_place_in_context(const lw_lint *lint, lw_location location, uint32_t context,
                             lw_span span)
{
    const lw_known_file *file = location.line ? &lint->files[location.file] : &lint->input;
    // A listing's lines are not statements, and nor are Python's.
    bool by_line = lint->source_is_code || lw_ends_with_any_case(file->path, ".py");
    if (by_line)
        span = lw_find_line(file->source, location.line);
    else if (!span.source)
        span = lw_find_statement(lw_source_of(lint, location), location.line, location.column);
    for (uint32_t i = 0; span.source && span.source != file->source && i < lint->file_count; i++)
        file = &lint->files[i];

    lw_place place = {.file = file->path,
                      .canonical_path = file->canonical_path,
                      .line = location.line,
                      .column = location.column,
                      .function = function_of(lint->facts->ssa, context)};
    lw_underline(lint->arena, &place, span);
    return place;
}

lw_source_site lw_site_at(lw_lint *lint, uint32_t node, lw_span span)
{
    const lw_module *module = lint->facts->ssa->module;
    const lw_node *n = lw_node_at(lint->facts->ssa, node);
    lw_location location = lw_location_of(lint, node);
    lw_source_site site = {.place = lw_place_in_context(lint, location, n->context, span),
                           .whole = lw_span_text(lint->arena, span),
                           .span = span,
                           .in_toolkit =
                               location.line && module->files.items[location.file].system};
    if (n->insn != LW_NONE)
        site.place.address = module->insns.items[n->insn].address;
    return site;
}

// A built-in function's code has the place of its call.
bool lw_borrows_location(lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    if (lw_node_at(ssa, node)->insn == LW_NONE)
        return true;
    const lw_insn *insn = &ssa->module->insns.items[lw_node_at(ssa, node)->insn];
    const lw_source *source = lw_source_of(lint, insn->location);
    if (insn->borrows_location || !source || !insn->rough_column)
        return insn->borrows_location;
    uint32_t name = lw_token_near(source, insn->location.line, insn->rough_column);
    return name >= 2 && lw_token_at(source, name)->kind == LW_TOKEN_WORD &&
           lw_token_is(source, name + 1, "(") &&
           !lw_token_is_one_of(source, name, "if while for switch") &&
           !lw_token_is_one_of(source, name - 2, "if while switch");
}

uint32_t lw_node_of_amd_branch(lw_lint *lint, uint32_t block)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t node = lw_block_at(ssa, block)->terminator, condition = lw_block_condition(ssa, block);
    return lw_borrows_location(lint, node) && !lw_borrows_location(lint, condition) &&
                   lw_node_location(ssa, condition).line
               ? condition
               : node;
}

lw_source_site lw_site_of_branch(lw_lint *lint, uint32_t block)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t node = lw_block_at(ssa, block)->terminator;
    if (lw_is_amd_code(ssa)) {
        node = lw_node_of_amd_branch(lint, block);
        if (lw_borrows_location(lint, node))
            return lw_site_at(lint, node, (lw_span){0});
    }
    // A predicate has the line of the instruction that it guards; its compare has that of the `if`.
    if (lw_is_machine_code(ssa) && lw_node_at(ssa, node)->op == LW_NONE &&
        lw_node_location(ssa, lw_block_condition(ssa, block)).line)
        node = lw_block_condition(ssa, block);
    lw_location at = lw_location_of(lint, node);
    lw_span condition,
        whole = lw_find_branch(lw_source_of(lint, at), at.line, at.column, &condition);
    lw_source_site site = lw_site_at(lint, node, whole);
    site.part = lw_span_text(lint->arena, condition);
    return site;
}

lw_source_site lw_site_of_call(lw_lint *lint, uint32_t node, const char *names)
{
    lw_location at = lw_location_of(lint, node);
    return lw_site_at(lint, node, lw_find_call(lw_source_of(lint, at), at.line, at.column, names));
}

// The lookups in one array that the compiler put on one line.
typedef struct peers {
    uint32_t count;
    uint32_t position;   // the index among them of the node that was asked about
    bool columns_differ; // the compiler gave them columns of their own
} peers;

static peers find_peers(const lw_ssa *ssa, uint32_t node)
{
    const lw_module *module = ssa->module;
    const lw_op *own = lw_node_op(ssa, node);
    uint32_t first = lw_node_at(ssa, node)->insn;
    lw_location at = module->insns.items[first].location;
    // Another line can come between two parts of a statement, as when a macro is expanded.
    enum {
        REACH = 400
    };
    peers found = {0};
    for (uint32_t i = first > REACH ? first - REACH : 0;
         i < LW_MIN(first + REACH, module->insns.count); i++) {
        const lw_insn *insn = &module->insns.items[i];
        for (uint32_t k = 0;
             insn->location.line == at.line && insn->location.file == at.file && k < insn->op_count;
             k++) {
            const lw_op *op = &module->ops.items[insn->first_op + k];
            if (op->opcode != own->opcode || op->subscript != own->subscript ||
                !lw_equal(op->name, own->name) ||
                lw_op_sources(module,
                              op)[op->opcode == LW_OP_IMAGE_READ && op->image.coordinates ? 2 : 1]
                        .kind == LW_CONSTANT)
                continue;
            found.position = op == own ? found.count : found.position;
            found.count++;
            found.columns_differ |= insn->location.column != at.column;
        }
    }
    return found;
}

// Scores how well the text of an index matches a node. It gains a point for each name or constant
// in the node's expression that the text has too, and loses one for each constant that the text
// lacks.
static int resemblance(lw_lint *lint, lw_span index, uint32_t node, int depth)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    const char *name = n->opcode == LW_OP_CONST ? lw_format(lint->arena, "%u", (uint32_t)n->bits)
                                                : lw_name_value(lint, node);
    const char *last =
        name && strchr(name, '.') && strlen(strrchr(name, '.')) > 2 ? strrchr(name, '.') + 1 : name;
    for (uint32_t i = index.first; name && i <= index.last; i++)
        if (lw_token_is(index.source, i, last))
            return 1;
    int score = n->opcode == LW_OP_CONST ? -1 : 0;
    for (uint32_t i = 0; depth && !name && lw_opcodes[n->opcode].alu && i < n->source_count; i++)
        score += resemblance(lint, index, lw_sources(ssa, node)[i], depth - 1);
    return score;
}

static lw_lookup best_resembling(lw_lint *lint, const lw_lookups *lookups, uint32_t index,
                                 bool stores)
{
    lw_lookup best = {0};
    int top = INT32_MIN;
    bool tied = false;
    for (uint32_t i = 0; i < lookups->count; i++) {
        const lw_lookup *lookup = &lookups->items[i];
        int score = resemblance(lint, lookup->index, index, 4) + 100 * (lookup->assigned == stores);
        tied =
            score == top ? tied || !lw_spans_match(lookup->index, best.index) : tied && score < top;
        if (score > top) {
            top = score;
            best = *lookup;
        }
    }
    return tied ? (lw_lookup){0} : best;
}

// Chooses the lookup that a node came from, among its statement's lookups in one array. Only DXC
// gives each a column.
static lw_lookup choose_lookup(lw_lint *lint, uint32_t node, bool stores)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_op *op = lw_node_op(ssa, node);
    lw_location at = lw_location_of(lint, node);
    const lw_source *source = lw_source_of(lint, at);
    lw_lookups lookups =
        lw_find_lookups(lint->arena, source, at.line, at.column, op->name, op->subscript);
    if (lookups.count <= 1)
        return lookups.count ? lookups.items[0] : (lw_lookup){0};

    peers p = find_peers(ssa, node);
    uint32_t token = lw_token_near(source, at.line, at.column);
    bool assigns = false, precise = at.column && (p.columns_differ || p.count == 1);
    for (uint32_t i = 0; i < lookups.count; i++) {
        const lw_lookup *lookup = &lookups.items[i];
        if (precise && token >= lookup->whole.first && token < lookup->index.first &&
            (stores || !lookup->assigned))
            return *lookup;
        assigns |= lookup->assigned;
    }
    // Compilers disagree on whether the target of an assignment comes first.
    if (p.count == lookups.count && !assigns)
        return lookups.items[p.position];
    return best_resembling(lint, &lookups,
                           lw_sources(ssa, node)[op->opcode == LW_OP_IMAGE_READ ? 2 : 1], stores);
}

// The name of an index, or NULL. A value has the name of the variable that held it, which would
// mislead if the value is only one member of that variable.
static const char *name_of_index(lw_lint *lint, uint32_t node)
{
    const lw_module *module = lint->facts->ssa->module;
    const char *name = lw_name_value(lint, node);
    for (uint32_t i = 0; name && i < module->objects.count; i++)
        if (module->objects.items[i].name == name &&
            module->objects.items[i].size >
                lw_width_bytes(lw_node_at(lint->facts->ssa, node)->width))
            return NULL;
    return name;
}

// In `a[x][y] + a[x][z]` Slang computes `a[x]` once, so only an access's last subscript tells which
// of the lookups it is.
static lw_lookup choose_lookup_of_access(lw_lint *lint, uint32_t subscript, uint32_t access)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_op *op = lw_node_op(ssa, subscript);
    uint32_t opcode = lw_node_at(ssa, access)->opcode;
    bool stores = opcode == LW_OP_STORE || opcode == LW_OP_PLACE;
    lw_subscripts all = op->opcode == LW_OP_ELEMENT ? lw_element_subscripts(lint->facts, access)
                                                    : (lw_subscripts){0};
    uint32_t last = all.count ? all.items[all.count - 1].node : subscript;
    lw_span whole = last != subscript && lw_equal(lw_node_op(ssa, last)->name, op->name)
                        ? choose_lookup(lint, last, stores).whole
                        : (lw_span){0};
    lw_lookups lookups = {0};
    if (whole.source)
        lookups =
            lw_find_lookups(lint->arena, whole.source, lw_token_at(whole.source, whole.first)->line,
                            0, op->name, op->subscript);
    for (uint32_t i = 0; i < lookups.count; i++)
        if (lookups.items[i].whole.first == whole.first)
            return lookups.items[i];
    return choose_lookup(lint, subscript, stores);
}

// Slang computes an address once, however many statements spell it out. Returns the lookup in the
// access's own statement that repeats `first`, or else `first`.
static lw_lookup repeated_at_access(lw_lint *lint, uint32_t subscript, uint32_t access,
                                    lw_lookup first)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_op *op = lw_node_op(ssa, subscript);
    lw_location used = lw_node_location(ssa, access);
    if (used.line == lw_location_of(lint, subscript).line)
        return first;
    lw_lookups again = lw_find_lookups(lint->arena, lw_source_of(lint, used), used.line,
                                       used.column, op->name, op->subscript);
    bool is_one_statement = false;
    for (const lw_lookup *at = again.items; at < again.items + again.count; at++) {
        if (at->whole.source == first.whole.source && at->whole.first == first.whole.first)
            is_one_statement = true;
        else if (lw_spans_match(at->whole, first.whole) &&
                 lw_token_at(at->whole.source, at->whole.first)->line == used.line)
            return *at;
    }
    // A variable can hold a descriptor but not an element's address, so that is always spelt out,
    // though perhaps in other words.
    if (is_one_statement || op->opcode != LW_OP_ELEMENT ||
        lw_node_at(ssa, subscript)->context != lw_node_at(ssa, access)->context)
        return first;
    lw_lookup best = best_resembling(lint, &again, lw_sources(ssa, subscript)[1],
                                     lw_node_at(ssa, access)->opcode == LW_OP_STORE);
    return best.whole.source ? best : first;
}

// The lookup in the array of `op` that a value ends with, or that a macro makes of the whole value.
static lw_lookup lookup_giving(lw_lint *lint, lw_span value, const lw_op *op)
{
    lw_lookups lookups =
        lw_find_lookups(lint->arena, value.source, lw_token_at(value.source, value.last)->line, 0,
                        op->name, op->subscript);
    for (uint32_t i = 0; i < lookups.count; i++)
        if (lookups.items[i].whole.last == value.last)
            return lookups.items[i];
    const char *first = lw_token_text(lint->arena, value.source, value.first);
    bool is_call = lw_token_partner(value.source, value.first + 1) == value.last;
    lw_spans macros = {0};
    for (uint32_t i = 0; is_call && op->name && i < lint->file_count; i++)
        if (lint->files[i].source)
            lw_find_definitions(lint->arena, lint->files[i].source, first, &macros);
    for (const lw_span *macro = macros.items; macro < macros.items + macros.count; macro++)
        for (uint32_t i = macro->first; i <= macro->last; i++)
            if (lw_token_is(macro->source, i, op->name))
                return (lw_lookup){.whole = value};
    return (lw_lookup){0};
}

// What a statement may pass on: the values of its variables, and its own calls and subscripts.
static lw_spans values_in(lw_arena *arena, lw_span statement)
{
    lw_spans values = lw_find_assigned_values(arena, statement);
    for (uint32_t i = statement.first + 1; statement.source && i <= statement.last; i++) {
        uint32_t close = lw_token_is_one_of(statement.source, i, "( [")
                             ? lw_token_partner(statement.source, i)
                             : LW_NONE;
        if (close != LW_NONE)
            LW_PUSH(arena, values, (lw_span){statement.source, i - 1, close});
    }
    return values;
}

static lw_lookup only_lookup_among(lw_lint *lint, lw_spans values, const lw_op *op)
{
    lw_lookup found = {0};
    for (uint32_t i = 0; i < values.count; i++) {
        lw_lookup lookup = lookup_giving(lint, values.items[i], op);
        if (found.whole.source && lookup.whole.source && lookup.whole.first != found.whole.first)
            return (lw_lookup){0};
        found = lookup.whole.source ? lookup : found;
    }
    return found;
}

// Slang keeps no variable for a resource, or for a structure that is read from a buffer. It repeats
// the subscript, with no line, in each function that is given the variable. Returns the lookup that
// gave the variable its value, in the statement of one of the calls that lead to the subscript.
static lw_lookup held_in_variable(lw_lint *lint, uint32_t subscript, uint32_t *context)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_op *op = lw_node_op(ssa, subscript);
    for (uint32_t inner = lw_node_at(ssa, subscript)->context;
         ssa->contexts.items[inner].call != LW_NONE; inner = ssa->contexts.items[inner].parent) {
        lw_location at = ssa->module->insns.items[ssa->contexts.items[inner].call].location;
        lw_span statement = lw_find_statement(lw_source_of(lint, at), at.line, at.column);
        lw_lookup lookup = only_lookup_among(lint, values_in(lint->arena, statement), op);
        if (lookup.whole.source) {
            *context = ssa->contexts.items[inner].parent;
            return lookup;
        }
    }
    return (lw_lookup){0};
}

bool lw_is_bindless(const lw_ssa *ssa, uint32_t node)
{
    uint32_t object = lw_node_at(ssa, node)->object;
    return object != LW_NONE && ssa->module->objects.items[object].flags & LW_BINDLESS;
}

// A bindless texture has no subscript in the source. Its handle is the lookup's first argument.
static lw_source_site site_of_handle(lw_lint *lint, uint32_t access)
{
    lw_source_site site = lw_site_of_call(
        lint, access,
        "texture textureLod textureGrad textureProj textureOffset textureLodOffset "
        "textureGradOffset textureProjOffset textureProjLod textureProjGrad textureGather "
        "textureGatherOffset textureSize textureQueryLod textureQueryLevels texelFetch "
        "texelFetchOffset");
    const lw_source *source = site.span.source;
    if (!source)
        return site;
    uint32_t first = lw_token_partner(source, site.span.last) + 1, end = first;
    while (end < site.span.last && !lw_token_is(source, end, ","))
        end = lw_token_skip_group(source, end);
    if (first > site.span.first && end > first)
        site.part = lw_span_text(lint->arena, (lw_span){source, first, end - 1});
    return site;
}

lw_source_site lw_site_of_subscript(lw_lint *lint, uint32_t subscript, uint32_t access)
{
    const lw_ssa *ssa = lint->facts->ssa;
    if (lw_is_machine_code(ssa))
        return lw_site_of_machine_access(lint, access);
    if (lw_is_bindless(ssa, subscript))
        return site_of_handle(lint, access);
    const lw_op *op = lw_node_op(ssa, subscript);
    uint32_t context = lw_node_at(ssa, subscript)->context;
    lw_lookup lookup = choose_lookup_of_access(lint, subscript, access);
    if (lookup.whole.source)
        lookup = repeated_at_access(lint, subscript, access, lookup);
    else if (!ssa->module->insns.items[lw_node_at(ssa, subscript)->insn].location.line)
        lookup = held_in_variable(lint, subscript, &context);
    lw_source_site site = lw_site_at(lint, subscript, lookup.whole);
    site.place.function = function_of(ssa, context);
    site.part = lw_span_text(lint->arena, lookup.index);
    if (!lookup.whole.source && op->opcode != LW_OP_IMAGE_READ)
        site.part = name_of_index(lint, lw_sources(ssa, subscript)[1]);
    return site;
}

lw_source_site lw_site_of_access(lw_lint *lint, uint32_t access)
{
    if (lw_is_machine_code(lint->facts->ssa))
        return lw_site_of_machine_access(lint, access);
    lw_subscripts subscripts = lw_element_subscripts(lint->facts, access);
    uint32_t i = 0;
    while (i + 1 < subscripts.count && subscripts.items[i].verdict == LW_UNIFORM)
        i++;
    return subscripts.count ? lw_site_of_subscript(lint, subscripts.items[i].node, access)
                            : lw_site_at(lint, access, (lw_span){0});
}

// SPIR-V gives b0, t0 and u0 one number, so the register is taken from the source where it can be.
static const char *binding_of(lw_lint *lint, const lw_object *object)
{
    if (object->flags & LW_PUSH_CONSTANTS)
        return "push constants";
    if (object->name && lw_ends_with_any_case(object->name, "DescriptorHeap"))
        return NULL;
    // GLSL for OpenGL need not give bindings, and those that glslang makes up mean nothing.
    bool vulkan = lint->bindings_are_users, glsl = lint->facts->ssa->module->flags & LW_FROM_GLSL;
    if (lw_equal(object->type_name, "gl_DefaultUniformBlock"))
        return NULL;
    for (uint32_t i = 0; glsl && i < lint->file_count; i++)
        vulkan |= lint->files[i].source_for_analysis &&
                  lw_uses_of(lint->files[i].source_for_analysis, "binding").count;
    for (uint32_t i = 0; object->name && i < lint->file_count; i++) {
        const lw_source *source = lint->files[i].source;
        lw_span span = source ? lw_find_register(source, object->name) : (lw_span){0};
        if (span.source)
            return lw_span_text(lint->arena, span);
        vulkan = vulkan || (source && lw_has_vulkan_bindings(source));
    }
    if (object->binding == LW_NONE || !vulkan)
        return NULL;
    return lw_format(lint->arena, "set %u, binding %u", object->set == LW_NONE ? 0 : object->set,
                     object->binding);
}

const char *lw_name_resource(lw_lint *lint, uint32_t node, const char *array, lw_finding *finding)
{
    const lw_ssa *ssa = lint->facts->ssa;
    if (lw_is_machine_code(ssa)) {
        finding->resource = lw_site_of_machine_access(lint, node).resource;
        lw_space space = lw_node_space(ssa, node);
        if (finding->resource)
            return lw_format(lint->arena, "`%s`", finding->resource);
        return space == LW_SPACE_CONSTANT
                   ? "the table"
                   : lw_format(lint->arena, "%s memory", lw_space_names[space]);
    }
    uint32_t id = lw_node_at(ssa, node)->object;
    const lw_object *object = id == LW_NONE ? NULL : &ssa->module->objects.items[id];
    if (object && object->flags & LW_BINDLESS)
        return "a bindless texture";
    const char *name = NULL;
    if (object)
        name = object->name ? object->name : object->type_name;
    // Compilers gather loose globals in a block that the source never names.
    if (name && array && lw_is_one_of(name, "$Globals globalParams gl_DefaultUniformBlock"))
        name = array;
    finding->resource = name ? name : array;
    finding->binding = object ? binding_of(lint, object) : NULL;

    lw_text text = {.arena = lint->arena};
    if (array && name && !lw_equal(array, name) && object->space != LW_SPACE_PRIVATE &&
        !lw_equal(object->type_name, array) && object->size != 0 &&
        object->space != LW_SPACE_DESCRIPTOR)
        lw_text_printf(&text, "`%s` in ", array);
    else if (array && name && !object->name)
        finding->resource = array;
    lw_text_put(&text, finding->resource ? lw_format(lint->arena, "`%s`", finding->resource)
                                         : "an unnamed resource");
    if (finding->binding)
        lw_text_printf(&text, " (%s)", finding->binding);
    return lw_text_string(&text);
}
