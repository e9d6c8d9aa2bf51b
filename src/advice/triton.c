// A Triton kernel's author chooses its tiles, num_warps, num_stages and hints. The compiler chooses
// the rest: which lane holds which element, the layout of shared memory, branches and unrolling. So
// a kind of advice that has no row here is left out.

#include "advice/triton.h"

typedef const char *wording(lw_arena *arena, const lw_kernel *k);

static const char *for_spills(lw_arena *arena, const lw_kernel *k)
{
    return lw_format(arena,
                     "the tiles do not fit in %u registers a thread, and spill: use smaller tiles, "
                     "or spread them over more threads with num_warps=%u",
                     k->registers, 2 * k->triton_warps);
}

static const char *for_occupancy(lw_arena *arena, const lw_kernel *k)
{
    bool cuts_shared = k->above.exists && k->above.shared < k->shared + k->dynamic_shared;
    if (cuts_shared && k->triton_stages > 1)
        return lw_format(arena,
                         "shared memory lets an SM hold only %u program%s: try num_stages=%u, or "
                         "smaller tiles, to get from %u to %u bytes",
                         k->blocks, lw_plural(k->blocks), k->triton_stages - 1,
                         k->shared + k->dynamic_shared, k->above.shared);
    if (cuts_shared || !k->above.exists)
        return lw_format(arena, "an SM holds only %u program%s: use smaller tiles", k->blocks,
                         lw_plural(k->blocks));
    return lw_format(arena,
                     "registers let an SM hold only %u program%s: use smaller tiles, or try "
                     "maxnreg=%u, to get below the %u that a thread has now",
                     k->blocks, lw_plural(k->blocks), k->above.registers, k->registers);
}

static const char *for_small_blocks(lw_arena *arena, const lw_kernel *k)
{
    return lw_format(arena,
                     "each program is too small to fill an SM: use larger tiles, with more than "
                     "num_warps=%u",
                     k->triton_warps);
}

static const char *for_loads_in_flight(lw_arena *arena, const lw_kernel *k)
{
    return lw_format(arena,
                     "too few loads are in flight: use larger tiles, or pipeline the loop with "
                     "`tl.range(..., num_stages=%u)`; the kernel's own num_stages applies only to "
                     "loads that feed `tl.dot`",
                     LW_MAX(k->triton_stages, 2) + 1);
}

static const struct {
    const char *kind, *message;
    wording *word; // in place of a fixed message
} rows[] = {
    {"coalesce",
     "this access is scattered: index the tile so that one of its axes has a stride of 1 in "
     "memory, or say which has with `tl.max_contiguous`",
     NULL},
    {"vectorise",
     "this access moves less than 16 bytes a thread: make sizes and strides multiples of 16, or "
     "hint their alignment with `tl.multiple_of`, and give each thread 16 bytes of the tile, with "
     "larger tiles or a smaller num_warps",
     NULL},
    {"aggregate-atomics",
     "atomics queue here: reduce the tile first, as with `tl.sum`, or let each program store a "
     "partial result for a second kernel to combine",
     NULL},
    {"reuse",
     "programs load the same values many times: use larger tiles of the output, and `tl.dot` for "
     "a matrix product",
     NULL},
    {"keep-on-chip",
     "this pass loads again what the program has loaded before: use a tile that holds the whole "
     "row, and load it once",
     NULL},
    {"more-blocks",
     "the grid has too few programs to fill the card: use smaller tiles, or split the loop over "
     "another axis of the grid",
     NULL},
    {"single-precision",
     "this computes in float64: convert with `.to(tl.float32)` if that precision is enough", NULL},
    {"divide-by-constant", "the divisor is known only at run time: make it a `tl.constexpr`", NULL},
    {"local-memory", NULL, for_spills},
    {"occupancy", NULL, for_occupancy},
    {"block-shape", NULL, for_small_blocks},
    {"batch-loads", NULL, for_loads_in_flight},
};

// Any stride but 1 at least doubles the sectors. Less than that comes from the ends of rows.
static bool is_only_misaligned(const lw_counts *counts)
{
    const uint64_t *n = counts->of;
    return n[LW_COUNT_GLOBAL_LOAD_SECTORS] + n[LW_COUNT_GLOBAL_STORE_SECTORS] <
           2 * (n[LW_COUNT_GLOBAL_LOAD_IDEAL] + n[LW_COUNT_GLOBAL_STORE_IDEAL]);
}

static const char *reword(lw_arena *arena, const lw_advice_inputs *inputs, const lw_advice *advice)
{
    if (lw_equal(advice->kind, "coalesce") && is_only_misaligned(&inputs->counts[advice->insn]))
        return "rows of this tile start partway through a sector: pad the tensor's rows to a "
               "multiple of 16 elements and 32 bytes";
    for (size_t i = 0; i < LW_COUNT(rows); i++)
        if (lw_equal(rows[i].kind, advice->kind))
            return rows[i].word ? rows[i].word(arena, inputs->kernel) : rows[i].message;
    return NULL;
}

void lw_advise_for_triton(lw_arena *arena, const lw_advice_inputs *inputs, lw_advice_list *list,
                          double *together)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        lw_advice advice = list->items[i];
        advice.message = reword(arena, inputs, &advice);
        if (advice.message)
            list->items[kept++] = advice;
        else if (advice.is_counted)
            *together = 0;
    }
    list->count = kept;
}
