// The steps that nearly all the time goes to, as loops over 32 lanes that the compiler vectorises.
// The file that includes this one defines LW_STEPS as the name of their table.

#include "exec/machine.h"

#include "base/real.h"

#include <tgmath.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define EACH(lane) for (int lane = 0; lane < LW_CHUNK_LANES; lane++)
#define EACH_VECTOR(i) _Pragma("GCC unroll 4") for (size_t i = 0; i < LW_CHUNK_LANES / 8; i++)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define NEVER_INLINE static __attribute__((noinline))

// Eight lanes. Values that are moved as these stay in registers, where a loop over lanes becomes a
// copy through the stack.
typedef uint32_t u32x8 __attribute__((vector_size(32), aligned(1), may_alias));

// A bit for each lane whose boolean is true.
ALWAYS_INLINE uint32_t lane_bits(const uint32_t *truths)
{
    uint32_t bits = 0;
#ifdef __AVX2__
    for (int i = 0; i < LW_CHUNK_LANES; i += 8)
        bits |= (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(
                    _mm256_slli_epi32(_mm256_load_si256((const __m256i *)(truths + i)), 31)))
                << i;
#else
    EACH(lane) bits |= (truths[lane] & 1) << lane;
#endif
    return bits;
}

ALWAYS_INLINE bool any_set(const uint32_t *words)
{
    u32x8 all = {0};
    EACH_VECTOR(i) all |= ((const u32x8 *)words)[i];
#ifdef __AVX2__
    return !_mm256_testz_si256((__m256i)all, (__m256i)all);
#else
    return all[0] | all[1] | all[2] | all[3] | all[4] | all[5] | all[6] | all[7];
#endif
}

ALWAYS_INLINE uint64_t true_lanes(lw_warp *w, uint32_t slot)
{
    uint64_t bits = lane_bits(lw_slot(w, slot));
    return w->alive >> LW_CHUNK_LANES
               ? bits | (uint64_t)lane_bits(lw_slot(w, slot + LW_CHUNK_BYTES)) << LW_CHUNK_LANES
               : bits;
}

// Turns a bit for each lane into a word of all ones or all zeros for each lane.
ALWAYS_INLINE void expand_mask(uint32_t *restrict mask, uint32_t bits)
{
#define FOUR(n) 1U << (n), 2U << (n), 4U << (n), 8U << (n)
    static const uint32_t each[] = {FOUR(0),  FOUR(4),  FOUR(8),  FOUR(12),
                                    FOUR(16), FOUR(20), FOUR(24), FOUR(28)};
    EACH(lane) mask[lane] = (bits & each[lane]) == each[lane] ? UINT32_MAX : 0;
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

// Writes a result to the lanes of a mask. Guards and divergence take effect only here.
ALWAYS_INLINE void write_masked(lw_warp *w, uint32_t slot, const void *values, uint32_t mask_slot)
{
    u32x8 *to = (u32x8 *)lw_slot(w, slot);
    const u32x8 *from = values, *mask = (const u32x8 *)lw_slot(w, mask_slot);
    if (__builtin_expect(w->full, true))
        EACH_VECTOR(i) to[i] = from[i];
    else
        EACH_VECTOR(i) to[i] = (from[i] & mask[i]) | (to[i] & ~mask[i]);
}

#include "exec/accesses.inc"
#include "exec/arithmetic.inc"

// A shader's offset: c + a * b for an index `a` below `index_limit`, or else LW_OUT_OF_BOUNDS.
static const lw_exec_step *run_element(const lw_exec_step *s, lw_warp *w)
{
    for (uint32_t at = 0; at < s->slot_bytes; at += LW_CHUNK_BYTES) {
        const uint32_t *index = lw_slot(w, s->a.low + at), *high = lw_slot(w, s->a.high + at),
                       *stride = lw_slot(w, s->b.low + at), *base = lw_slot(w, s->c.low + at),
                       limit = s->index_limit;
        uint32_t out[LW_CHUNK_LANES];
        EACH(lane)
        {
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
    EACH(lane) lanes[lane] = (uint32_t)w->lanes;
    write_masked(w, s->to.low, lanes, LW_SLOT_LANES);
    return s + 1;
}

const lw_steps LW_STEPS = {
#define LW_ALU(name, ...) .narrow[LW_OP_##name] = narrow_##name, .wide[LW_OP_##name] = wide_##name,
#define LW_FPU LW_ALU
#define LW_OP(...)
#include "ir/ops.def"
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
    .set_lanes = set_lanes,
    .count_sectors = count_sectors,
};
