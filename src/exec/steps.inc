// The steps that nearly all the time goes to, as loops over 32 lanes that the compiler vectorises.
// The file that includes this one defines LW_STEPS as the name of their table.

#include "exec/machine.h"

#include "base/real.h"

#include <tgmath.h>

#include "exec/vectors.inc"

ALWAYS_INLINE uint64_t true_lanes(lw_warp *w, uint32_t slot)
{
    uint64_t bits = lane_bits(lw_slot(w, slot));
    return w->alive >> LW_CHUNK_LANES
               ? bits | (uint64_t)lane_bits(lw_slot(w, slot + LW_CHUNK_BYTES)) << LW_CHUNK_LANES
               : bits;
}

static inline void set_lanes(lw_warp *w, uint64_t lanes)
{
    w->full = lanes == w->alive;
    if ((uint32_t)(lanes ^ w->lanes))
        expand_mask(lw_slot(w, LW_SLOT_LANES), (uint32_t)lanes);
    if ((lanes ^ w->lanes) >> LW_CHUNK_LANES)
        expand_mask(lw_slot(w, LW_SLOT_LANES + LW_CHUNK_BYTES),
                    (uint32_t)(lanes >> LW_CHUNK_LANES));
    w->lanes = lanes;
}

static void set_system_values(lw_warp *w, uint32_t first_thread)
{
    const lw_program *program = w->worker->program;
    const uint32_t *block = w->worker->block.id, vectors = program->slot_lanes / VECTOR_LANES;
    for (uint32_t i = 0; i < program->system_values.count; i++) {
        lw_system_value value = program->system_values.items[i];
        uint32_t group = block[value.axis] * value.factor;
        for (uint32_t k = 0; k < vectors; k++)
            ((vector *)lw_slot(w, value.slot))[k] =
                vector_at(value.by_thread + first_thread, k) + group;
    }
}

#include "exec/patterns.inc"

#include "exec/accesses.inc"
#include "exec/arithmetic.inc"
#include "exec/conversions.inc"
#include "exec/matrices.inc"
#include "exec/spread.inc"
#include "exec/strips.inc"

// A shader's offset: c + a * b for an index `a` below `index_limit`, or else LW_OUT_OF_BOUNDS.
static const lw_exec_step *run_element(const lw_exec_step *s, lw_warp *w)
{
    for (uint32_t at = 0; at < s->slot_bytes; at += LW_CHUNK_BYTES) {
        const uint32_t *index = lw_slot(w, s->a.low + at), *high = lw_slot(w, s->a.high + at),
                       *stride = lw_slot(w, s->b.low + at), *base = lw_slot(w, s->c.low + at),
                       limit = s->index_limit;
        uint32_t out[LW_CHUNK_LANES];
        EACH (lane) {
            uint32_t sum = base[lane] + index[lane] * stride[lane];
            bool within = (index[lane] < limit) & !high[lane] & (sum < LW_OUT_OF_BOUNDS);
            out[lane] = within ? sum : LW_OUT_OF_BOUNDS;
        }
        write_masked(w, s->to.low + at, out, LW_SLOT_LANES + at);
    }
    return s + 1;
}

static inline const lw_exec_step *run_segment(const lw_exec_step *s, lw_warp *w)
{
    if (__builtin_expect(w->quantum <= 0, false))
        return lw_end_turn(w, s);
    w->quantum -= s->instructions;
    w->tallies[s->segment].runs++;
    w->tallies[s->segment].lanes += (uint64_t)__builtin_popcountll(w->active);
    return s + 1;
}

// The active lanes for which the condition of a guard or a branch holds.
ALWAYS_INLINE uint64_t lanes_passing(const lw_exec_step *s, lw_warp *w)
{
    uint64_t lanes = true_lanes(w, s->a.low);
    return w->active & (s->negated ? ~lanes : lanes);
}

static const lw_exec_step *run_guard(const lw_exec_step *s, lw_warp *w)
{
    uint64_t lanes = lanes_passing(s, w);
    if (!lanes)
        return s->target;
    if (lanes != w->lanes)
        set_lanes(w, lanes);
    return s + 1;
}

static const lw_exec_step *run_unguard(const lw_exec_step *s, lw_warp *w)
{
    if (w->lanes != w->active)
        set_lanes(w, w->active);
    return s + 1;
}

// Every block starts with a segment, which is run here to save a dispatch.
ALWAYS_INLINE const lw_exec_step *enter(const lw_exec_step *to, lw_warp *w)
{
    return to && to->run == run_segment ? run_segment(to, w) : to;
}

// In structured code, a path may have to wait for those that are behind it.
static const lw_exec_step *run_jump(const lw_exec_step *s, lw_warp *w)
{
    return enter(s->is_structured && w->path_count ? lw_jump_in_order(w, s->target) : s->target, w);
}

// The lanes that do not take it go to the next step, which is a jump unless they fall through.
static const lw_exec_step *run_branch(const lw_exec_step *s, lw_warp *w)
{
    uint64_t taken = lanes_passing(s, w);
    if (taken == w->active)
        return run_jump(s, w);
    if (taken) {
        lw_diverge(s, w, taken);
        set_lanes(w, w->active);
    }
    return enter(s + 1, w);
}

// BSSY: each active lane notes the active lanes in the convergence barrier at `to`.
static const lw_exec_step *run_bssy(const lw_exec_step *s, lw_warp *w)
{
    uint32_t lanes[LW_CHUNK_LANES];
    EACH (lane)
        lanes[lane] = (uint32_t)w->lanes;
    write_masked(w, s->to.low, lanes, LW_SLOT_LANES);
    return s + 1;
}

// A shuffle of one word in machine code, where each lane names its source. A lane that has exited
// gives zero.
static const lw_exec_step *run_shuffle(const lw_exec_step *s, lw_warp *w)
{
    const uint32_t *values = lw_slot(w, s->decoded->sources[0].low);
    uint32_t readable[LW_CHUNK_LANES], out[LW_CHUNK_LANES];
    expand_mask(readable, (uint32_t)w->alive);
    EACH (lane)
        readable[lane] &= values[lane];
    permute_lanes(out, readable, lw_slot(w, s->decoded->sources[1].low));
    write_masked(w, s->decoded->results[0].low, out, LW_SLOT_LANES);
    return s + 1;
}

// In machine code: a vote, a ballot, or the first lane's word.
static const lw_exec_step *run_vote(const lw_exec_step *s, lw_warp *w)
{
    const lw_op *op = s->decoded->op;
    const uint32_t *values = lw_slot(w, s->decoded->sources[0].low);
    uint32_t result = lane_bits(values) & (uint32_t)w->lanes, out[LW_CHUNK_LANES];
    if (op->opcode == LW_OP_VOTE_ALL)
        result = result == w->lanes;
    else if (op->opcode == LW_OP_VOTE_ANY)
        result = result != 0;
    else if (op->method == LW_METHOD_FIRST)
        result = values[lw_first_lane(w->lanes)];
    EACH (lane)
        out[lane] = result;
    write_masked(w, s->decoded->results[0].low, out, s->mask);
    return s + 1;
}

const lw_steps LW_STEPS = {
#define LW_ALU(name, ...) .narrow[LW_OP_##name] = narrow_##name, .wide[LW_OP_##name] = wide_##name,
#define LW_FPU LW_ALU
#define LW_OP(...)
#include "ir/ops.def"
    .mixed = mixed_steps,
    .multiply_add = run_multiply_add,
    .add_three = run_add_three,
    .signed_wide_product = run_signed_wide_product,
    .unsigned_wide_product = run_unsigned_wide_product,
    .element = run_element,
    .segment = run_segment,
    .guard = run_guard,
    .unguard = run_unguard,
    .jump = run_jump,
    .branch = run_branch,
    .bssy = run_bssy,
    .load = run_load,
    .store = run_store,
    .private_access = run_private_access,
    .atomic = run_atomic,
    .count_access = run_count_access,
    .shuffle = run_shuffle,
    .vote = run_vote,
    .product = run_product,
    .fragments = run_fragments,
    .set_lanes = set_lanes,
    .set_system_values = set_system_values,
    .find_spread = find_spread,
    .multiply_tiles = multiply_tiles,
    .count_sectors = count_sectors,
    .count_wavefronts = count_wavefronts,
    .widen = widen_elements,
    .multiply_strip = multiply_strip,
    .add_to_fragments = add_to_fragments,
};
