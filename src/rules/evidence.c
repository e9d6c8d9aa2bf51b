// Puts the path from a per-lane source to a value into words, in the user's own names.

#include "rules/rule.h"

#include "analysis/trace.h"

#include <string.h>

// Only this many steps at each end of a long chain are shown.
enum {
    FIRST_STEPS = 4,
    LAST_STEPS = 4
};

static const char *const descriptions[LW_ORIGIN_COUNT] = {
#define LW_ORIGIN(name, text, quad, wave, group, draw, description) description,
#include "ir/origins.def"
};

static const char *const members[LW_SCOPE_COUNT] = {[LW_QUAD] = "within a quad",
                                                    [LW_WAVE] = "between lanes",
                                                    [LW_GROUP] = "within a group",
                                                    [LW_DRAW] = "between groups"};

const char *lw_origin_description(lw_origin origin)
{
    return descriptions[origin];
}

// HLSL compilers give system values their GLSL names, or none.
static const char *semantic_of(lw_origin origin)
{
    static const char *const semantics[LW_ORIGIN_COUNT] = {
        [LW_ORIGIN_GROUP_ID] = "SV_GroupID",
        [LW_ORIGIN_LOCAL_ID] = "SV_GroupThreadID",
        [LW_ORIGIN_LOCAL_INDEX] = "SV_GroupIndex",
        [LW_ORIGIN_GLOBAL_ID] = "SV_DispatchThreadID",
        [LW_ORIGIN_VERTEX_ID] = "SV_VertexID",
        [LW_ORIGIN_PIXEL_POSITION] = "SV_Position",
        [LW_ORIGIN_LANE_ID] = "WaveGetLaneIndex",
        [LW_ORIGIN_CONTROL_POINT] = "SV_OutputControlPointID",
    };
    return semantics[origin];
}

const char *lw_name_value(lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    while (!lw_node_at(ssa, node)->name && (lw_node_at(ssa, node)->opcode == LW_OP_MOV ||
                                            lw_node_at(ssa, node)->opcode == LW_OP_MARK))
        node = lw_sources(ssa, node)[0];
    const lw_node *n = lw_node_at(ssa, node);
    if (n->opcode == LW_OP_SPEC)
        return ssa->module->specialised.items[n->bits].name;
    uint32_t byte = 0, load = lw_node_load(ssa, node, &byte);
    uint64_t offset = 0;
    if (load == LW_NONE || lw_node_at(ssa, load)->object == LW_NONE ||
        !lw_node_constant(ssa, lw_sources(ssa, load)[1], &offset))
        return n->name;
    const lw_object *object = &ssa->module->objects.items[lw_node_at(ssa, load)->object];
    const lw_field *field = lw_object_field(object, offset + byte);
    if (object->flags & LW_ARGUMENTS && field && field->size > sizeof(uint64_t))
        return NULL;
    // A parameter with no name goes by its position, which `--arg` accepts too.
    if (object->flags & LW_ARGUMENTS && field && !field->name)
        return lw_format(lint->arena, "%td", field - object->fields.items);
    if (lw_is_machine_code(ssa) && object->space == LW_SPACE_INPUT)
        return NULL;
    if (n->name)
        return n->name;
    if (!field || !field->name)
        return object->space == LW_SPACE_INPUT ? object->name : NULL;
    bool prefixed = object->name && lw_starts_with(field->name, object->name) &&
                    field->name[strlen(object->name)] == '.';
    return prefixed ? field->name + strlen(object->name) + 1 : field->name;
}

static void add_step(lw_lint *lint, lw_finding *finding, const lw_source_site *site,
                     const char *message)
{
    if (finding->evidence.count && lw_equal(LW_LAST(finding->evidence).message, message))
        return;
    LW_PUSH(lint->arena, finding->evidence, (lw_evidence_step){site->place, message});
}

static lw_source_site site_of_name(lw_lint *lint, uint32_t node, const char *name)
{
    lw_location at = lw_location_of(lint, node);
    return lw_site_at(lint, node, lw_find_name(lw_source_of(lint, at), at.line, at.column, name));
}

static const char *explain_machine_input(lw_lint *lint, lw_finding *finding, uint32_t node,
                                         const char *name, lw_scope scope)
{
    uint32_t axis = 0;
    lw_origin origin = lw_node_origin(lint->facts->ssa, node, &axis);
    lw_source_site site = site_of_name(lint, node, name);
    const char *verb = lw_differs(
        lw_verdict_at(lint->facts, node, lw_node_at(lint->facts->ssa, node)->block, scope));
    add_step(lint, finding, &site,
             origin == LW_ORIGIN_LOCAL_ID && axis < 3
                 ? lw_format(lint->arena, "`%s.%c` %s between %s", name, "xyz"[axis], verb,
                             scope == LW_GROUP ? "threads" : "lanes")
                 : lw_format(lint->arena, "this reads %s, which %s between %s",
                             descriptions[origin], verb, scope == LW_GROUP ? "threads" : "lanes"));
    return name;
}

// Returns the name under which the source knows the input.
static const char *explain_input(lw_lint *lint, lw_finding *finding, uint32_t node,
                                 uint32_t seen_at, lw_scope scope)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t byte = 0, axis = 0;
    lw_origin origin = lw_node_origin(ssa, node, &axis);
    const char *name =
        ssa->module->objects.items[lw_node_at(ssa, lw_node_load(ssa, node, &byte))->object].name;
    if (lw_is_machine_code(ssa))
        return explain_machine_input(lint, finding, node, name, scope);
    if (!(ssa->module->flags & LW_FROM_GLSL) && semantic_of(origin))
        name = semantic_of(origin);

    lw_span declared = {0};
    const char *word = name && strchr(name, '.') ? strrchr(name, '.') + 1 : name;
    for (uint32_t i = 0; word && !declared.source && i < lint->file_count; i++)
        if (lint->files[i].source)
            declared = lw_find_input(lint->files[i].source, ssa->entry->name, word);
    if (declared.source)
        name = lw_token_text(lint->arena, declared.source, declared.first);
    lw_source_site site =
        declared.source ? lw_site_at(lint, node, declared) : site_of_name(lint, seen_at, name);
    const char *subject = name ? lw_format(lint->arena, "`%s`", name) : "this";
    add_step(
        lint, finding, &site,
        lw_format(lint->arena, "%s is %s, which %s %s", subject, descriptions[origin],
                  lw_differs(lw_verdict_at(lint->facts, node, lw_node_at(ssa, node)->block, scope)),
                  members[scope]));
    return name;
}

// The sentence that says how a node creates or passes on divergence, or NULL if it needs none.
static const char *action_of(lw_lint *lint, uint32_t node, bool first)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    const char *name = lw_node_op(ssa, node)->name;
    switch (n->opcode) {
    case LW_OP_LOAD:
    case LW_OP_IMAGE_READ:
    case LW_OP_PICK:
        if (first)
            return n->opcode == LW_OP_LOAD ? "lanewise cannot tell what this reads" : NULL;
        return name ? lw_format(lint->arena, "so lanes read different parts of `%s`", name)
                    : "so lanes read different addresses";
    case LW_OP_ATOMIC:
        return "an atomic gives each lane a result of its own";
    case LW_OP_SCAN:
        return "a prefix operation gives each lane a result of its own";
    case LW_OP_ELECT:
        return lw_format(lint->arena, "this is true in one lane of each %s", lw_lint_wave(lint));
    case LW_OP_MATRIX:
        return "each lane holds its own part of a matrix";
    case LW_OP_SHUFFLE:
        return "so lanes read from different lanes";
    case LW_OP_TRACE:
    case LW_OP_RAY_RESULT:
        return "each lane has a ray of its own";
    case LW_OP_WAVE_PICK:
    case LW_OP_WAVE_TOTAL:
    case LW_OP_VOTE_ALL:
    case LW_OP_VOTE_ANY:
    case LW_OP_VOTE_EQUAL:
        return lw_format(lint->arena, "each %s gets a result of its own", lw_lint_wave(lint));
    case LW_OP_UNKNOWN:
        return lw_format(lint->arena, "lanewise does not know what %s gives",
                         ssa->module->insns.items[n->insn].display_text);
    case LW_OP_UNDEF:
        return "the value is undefined on some path";
    default:
        return NULL;
    }
}

static void explain_choice(lw_lint *lint, lw_finding *finding, uint32_t branch, uint32_t chosen)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, chosen);
    uint32_t block = lw_node_at(ssa, branch)->block;
    const char *subject = n->name ? lw_format(lint->arena, "`%s`", n->name) : "the value";
    bool leaves = !lw_loop_contains(lw_loop_of(ssa, block), n->block) || n->opcode == LW_OP_LEAVE;
    lw_source_site site = lw_site_of_branch(lint, block);
    add_step(lint, finding, &site,
             lw_format(lint->arena,
                       leaves
                           ? "lanes leave the loop here at different times, so %s differs after it"
                           : "lanes take different paths here, and the path decides %s",
                       subject));
}

// The first node of the path, from `start`, that the source has a line for.
static uint32_t first_placed(const lw_ssa *ssa, const lw_ids *path, uint32_t start)
{
    for (uint32_t i = start; i < path->count; i++)
        if (lw_node_location(ssa, path->items[i]).line)
            return path->items[i];
    return path->items[start];
}

static void shorten(lw_lint *lint, lw_finding *finding)
{
    uint32_t count = finding->evidence.count;
    if (count <= FIRST_STEPS + LAST_STEPS)
        return;
    lw_evidence_step *steps = finding->evidence.items;
    memmove(steps + FIRST_STEPS, steps + count - LAST_STEPS, LAST_STEPS * sizeof *steps);
    finding->evidence.count = FIRST_STEPS + LAST_STEPS;
    steps[FIRST_STEPS].message =
        lw_format(lint->arena, "some steps later, %s", steps[FIRST_STEPS].message);
}

void lw_lint_trace(lw_lint *lint, lw_finding *finding, uint32_t node, lw_scope scope)
{
    if (finding->severity < lint->level)
        return;
    const lw_ssa *ssa = lint->facts->ssa;
    lw_ids path = lw_trace(lint->arena, lint->facts, node, scope);
    const char *name = NULL;
    for (uint32_t i = 0; i < path.count; i++) {
        const lw_node *n = lw_node_at(ssa, node = path.items[i]);
        uint32_t axis = 0;
        const char *action = action_of(lint, node, i == 0);
        if (i == 0 && lw_node_origin(ssa, node, &axis) != LW_ORIGIN_NONE) {
            name = explain_input(lint, finding, node, first_placed(ssa, &path, i), scope);
        } else if (lw_is_terminator(n->opcode) && i + 1 < path.count) {
            explain_choice(lint, finding, node, path.items[++i]);
            name = lw_node_at(ssa, path.items[i])->name;
            continue;
        } else if (action) {
            lw_source_site site =
                site_of_name(lint, first_placed(ssa, &path, i), lw_node_op(ssa, node)->name);
            add_step(lint, finding, &site, action);
        }
        if (!n->name || n->insn == LW_NONE || lw_equal(n->name, name))
            continue;
        name = n->name;
        bool passed = n->flags & LW_NODE_ARGUMENT;
        lw_source_site site = site_of_name(lint, node, passed ? NULL : name);
        // DXC copies the inputs to the entry point's parameters in a function of its own.
        if (!passed || n->context || ssa->contexts.count < 2 ||
            !lw_equal(ssa->module->functions.items[ssa->contexts.items[1].function].name,
                      ssa->entry->name))
            add_step(lint, finding, &site,
                     lw_format(lint->arena, passed ? "it is passed as `%s`" : "it flows into `%s`",
                               name));
    }
    shorten(lint, finding);
}

void lw_lint_trace_branch(lw_lint *lint, lw_finding *finding, uint32_t block, lw_scope scope,
                          const char *message)
{
    if (finding->severity < lint->level)
        return;
    lw_lint_trace(lint, finding, lw_block_condition(lint->facts->ssa, block), scope);
    lw_source_site site = lw_site_of_branch(lint, block);
    add_step(lint, finding, &site, message);
}
