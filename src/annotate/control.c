// Says what each condition became: a branch, predication, a select or a min/max. A branch, select
// or min/max counts for its own line, and predication for the line of its compare.

#include "annotate/control.h"

#include "analysis/branches.h"
#include "analysis/divisions.h"

// Why a line has a branch or predication. These are in rising order of priority: if several of a
// line's branches have the same kind, the highest reason explains the line. That matters because
// unrolling surrounds a loop's own test with others.
typedef enum reason {
    UNWRITTEN,     // the source shows no condition on this line
    SLOW_PATH,     // the compiler branches to a slow path for unusual operands
    WARP_DIVERGED, // the compiler tests whether the warp has diverged
    BOUNDS,        // a bounds test, which splits only the wave at the edge
    PLAIN,         // an ordinary condition
    EXITS,         // a predicated exit that only some lanes take
    SKIPS_BARRIER, // the condition keeps some threads from a barrier
    LOOP,          // the exit of a loop
    BOUNDED_LOOP,  // the exit of a loop on a bounds test
} reason;

// What is known of a line in addition to its lw_control_kind.
typedef struct line_state {
    reason why;
    lw_control_kind branchless; // the highest kind among its conditions that do not branch
    uint32_t uniform_site;      // in machine code, the call site in which its branch was uniform
    bool splits;                // lanes disagree on one of the conditions that do not branch
} line_state;

typedef struct control_annotator {
    lw_annotator *a;
    lw_work work;
    lw_control_kind *kinds;   // by instruction: the highest kind among its inlined copies
    LW_VEC(line_state) lines; // by line of the annotation
    lw_ids guarding;          // the lines whose branches keep threads from a barrier
} control_annotator;

static const lw_control_kind branch_kinds[] = {[LW_UNIFORM] = LW_CONTROL_UNIFORM,
                                               [LW_POSSIBLY_DIVERGENT] = LW_CONTROL_POSSIBLE,
                                               [LW_DIVERGENT] = LW_CONTROL_DIVERGENT};

static bool is_branchless(lw_control_kind kind)
{
    return kind == LW_CONTROL_MINMAX || kind == LW_CONTROL_SELECT || kind == LW_CONTROL_PREDICATED;
}

static line_state *state_of(control_annotator *j, const lw_annotated_line *line)
{
    size_t id = (size_t)(line - j->a->result.lines.items);
    while (j->lines.count <= id)
        LW_PUSH(j->a->lint->arena, j->lines, (line_state){.why = PLAIN});
    return &j->lines.items[id];
}

static void mark(control_annotator *j, lw_location at, lw_control_kind kind, reason why)
{
    lw_annotated_line *line = lw_line_at(j->a, at);
    line_state *state = state_of(j, line);
    if (kind > line->control || (kind == line->control && why > state->why))
        state->why = why;
    line->control = LW_MAX(line->control, kind);
    if (kind == LW_CONTROL_UNIFORM)
        state->uniform_site = at.inlined_at;
    else if (is_branchless(kind))
        state->branchless = LW_MAX(state->branchless, kind);
}

// An instruction that splits in one call is not uniform, even where it splits without a branch.
static void count(control_annotator *j, uint32_t insn, lw_control_kind kind)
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
static lw_ids compares_of(const control_annotator *j, uint32_t id)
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

static void mark_predicated(control_annotator *j, uint32_t id, reason why)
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

// Marks a branch of the machine code that was folded away when the SSA view was built.
static void mark_pruned(control_annotator *j, uint32_t node)
{
    const lw_module *module = j->a->module;
    uint32_t id = lw_node_at(j->a->ssa, node)->insn;
    reason why =
        has_op(module, &module->insns.items[id], LW_OP_DIVERGED, 0) ? WARP_DIVERGED : PLAIN;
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

static reason reason_for_branch(const control_annotator *j, uint32_t block, lw_verdict verdict)
{
    lw_facts *facts = j->a->lint->facts;
    bool bounded = verdict != LW_UNIFORM && lw_is_bounds_test(facts, block);
    if (lw_is_loop_exit(j->a->ssa, &j->work, block))
        return bounded ? BOUNDED_LOOP : LOOP;
    return bounded && lw_splits_only_at_edge(facts, block) ? BOUNDS : PLAIN;
}

static void mark_branch(control_annotator *j, uint32_t block)
{
    lw_lint *lint = j->a->lint;
    const lw_ssa *ssa = j->a->ssa;
    uint32_t node = lw_block_at(ssa, block)->terminator;
    lw_verdict verdict = lw_verdict_at(lint->facts, lw_block_condition(ssa, block), block, LW_WAVE);
    lw_control_kind kind = branch_kinds[verdict];
    lw_location at = lw_location_of(lint, node);
    bool leaves = lw_is_loop_exit(ssa, &j->work, block);
    reason why = reason_for_branch(j, block, verdict);
    if (!lw_is_machine_code(ssa)) {
        lw_source_site site = lw_site_of_branch(lint, block);
        lw_multiway fork = lw_multiway_at(lint->arena, lint->facts, &j->work, block);
        at.line = site.place.line;
        bool is_statement =
            !site.span.source || lw_token_is_one_of(site.span.source, site.span.first, "if switch");
        if (verdict != LW_UNIFORM && !leaves && lw_multiway_is_flattened(ssa, &fork))
            kind = is_statement ? LW_CONTROL_PREDICATED : LW_CONTROL_SELECT;
        state_of(j, lw_line_at(j->a, at))->splits |= is_branchless(kind);
    } else if (only_calls_helper(ssa, block) &&
               !has_token(lw_source_of(lint, at), at.line, "if while for ?")) {
        kind = LW_MIN(kind, LW_CONTROL_POSSIBLE);
        why = SLOW_PATH;
    } else if (lw_tests_width_of_division(ssa, block)) {
        // The compiler's branch must not speak for the condition that is written on its line.
        count(j, lw_node_at(ssa, node)->insn, LW_MIN(kind, LW_CONTROL_POSSIBLE));
        return;
    }
    if (lw_is_amd_code(ssa) && lw_block_at(ssa, block)->loop &&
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

static bool splits(const control_annotator *j, uint32_t block)
{
    uint32_t condition = lw_block_condition(j->a->ssa, block);
    return condition != LW_NONE &&
           lw_verdict_at(j->a->lint->facts, condition, block, LW_WAVE) == LW_DIVERGENT &&
           !lw_is_bounds_test(j->a->lint->facts, block);
}

// A condition that keeps threads from a barrier is a hazard even if it does not become a branch.
static void mark_barriers(control_annotator *j)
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
static void judge_amd_block(control_annotator *j, uint32_t b)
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

static void judge_blocks(control_annotator *j)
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

static void judge_instructions(control_annotator *j)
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

static void judge_shader_nodes(control_annotator *j)
{
    const lw_ssa *ssa = j->a->ssa;
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        bool extreme =
            lw_is_integer_min_max(n->opcode) || n->opcode == LW_OP_FMIN || n->opcode == LW_OP_FMAX;
        if (n->insn == LW_NONE || (!extreme && n->opcode != LW_OP_SELECT))
            continue;
        count(j, n->insn, extreme ? LW_CONTROL_MINMAX : LW_CONTROL_SELECT);
        mark(j, lw_location_of(j->a->lint, node), extreme ? LW_CONTROL_MINMAX : LW_CONTROL_SELECT,
             PLAIN);
    }
}

// A line that is inlined twice can be a uniform branch in one place and predicated in the other.
static void find_splitting_compares(control_annotator *j)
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

// The note for a condition that is a hazard, or whose effect is unknown. NULL for any other.
static const char *explain_hazard(const control_annotator *j, lw_control_kind kind, reason why)
{
    const char *wave = lw_lint_wave(j->a->lint);
    lw_arena *arena = j->a->lint->arena;
    if (kind == LW_CONTROL_WATERFALL)
        return "this runs once for each distinct value, because an operand in vector registers has "
               "to be scalar";
    if (why == SKIPS_BARRIER)
        return "this keeps some threads from a barrier";
    if (why == EXITS)
        return "some lanes exit here without a branch, and the warp runs on without them";
    if (why == UNWRITTEN && kind != LW_CONTROL_UNIFORM)
        return "the branch is from a built-in function, a macro or the compiler, and need not be "
               "a condition on this line";
    if (why == SLOW_PATH || why == WARP_DIVERGED || why == BOUNDED_LOOP || why == BOUNDS)
        return NULL;
    if (kind == LW_CONTROL_DIVERGENT && why == LOOP)
        return lw_format(
            arena, "lanes can leave at different times, and the %s runs until the last has left",
            wave);
    if (kind == LW_CONTROL_DIVERGENT)
        return lw_format(
            arena, "lanes of one %s can disagree here, and their paths then run in turn", wave);
    if (kind == LW_CONTROL_POSSIBLE)
        return lw_format(arena, "lanewise cannot tell whether the lanes of a %s agree here", wave);
    return NULL;
}

// Says why a condition is harmless, or returns NULL if it is not worth a note. `conditional` is
// whether the line looks as if it had a condition.
static const char *explain_harmless(const control_annotator *j, lw_control_kind kind, reason why,
                                    bool conditional)
{
    static const char *const instructions[LW_CONTROL_COUNT] = {
        [LW_CONTROL_MINMAX] = "a min/max instruction",
        [LW_CONTROL_SELECT] = "a select",
        [LW_CONTROL_PREDICATED] = "predicated instructions"};
    const char *wave = lw_lint_wave(j->a->lint);
    lw_arena *arena = j->a->lint->arena;
    if (why == SLOW_PATH)
        return "the compiler added this branch, to a slower path for unusual operands";
    if (why == WARP_DIVERGED)
        return "the compiler added this branch, in case the warp has diverged before it";
    if (why == BOUNDED_LOOP)
        return "this is a bounds test, so lanes stop together except at the edge";
    if (why == BOUNDS && (kind == LW_CONTROL_POSSIBLE || kind == LW_CONTROL_DIVERGENT))
        return lw_format(arena, "this is a bounds test, so only a %s on the edge can split", wave);
    if (conditional && kind == LW_CONTROL_UNIFORM && why != LOOP)
        return lw_format(arena, "the lanes of a %s all go the same way", wave);
    if (conditional && is_branchless(kind))
        return lw_format(arena, "no branch: this %s %s, so it does not diverge",
                         lw_is_machine_code(j->a->ssa) ? "became" : "should become",
                         instructions[kind]);
    return NULL;
}

static void add_note(control_annotator *j, lw_annotated_line *line, lw_location at, reason why)
{
    const char *note = explain_hazard(j, line->control, why);
    if (note) {
        lw_line_note(j->a, line, note);
        return;
    }
    const lw_source *source = lw_source_of(j->a->lint, at);
    note = explain_harmless(j, line->control, why, !source || looks_conditional(source, at.line));
    if (note)
        lw_line_note(j->a, line, note);
}

void lw_annotate_control(lw_annotator *a)
{
    control_annotator j = {.a = a,
                           .work = lw_find_work(a->lint->arena, a->lint->facts),
                           .kinds =
                               LW_NEW(a->lint->arena, lw_control_kind, a->module->insns.count)};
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
        if (at.line)
            add_note(&j, line, at, state->why);
    }
}
