// Walks the blocks in order, with the first iterations of each loop unrolled. A branch whose
// condition is known in each lane splits the lanes. At any other, they are lost until the branch's
// post-dominator, unless the condition can be assumed.

#include "analysis/certain_steps.h"

enum {
    MOST_STEPS = 512,
    MOST_VISITS = 4096,   // of blocks
    OUTER_ITERATIONS = 2, // of a loop that holds another, or whose trips are not known
    DEEPEST_CONDITION = 6,
    SHARED_WINDOW = 1 << 24, // from sm_90, a block's shared memory starts at a multiple of this
};

/// The lanes that are certain to get to a block.
typedef struct arrival {
    const lw_mask *lanes; // NULL if there are none
    uint32_t assumption;
} arrival;

typedef struct walker {
    lw_arena scratch;
    const lw_ssa *ssa;
    const lw_lanes *lanes;
    lw_certain_steps *found;
    lw_iteration_point point;
    lw_map assumption_ids;
    arrival *arrivals; // by block; a loop's header has those of its next iteration
    uint32_t *steps_before, *orders_before; // by block: the nodes of each kind in earlier blocks
    uint32_t visits;
    bool has_fence; // with which an atomic could hand data over
} walker;

static bool is_ancestor(const lw_certain_steps *steps, uint32_t ancestor, uint32_t assumption)
{
    while (assumption > ancestor)
        assumption = steps->assumptions.items[assumption].parent;
    return assumption == ancestor;
}

bool lw_assumptions_agree(const lw_certain_steps *steps, uint32_t a, uint32_t b)
{
    return is_ancestor(steps, LW_MIN(a, b), LW_MAX(a, b));
}

static bool exact_form(const lw_iteration_point *point, uint32_t node, uint32_t window,
                       lw_form *form)
{
    *form = point->scenario->lanes.forms[node];
    if (form->modulus && point->loop_count && !lw_form_at_point(point, node, form))
        return false;
    bool only_base_is_unknown =
        window && form->modulus % window == 0 &&
        lw_verdict_of(point->scenario->residuals[node], LW_GROUP) == LW_UNIFORM;
    return (!form->modulus || only_base_is_unknown) && !form->uses_spec_default;
}

bool lw_exact_form_at(const lw_certain_step *step, uint32_t node, lw_form *form)
{
    return exact_form(&step->point, node, 0, form);
}

bool lw_exact_offset_at(const lw_certain_step *step, lw_form *form)
{
    const lw_ssa *ssa = step->point.facts->ssa;
    return exact_form(&step->point, lw_sources(ssa, step->node)[1],
                      lw_is_machine_code(ssa) ? SHARED_WINDOW : 0, form);
}

static bool may_order(const walker *w, uint32_t node)
{
    const lw_ssa *ssa = w->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    const lw_op *op = lw_node_op(ssa, node);
    uint32_t properties = n->insn == LW_NONE ? 0 : ssa->module->insns.items[n->insn].properties;
    switch (n->opcode) {
    case LW_OP_BARRIER:
    case LW_OP_UNKNOWN:
    case LW_OP_CALL:
        return true;
    case LW_OP_ATOMIC:
        return op->result_count && (w->has_fence || lw_block_at(ssa, n->block)->loop);
    case LW_OP_LOAD:
        if (lw_space_is_per_lane(lw_node_space(ssa, node)) ||
            lw_node_space(ssa, node) == LW_SPACE_CONSTANT)
            return false;
        return op->flags & LW_VOLATILE || op->order.ordering ||
               op->order.memory_scope > LW_SYNC_WORKGROUP ||
               properties & (LW_INSN_WAS_VOLATILE | LW_INSN_WAS_ATOMIC | LW_INSN_OF_MBARRIER);
    case LW_OP_EFFECT:
        // With no PTX, a flag in volatile shared memory may be what a fence is for.
        if (op->method == LW_METHOD_NOTHING)
            return op->order.ordering && ssa->module->flags & LW_LACKS_PTX;
        return lw_is_machine_code(ssa) && !lw_node_is_spill(ssa, node);
    default:
        return false;
    }
}

static bool kind_of(const walker *w, uint32_t node, lw_step_kind *kind)
{
    const lw_ssa *ssa = w->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    if (lw_opcodes[n->opcode].alu || n->insn == LW_NONE)
        return false;
    const lw_machine_insn *machine = ssa->module->insns.items[n->insn].machine;
    if (may_order(w, node))
        *kind = LW_STEP_MAY_ORDER;
    else if (lw_is_memory_access(n->opcode)
                 ? lw_node_space(ssa, node) == LW_SPACE_SHARED
                 : !machine && (n->opcode == LW_OP_PICK || n->opcode == LW_OP_PLACE))
        *kind = LW_STEP_ACCESS;
    else if (machine && machine->member_mask && ~machine->member_mask &&
             lw_is_cross_lane(n->opcode))
        *kind = LW_STEP_COLLECTIVE;
    else if (n->opcode == LW_OP_EFFECT && lw_node_op(ssa, node)->order.ordering)
        *kind = LW_STEP_FENCE;
    else
        return false;
    return true;
}

static void add_step(walker *w, lw_step_kind kind, uint32_t node, arrival here)
{
    lw_certain_steps *found = w->found;
    // One write to a private array makes a PLACE for each of its elements.
    if (found->steps.count && LW_LAST(found->steps).kind == kind &&
        (kind == LW_STEP_MAY_ORDER ||
         (lw_node_at(w->ssa, node)->opcode == LW_OP_PLACE && LW_LAST(found->steps).node < node &&
          lw_node_at(w->ssa, LW_LAST(found->steps).node)->op == lw_node_at(w->ssa, node)->op)))
        return;
    if (kind == LW_STEP_MAY_ORDER || here.lanes)
        LW_PUSH(w->ssa->arena, found->steps,
                (lw_certain_step){kind, node, here.assumption, here.lanes, w->point});
}

// Every arrival is true by itself, so of two that cannot be combined, the one that assumes less
// wins.
static void arrive(walker *w, uint32_t block, arrival more)
{
    arrival *at = &w->arrivals[block];
    if (!more.lanes || at->lanes == more.lanes) {
        at->assumption = more.lanes ? LW_MIN(at->assumption, more.assumption) : at->assumption;
    } else if (at->lanes && at->assumption == more.assumption) {
        lw_mask *both = lw_copy(w->ssa->arena, at->lanes, 1, sizeof *both);
        for (size_t i = 0; i < LW_COUNT(both->words); i++)
            both->words[i] |= more.lanes->words[i];
        at->lanes = both;
    } else if (!at->lanes || more.assumption < at->assumption) {
        *at = more;
    }
}

static bool is_shared_by_group(const walker *w, uint32_t node)
{
    return lw_verdict_of(lw_verdicts_at(w->point.scenario, node, w->point.block), LW_GROUP) ==
           LW_UNIFORM;
}

// Whether it says that an index which differs between groups is below a run-time bound.
static bool is_within_bound(const walker *w, uint32_t node, bool truth)
{
    if (!lw_is_integer_ordering(lw_node_at(w->ssa, node)->opcode))
        return false;
    uint32_t index = lw_sources(w->ssa, node)[!truth], bound = lw_sources(w->ssa, node)[truth];
    const lw_form *form = &w->lanes->forms[index];
    return form->modulus && form->table != LW_ZERO_TABLE && w->lanes->forms[bound].modulus &&
           lw_verdict_of(w->point.scenario->residuals[index], LW_GROUP) == LW_UNIFORM &&
           is_shared_by_group(w, bound);
}

/// This is an ordered scale.
typedef enum assumed {
    ASSUMES_NOTHING,
    ASSUMES_BOUNDS,
    ASSUMES_CONDITION,
} assumed;

// Keeps the lanes in which a boolean is certain to be `truth`, if need be by assuming it.
static void keep_certain(walker *w, lw_mask *mask, uint32_t node, bool truth, int depth,
                         assumed *assumes)
{
    node = lw_node_root(w->ssa, node);
    uint32_t opcode = lw_node_at(w->ssa, node)->opcode;
    const uint32_t *sources = lw_sources(w->ssa, node);
    lw_form form;
    if (exact_form(&w->point, node, 0, &form)) {
        for (uint32_t lane = 0; lane < w->lanes->count; lane++)
            if ((lw_form_at(w->lanes, &form, lane) & 1) != truth)
                lw_mask_remove(mask, lane);
    } else if (depth && opcode == LW_OP_NOT) {
        keep_certain(w, mask, sources[0], !truth, depth - 1, assumes);
    } else if (depth && opcode == (truth ? LW_OP_AND : LW_OP_OR)) {
        keep_certain(w, mask, sources[0], truth, depth - 1, assumes);
        keep_certain(w, mask, sources[1], truth, depth - 1, assumes);
    } else if (is_within_bound(w, node, truth)) {
        *assumes = LW_MAX(*assumes, ASSUMES_BOUNDS);
    } else if (!w->lanes->forms[node].uses_spec_default && is_shared_by_group(w, node)) {
        *assumes = ASSUMES_CONDITION;
    } else {
        *mask = (lw_mask){0};
    }
}

static arrival take_branch(walker *w, arrival here, uint32_t condition, bool truth)
{
    lw_mask mask = *here.lanes;
    assumed assumes = ASSUMES_NOTHING;
    bool any = false, all = true;
    keep_certain(w, &mask, condition, truth, DEEPEST_CONDITION, &assumes);
    for (size_t i = 0; i < LW_COUNT(mask.words); i++) {
        any |= mask.words[i] != 0;
        all &= mask.words[i] == here.lanes->words[i];
    }
    if (!any)
        return (arrival){0};
    lw_certain_steps *found = w->found;
    uint32_t key[] = {here.assumption, lw_node_at(w->ssa, condition)->number, truth},
             id = assumes
                      ? lw_map_intern(&w->assumption_ids, key, sizeof key, found->assumptions.count)
                      : here.assumption;
    lw_assumption made = {here.assumption,
                          assumes == ASSUMES_BOUNDS &&
                              found->assumptions.items[here.assumption].is_of_bounds};
    if (id == found->assumptions.count)
        LW_PUSH(w->ssa->arena, found->assumptions, made);
    return (arrival){all ? here.lanes : lw_copy(w->ssa->arena, &mask, 1, sizeof mask), id};
}

// Lanes that leave a loop are not followed: all that entered it are taken to come out.
static void send(walker *w, uint32_t from, uint32_t to, arrival lanes)
{
    if (to < w->ssa->blocks.count && lw_loop_contains(lw_loop_of(w->ssa, from), to))
        arrive(w, to, lanes);
}

static void visit_block(walker *w, uint32_t id)
{
    const lw_ssa *ssa = w->ssa;
    const lw_ssa_block *block = lw_block_at(ssa, id);
    arrival here = w->arrivals[id];
    w->arrivals[id] = (arrival){0};
    w->point.block = id;
    if (lw_active_lanes(w->lanes, id)->empty)
        return;
    lw_step_kind kind;
    for (uint32_t node = block->first;
         node < block->end && (w->steps_before[id + 1] > w->steps_before[id] ||
                               w->orders_before[id + 1] > w->orders_before[id]);
         node++)
        if (w->found->steps.count < MOST_STEPS && kind_of(w, node, &kind))
            add_step(w, kind, node, here);
    uint32_t condition = lw_block_condition(ssa, id);
    if (!here.lanes)
        return;
    send(w, id, w->point.facts->post.parent[id], here);
    for (uint32_t i = 0; condition != LW_NONE && lw_node_at(ssa, condition)->width == 1 &&
                         !block->cases.count && i < block->successors.count;
         i++)
        send(w, id, block->successors.items[i], take_branch(w, here, condition, i == 0));
}

static void visit_range(walker *w, uint32_t loop);

static uint32_t iterations_of(const walker *w, uint32_t id)
{
    const lw_loop *loop = &w->ssa->loops.items[id];
    uint32_t trips = w->point.facts->counted[id].trips;
    if (loop->irreducible || w->steps_before[loop->end] == w->steps_before[loop->header])
        return 0;
    for (uint32_t block = loop->header; block < loop->end; block++)
        if (lw_block_at(w->ssa, block)->loop != id)
            return LW_MIN(trips ? trips : OUTER_ITERATIONS, OUTER_ITERATIONS);
    return trips ? LW_MIN(trips, LW_ITERATIONS_KEPT) : OUTER_ITERATIONS;
}

static void visit_loop(walker *w, uint32_t id)
{
    const lw_loop *loop = &w->ssa->loops.items[id];
    lw_iteration_point outer = w->point;
    arrival entering = w->arrivals[loop->header];
    bool is_counted = outer.facts->counted[id].trips && outer.loop_count < LW_MOST_FIXED_LOOPS;
    for (uint32_t i = 0; is_counted && i < outer.loop_count; i++) {
        w->point.loops[i + 1] = outer.loops[i];
        w->point.iterations[i + 1] = outer.iterations[i];
    }
    w->point.loop_count += is_counted;
    for (uint32_t i = 0, end = iterations_of(w, id); i < end && w->arrivals[loop->header].lanes;
         i++) {
        if (is_counted) {
            w->point.loops[0] = id;
            w->point.iterations[0] = i;
        }
        visit_range(w, id);
    }
    w->point = outer;
    w->arrivals[loop->header] = (arrival){0};
    if (w->orders_before[loop->end] > w->orders_before[loop->header])
        add_step(w, LW_STEP_MAY_ORDER, LW_NONE, (arrival){0});
    uint32_t after = loop->header;
    while (lw_loop_contains(loop, after))
        after = outer.facts->post.parent[after];
    if (after < w->ssa->blocks.count && lw_loop_contains(&w->ssa->loops.items[loop->parent], after))
        arrive(w, after, entering);
}

static void visit_range(walker *w, uint32_t loop)
{
    const lw_ssa *ssa = w->ssa;
    for (uint32_t block = ssa->loops.items[loop].header; block < ssa->loops.items[loop].end;) {
        uint32_t inner = lw_block_at(ssa, block)->loop;
        if (w->visits++ >= MOST_VISITS || w->found->steps.count >= MOST_STEPS)
            return;
        while (inner != loop && ssa->loops.items[inner].parent != loop)
            inner = ssa->loops.items[inner].parent;
        if (inner == loop) {
            visit_block(w, block++);
        } else {
            visit_loop(w, inner);
            block = ssa->loops.items[inner].end;
        }
    }
}

static void count_steps(walker *w)
{
    const lw_ssa *ssa = w->ssa;
    for (const lw_op *op = ssa->module->ops.items;
         op < ssa->module->ops.items + ssa->module->ops.count; op++)
        w->has_fence |= !op->order.execution_scope && op->order.ordering != LW_ORDERING_NONE &&
                        op->order.ordering != LW_ORDERING_RELAXED;
    w->steps_before = LW_NEW(&w->scratch, uint32_t, ssa->blocks.count + 1);
    w->orders_before = LW_NEW(&w->scratch, uint32_t, ssa->blocks.count + 1);
    for (uint32_t block = 0; block < ssa->blocks.count; block++) {
        w->steps_before[block + 1] = w->steps_before[block];
        w->orders_before[block + 1] = w->orders_before[block];
        lw_step_kind kind;
        for (uint32_t node = lw_block_at(ssa, block)->first; node < lw_block_at(ssa, block)->end;
             node++)
            if (kind_of(w, node, &kind))
                (kind == LW_STEP_MAY_ORDER ? w->orders_before : w->steps_before)[block + 1]++;
    }
}

const lw_certain_steps *lw_find_certain_steps(lw_facts *facts, uint32_t scenario)
{
    const lw_ssa *ssa = facts->ssa;
    lw_scenario *own = &facts->scenarios[scenario];
    if (own->certain_steps)
        return own->certain_steps;
    walker w = {.ssa = ssa,
                .lanes = &own->lanes,
                .found = LW_NEW(ssa->arena, lw_certain_steps, 1),
                .point = {.facts = facts, .scenario = own, .group = LW_NONE}};
    w.assumption_ids.arena = &w.scratch;
    w.arrivals = LW_NEW(&w.scratch, arrival, ssa->blocks.count);
    w.arrivals[0].lanes =
        lw_copy(ssa->arena, &lw_active_lanes(w.lanes, 0)->lanes, 1, sizeof(lw_mask));
    LW_PUSH(ssa->arena, w.found->assumptions, (lw_assumption){.is_of_bounds = true});
    count_steps(&w);
    if (w.steps_before[ssa->blocks.count])
        visit_range(&w, 0);
    lw_arena_free(&w.scratch);
    return own->certain_steps = w.found;
}
