// What becomes of each condition. A branch, select or min/max counts for its own line, and
// predication for the line of its compare.

#include "annotate/control.h"

#include "analysis/branches.h"

// Why a branch is there. Of a line's branches with one verdict, the latest here speaks for the
// line: unrolling surrounds a loop's own test with others.
typedef enum reason {
    UNWRITTEN,
    SLOW_PATH,
    WHOLE_WARP,
    BOUNDS,
    PLAIN,
    EXITS, // these two are for predication
    SKIPS_BARRIER,
    LOOP,
    BOUNDED_LOOP,
} reason;

// What is known of a line beside its control.
typedef struct line_state {
    reason why;
    lw_control_kind branchless; // the most that its conditions which do not branch became
    uint32_t uniform_site;      // the call site in which a machine's branch was uniform
    bool splits;                // lanes disagree on one of the conditions which do not branch
} line_state;

typedef struct judge {
    lw_annotator *a;
    lw_work work;
    lw_control_kind *kinds; // by instruction, the worst over its calls
    LW_VEC(line_state) lines;
    lw_ids guarding; // the lines whose branches keep threads from a barrier
} judge;

static line_state *state_of(judge *j, const lw_annotated_line *line)
{
    size_t id = (size_t)(line - j->a->result.lines.items);
    while (j->lines.count <= id)
        LW_PUSH(j->a->lint->arena, j->lines, (line_state){.why = PLAIN});
    return &j->lines.items[id];
}

static void mark(judge *j, lw_location at, lw_control_kind kind, reason why)
{
    lw_annotated_line *line = lw_line_at(j->a, at);
    line_state *state = state_of(j, line);
    if (kind > line->control || (kind == line->control && why > state->why))
        state->why = why;
    line->control = LW_MAX(line->control, kind);
    if (kind == LW_CONTROL_UNIFORM)
        state->uniform_site = at.inlined_at;
    else if (kind < LW_CONTROL_UNIFORM)
        state->branchless = LW_MAX(state->branchless, kind);
}

// An instruction that splits in one call is not uniform, even where it splits without a branch.
static void count(judge *j, uint32_t insn, lw_control_kind kind)
{
    lw_control_kind low = LW_MIN(j->kinds[insn], kind), high = LW_MAX(j->kinds[insn], kind);
    j->kinds[insn] =
        high == LW_CONTROL_UNIFORM && low && !lw_is_machine_code(j->a->ssa) ? low : high;
}

static const lw_op *ops_of(const lw_module *module, const lw_insn *insn)
{
    return module->ops.items + insn->first_op;
}

// The instructions that last wrote the first predicate that `id` reads.
static lw_ids compares_of(const judge *j, uint32_t id)
{
    const lw_module *module = j->a->module;
    const lw_insn *insn = &module->insns.items[id];
    lw_operand predicate = insn->guard;
    for (uint32_t k = 0; predicate.kind != LW_REGISTER && k < insn->op_count; k++)
        if (ops_of(module, insn)[k].source_count)
            predicate = lw_op_sources(module, &ops_of(module, insn)[k])[0];
    return predicate.kind == LW_REGISTER && j->a->reaching[id]
               ? lw_last_writers(j->a->reaching[id], id, predicate.id)
               : (lw_ids){0};
}

static void mark_predicated(judge *j, uint32_t id, reason why)
{
    const lw_module *module = j->a->module;
    lw_ids compares = compares_of(j, id);
    count(j, id, LW_CONTROL_PREDICATED);
    // In a listing, each instruction is a line, and the guard is the thing to point at.
    if (!compares.count || j->a->lint->source_is_code)
        compares = (lw_ids){&id, 1, 1};
    for (uint32_t i = 0; i < compares.count; i++)
        mark(j, lw_user_code_location(module, module->insns.items[compares.items[i]].location),
             LW_CONTROL_PREDICATED, why);
}

static bool has_op(const lw_module *module, const lw_insn *insn, lw_opcode opcode, uint32_t flags)
{
    for (uint32_t k = 0; k < insn->op_count; k++)
        if (ops_of(module, insn)[k].opcode == opcode || ops_of(module, insn)[k].flags & flags)
            return true;
    return false;
}

// A branch that the analysis did without.
static void mark_pruned(judge *j, uint32_t node)
{
    const lw_module *module = j->a->module;
    uint32_t id = lw_node_at(j->a->ssa, node)->insn;
    reason why = has_op(module, &module->insns.items[id], LW_OP_DIVERGED, 0) ? WHOLE_WARP : PLAIN;
    lw_ids compares = compares_of(j, id);
    for (uint32_t i = 0; i < compares.count; i++)
        if (has_op(module, &module->insns.items[compares.items[i]], LW_OPCODE_COUNT,
                   LW_SLOW_PATH_TEST))
            why = SLOW_PATH;
    lw_control_kind kind = why == SLOW_PATH ? LW_CONTROL_POSSIBLE : LW_CONTROL_UNIFORM;
    count(j, id, kind);
    mark(j, lw_node_location(j->a->ssa, node), kind, why);
}

static bool only_calls_helper(const lw_ssa *ssa, uint32_t block)
{
    const lw_ids *successors = &lw_block_at(ssa, block)->successors;
    for (uint32_t i = 0; i < successors->count; i++) {
        const lw_ssa_block *arm = lw_block_at(ssa, successors->items[i]);
        for (uint32_t node = arm->first;
             arm->predecessors.count == 1 && node < LW_MIN(arm->end, arm->first + 8); node++)
            if (lw_node_at(ssa, node)->opcode == LW_OP_PURE &&
                lw_node_op(ssa, node)->opcode == LW_OP_CALL)
                return true;
    }
    return false;
}

static bool has_token(const lw_source *source, uint32_t line, const char *words)
{
    for (uint32_t i = source ? lw_token_near(source, line, 0) : 0;
         source && lw_token_at(source, i)->line == line; i++)
        if (lw_token_is_one_of(source, i, words))
            return true;
    return false;
}

static bool looks_conditional(const lw_source *source, uint32_t line)
{
    for (uint32_t i = source ? lw_token_near(source, line, 0) : 0;
         source && lw_token_at(source, i)->line == line; i++)
        if (lw_starts_with(source->text + lw_token_at(source, i)->offset, "&&") ||
            lw_starts_with(source->text + lw_token_at(source, i)->offset, "||"))
            return true;
    return has_token(source, line,
                     "if else while for switch case ? min max fmin fmax fminf fmaxf clamp");
}

static void mark_branch(judge *j, uint32_t block)
{
    lw_lint *lint = j->a->lint;
    const lw_ssa *ssa = j->a->ssa;
    uint32_t node = lw_block_at(ssa, block)->terminator;
    lw_verdict verdict = lw_verdict_at(lint->facts, lw_block_condition(ssa, block), block, LW_WAVE);
    lw_control_kind kind = LW_CONTROL_UNIFORM + verdict;
    lw_location at = lw_location_of(lint, node);
    bool leaves = lw_is_loop_exit(ssa, &j->work, block);
    bool bounded = verdict != LW_UNIFORM && lw_is_bounds_test(lint->facts, block);
    reason why = leaves ? (bounded ? BOUNDED_LOOP : LOOP)
                 : bounded && lw_splits_only_at_edge(lint->facts, block) ? BOUNDS
                                                                         : PLAIN;
    if (!lw_is_machine_code(ssa)) {
        lw_source_site site = lw_site_of_branch(lint, block);
        lw_multiway fork = lw_multiway_at(lint->arena, lint->facts, &j->work, block);
        at.line = site.place.line;
        if (verdict != LW_UNIFORM && !leaves && lw_multiway_is_flattened(ssa, &fork))
            kind = lw_token_is_one_of(site.span.source ? site.span.source : &(lw_source){0},
                                      site.span.first, "if switch") ||
                           !site.span.source
                       ? LW_CONTROL_PREDICATED
                       : LW_CONTROL_SELECT;
        state_of(j, lw_line_at(j->a, at))->splits |= kind < LW_CONTROL_UNIFORM;
    } else if (only_calls_helper(ssa, block) &&
               !has_token(lw_source_of(lint, at), at.line, "if while for ?")) {
        kind = LW_MIN(kind, LW_CONTROL_POSSIBLE);
        why = SLOW_PATH;
    }
    if (lw_is_amd_code(ssa) && verdict != LW_UNIFORM && lw_block_at(ssa, block)->loop &&
        lw_is_waterfall_test(lint->facts, block))
        kind = LW_CONTROL_WATERFALL;
    if (lw_is_amd_code(ssa) && kind != LW_CONTROL_WATERFALL) {
        uint32_t placed = lw_node_of_amd_branch(lint, block);
        at = lw_location_of(lint, placed);
        const lw_source *source = lw_source_of(lint, at);
        if (lw_borrows_location(lint, placed) ||
            (source && why == PLAIN && !looks_conditional(source, at.line)))
            why = UNWRITTEN;
        if (lw_borrows_location(lint, placed) && kind == LW_CONTROL_UNIFORM) {
            count(j, lw_node_at(ssa, node)->insn, kind);
            return;
        }
    }
    if (lw_is_amd_code(ssa) && kind >= lw_line_at(j->a, at)->control)
        lw_line_at(j->a, at)->mechanism =
            ssa->module->insns.items[lw_node_at(ssa, node)->insn].pipe == LW_PIPE_CONTROL ? "scalar"
                                                                                          : "exec";
    count(j, lw_node_at(ssa, node)->insn, kind);
    mark(j, at, kind, why);
}

static bool splits(const judge *j, uint32_t block)
{
    uint32_t condition = lw_block_condition(j->a->ssa, block);
    return condition != LW_NONE &&
           lw_verdict_at(j->a->lint->facts, condition, block, LW_WAVE) == LW_DIVERGENT &&
           !lw_is_bounds_test(j->a->lint->facts, block);
}

// These are hazards whatever the condition becomes.
static void mark_barriers(judge *j)
{
    const lw_ssa *ssa = j->a->ssa;
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        lw_control_dependence control =
            j->a->lint->facts->control[LW_GROUP][lw_node_at(ssa, node)->block];
        if (lw_node_at(ssa, node)->opcode != LW_OP_BARRIER || control.verdict != LW_DIVERGENT)
            continue;
        uint32_t branch = lw_block_at(ssa, control.branch)->terminator;
        lw_line_note(j->a, lw_line_at(j->a, lw_location_of(j->a->lint, node)),
                     "some threads may not get to this barrier; `lanewise check` says more");
        if (lw_node_at(ssa, branch)->op == LW_NONE)
            mark_predicated(j, lw_node_at(ssa, branch)->insn, SKIPS_BARRIER);
        else
            LW_PUSH(j->a->lint->arena, j->guarding,
                    (uint32_t)(lw_line_at(j->a, lw_location_of(j->a->lint, branch)) -
                               j->a->result.lines.items));
    }
}

// A change of EXEC that the wave never branches over is predication.
static void judge_amd_block(judge *j, uint32_t b)
{
    const lw_ssa *ssa = j->a->ssa;
    const lw_ssa_block *block = lw_block_at(ssa, b);
    uint32_t insn = lw_node_at(ssa, block->terminator)->insn;
    if (j->a->positions[insn] == LW_NONE || block->successors.count < 2)
        return;
    if (!(block->flags & LW_FLATTEN) || lw_is_loop_exit(ssa, &j->work, b)) {
        mark_branch(j, b);
        return;
    }
    count(j, insn, LW_CONTROL_PREDICATED);
    lw_lint *lint = j->a->lint;
    uint32_t placed = lw_node_of_amd_branch(lint, b);
    if (!lw_borrows_location(lint, placed))
        mark(j, lw_location_of(lint, placed), LW_CONTROL_PREDICATED, PLAIN);
}

static void judge_blocks(judge *j)
{
    const lw_ssa *ssa = j->a->ssa;
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        const lw_ssa_block *block = lw_block_at(ssa, b);
        uint32_t opcode = lw_node_op(ssa, block->terminator)->opcode;
        if (opcode != LW_OP_BRANCH && opcode != LW_OP_SWITCH)
            continue;
        bool machine = lw_is_machine_code(ssa);
        if (lw_is_amd_code(ssa))
            judge_amd_block(j, b);
        else if (machine && j->a->positions[lw_node_at(ssa, block->terminator)->insn] != LW_NONE &&
                 !j->a->result.instructions
                      .items[j->a->positions[lw_node_at(ssa, block->terminator)->insn]]
                      .branches &&
                 block->flags & LW_FLATTEN && !lw_is_loop_exit(ssa, &j->work, b))
            mark_predicated(j, lw_node_at(ssa, block->terminator)->insn,
                            splits(j, b) ? EXITS : PLAIN);
        else if (block->successors.count > 1)
            mark_branch(j, b);
        else if (machine)
            mark_pruned(j, block->terminator);
    }
}

static void judge_instructions(judge *j)
{
    const lw_module *module = j->a->module;
    for (uint32_t id = 0; id < module->insns.count; id++) {
        const lw_insn *insn = &module->insns.items[id];
        uint32_t position = j->a->positions[id];
        // A subroutine with no lines is the compiler's, and says nothing of the user's conditions.
        if (position == LW_NONE ||
            (!insn->location.line && j->a->result.instructions.items[position].function))
            continue;
        if (insn->guard.kind == LW_REGISTER)
            mark_predicated(j, id, PLAIN);
        if (insn->role != LW_ROLE_SELECT && insn->role != LW_ROLE_MINMAX)
            continue;
        lw_control_kind kind = insn->role == LW_ROLE_SELECT ? LW_CONTROL_SELECT : LW_CONTROL_MINMAX;
        count(j, id, kind);
        mark(j, lw_user_code_location(module, insn->location), kind, PLAIN);
    }
}

static void judge_shader_nodes(judge *j)
{
    const lw_ssa *ssa = j->a->ssa;
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        bool extreme = (n->opcode >= LW_OP_UMIN && n->opcode <= LW_OP_SMAX) ||
                       n->opcode == LW_OP_FMIN || n->opcode == LW_OP_FMAX;
        if (n->insn == LW_NONE || (!extreme && n->opcode != LW_OP_SELECT))
            continue;
        count(j, n->insn, extreme ? LW_CONTROL_MINMAX : LW_CONTROL_SELECT);
        mark(j, lw_location_of(j->a->lint, node), extreme ? LW_CONTROL_MINMAX : LW_CONTROL_SELECT,
             PLAIN);
    }
}

// A line that is inlined twice can be a uniform branch in one place and predicated in the other.
static void find_splitting_compares(judge *j)
{
    const lw_ssa *ssa = j->a->ssa;
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        lw_location at = n->width == 1 ? lw_node_location(ssa, node) : (lw_location){0};
        if (!at.inlined_at || j->a->positions[n->insn] == LW_NONE ||
            lw_verdict_at(j->a->lint->facts, node, n->block, LW_WAVE) == LW_UNIFORM)
            continue;
        line_state *state = state_of(j, lw_line_at(j->a, at));
        state->splits |= state->branchless && at.inlined_at != state->uniform_site;
    }
}

static const char *explain(const judge *j, lw_control_kind kind, reason why, bool conditional)
{
    const char *wave = lw_lint_wave(j->a->lint);
    bool machine = lw_is_machine_code(j->a->ssa);
    lw_arena *arena = j->a->lint->arena;
    if (kind == LW_CONTROL_WATERFALL)
        return "what differs between lanes has to be a scalar here, so this runs once for each "
               "distinct value";
    if (why == SKIPS_BARRIER)
        return "this keeps some threads from a barrier";
    if (why == EXITS)
        return "no branch, but some lanes exit here, and the warp runs on without them";
    if (why == UNWRITTEN && kind != LW_CONTROL_UNIFORM)
        return "the branch is from a built-in function, a macro or the compiler, and need not be "
               "a condition on this line";
    if (why == SLOW_PATH)
        return "the branch is the compiler's, to a slower path for unusual operands; nothing needs "
               "changing";
    if (why == WHOLE_WARP)
        return "the branch is the compiler's, in case the warp is not whole here; nothing needs "
               "changing";
    if (why == BOUNDED_LOOP)
        return "a bounds test: lanes stop together, but for those at the edge; nothing needs "
               "changing";
    if (kind >= LW_CONTROL_POSSIBLE && why == BOUNDS)
        return lw_format(
            arena, "a bounds test: only a %s on the edge can split; nothing needs changing", wave);
    if (kind == LW_CONTROL_DIVERGENT)
        return why == LOOP
                   ? lw_format(
                         arena,
                         "lanes can leave at different times, and the %s runs until the last has",
                         wave)
                   : lw_format(
                         arena,
                         "lanes of one %s can disagree here, and their paths then run in turn",
                         wave);
    if (kind == LW_CONTROL_POSSIBLE)
        return lw_format(arena, "lanewise cannot tell whether the lanes of a %s agree here", wave);
    if (kind == LW_CONTROL_UNIFORM)
        return why == LOOP || !conditional
                   ? NULL
                   : lw_format(arena,
                               "the lanes of a %s all go the same way; nothing needs changing",
                               wave);
    static const char *const becomes[] = {NULL, "a min/max instruction", "a select",
                                          "predicated instructions"};
    return conditional && kind ? lw_format(arena, "no branch: this %s %s; nothing needs changing",
                                           machine ? "became" : "should become", becomes[kind])
                               : NULL;
}

void lw_annotate_control(lw_annotator *a)
{
    judge j = {a,
               lw_find_work(a->lint->arena, a->lint->facts),
               LW_NEW(a->lint->arena, lw_control_kind, a->module->insns.count),
               {0},
               {0}};
    judge_blocks(&j);
    mark_barriers(&j);
    for (uint32_t i = 0; i < j.guarding.count; i++)
        if (j.guarding.items[i] < j.lines.count)
            j.lines.items[j.guarding.items[i]].why = SKIPS_BARRIER;
    if (lw_is_machine_code(a->ssa)) {
        judge_instructions(&j);
        find_splitting_compares(&j);
    } else {
        judge_shader_nodes(&j);
    }
    for (uint32_t id = 0; id < a->module->insns.count; id++)
        a->result.controls[j.kinds[id]] += a->positions[id] != LW_NONE;
    for (uint32_t id = 0; id < j.lines.count; id++) {
        lw_location at = a->places.items[id];
        lw_annotated_line *line = &a->result.lines.items[id];
        line_state *state = &j.lines.items[id];
        if (line->control == LW_CONTROL_UNIFORM && state->splits) {
            line->control = state->branchless;
            line->mechanism = NULL;
            state->why = state->why == SKIPS_BARRIER ? SKIPS_BARRIER : PLAIN;
        }
        const lw_source *source = lw_source_of(a->lint, at);
        const char *note = at.line ? explain(&j, line->control, state->why,
                                             !source || looks_conditional(source, at.line))
                                   : NULL;
        // The line's memory may still be a hazard.
        if (note && line->notes.count)
            note = lw_replace(a->lint->arena, note, "nothing needs changing",
                              "the condition is harmless");
        if (note)
            lw_line_note(a, line, note);
    }
}
