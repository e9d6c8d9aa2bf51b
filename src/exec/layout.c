// Gives registers and objects their places in the frame, and puts a function's blocks in order.
// Both come before any step is emitted.

#include "exec/decoder.h"

enum {
    INPUT_WORDS = 4
};

static uint32_t add_region(lw_decoder *d, lw_region region)
{
    LW_PUSH(d->arena, d->program->regions, region);
    return d->program->regions.count - 1;
}

static uint32_t add_private(lw_decoder *d, const char *name, uint64_t size, uint64_t address)
{
    return add_region(d, (lw_region){.name = name,
                                     .space = LW_SPACE_PRIVATE,
                                     .allocation = LW_NONE,
                                     .start = lw_new_slots(d, (size + 3) / 4),
                                     .address = address,
                                     .size = size});
}

static uint32_t add_shared(lw_decoder *d, const char *name, uint32_t size, uint64_t address)
{
    enum {
        ROW = LW_BANKS * LW_BANK_BYTES,
        LARGEST = 1 << 26
    };
    uint32_t start = d->program->shared_bytes;
    d->too_large |= size > LARGEST || start > LARGEST;
    d->program->shared_bytes += (size + ROW - 1) / ROW * ROW;
    return add_region(d, (lw_region){.name = name,
                                     .space = LW_SPACE_SHARED,
                                     .allocation = LW_NONE,
                                     .start = start,
                                     .address = address,
                                     .size = size});
}

// A generic address reaches the shared memory of any block of the cluster, its own included.
static void add_cluster_regions(lw_decoder *d)
{
    lw_program *program = d->program;
    lw_region each = program->regions.items[program->shared_region];
    program->regions.items[program->shared_region].address = 0;
    program->first_rank_region = program->regions.count;
    for (uint32_t rank = 0; rank < program->cluster_size;
         rank++, each.address += 1 << LW_RANK_SHIFT) {
        each.name = lw_format(d->arena, "the shared memory of the cluster's block %u", rank);
        add_region(d, each);
    }
}

static uint64_t lane_mask(lw_origin origin, uint32_t lane, uint32_t wave)
{
    uint64_t below = lw_low_bits(lane), own = UINT64_C(1) << lane,
             above = lw_low_bits(wave) & ~below & ~own;
    return (origin == LW_ORIGIN_LANES_GT || origin == LW_ORIGIN_LANES_LT ? 0 : own) |
           (origin == LW_ORIGIN_LANES_GE || origin == LW_ORIGIN_LANES_GT ? above : 0) |
           (origin == LW_ORIGIN_LANES_LE || origin == LW_ORIGIN_LANES_LT ? below : 0);
}

void lw_local_id(const lw_dispatch *dispatch, uint32_t thread, uint32_t id[3])
{
    const uint32_t *shape = dispatch->block;
    uint32_t place = thread % (shape[0] * shape[1]);
    id[0] = place % shape[0];
    id[1] = place / shape[0];
    id[2] = thread / (shape[0] * shape[1]);
    // With derivatives in quads, each four lanes are a square of two by two threads.
    if (dispatch->entry->quads && shape[0] % 2 == 0 && shape[1] % 2 == 0) {
        id[0] = place / 4 % (shape[0] / 2) * 2 + place % 2;
        id[1] = place / 4 / (shape[0] / 2) * 2 + place / 2 % 2;
    }
}

// One word of a system value in the first group. False if a run has no such value.
static bool system_value(const lw_dispatch *dispatch, lw_origin origin, uint32_t word,
                         uint32_t thread, uint32_t *value)
{
    const uint32_t *shape = dispatch->block, wave = dispatch->wave,
                   threads = shape[0] * shape[1] * shape[2];
    uint32_t ids[INPUT_WORDS] = {0};
    lw_local_id(dispatch, thread, ids);
    // clang-format off
    switch (origin) {
    case LW_ORIGIN_LOCAL_ID:
    case LW_ORIGIN_GLOBAL_ID:   *value = ids[word];                   return true;
    case LW_ORIGIN_GROUP_ID:    *value = 0;                           return true;
    case LW_ORIGIN_GROUP_SIZE:  *value = shape[word % 3];             return true;
    case LW_ORIGIN_GRID_SIZE:   *value = dispatch->grid[word % 3];    return true;
    case LW_ORIGIN_LOCAL_INDEX: *value = (ids[2] * shape[1] + ids[1]) * shape[0] + ids[0]; return true;
    case LW_ORIGIN_LANE_ID:     *value = thread % wave;               return true;
    case LW_ORIGIN_WAVE_ID:     *value = thread / wave;               return true;
    case LW_ORIGIN_WAVE_SIZE:   *value = wave;                        return true;
    case LW_ORIGIN_WAVE_COUNT:  *value = (threads + wave - 1) / wave; return true;
    case LW_ORIGIN_STACK:       *value = dispatch->stack_bytes;       return true;
    default:
        *value = word < 2 ? (uint32_t)(lane_mask(origin, thread % wave, wave) >> word * 32) : 0;
        return lw_origin_is_lane_mask(origin);
    }
    // clang-format on
}

static const char *quoted(const lw_decoder *d, const lw_object *object)
{
    return object->name && *object->name ? lw_format(d->arena, "`%s`", object->name) : "a variable";
}

// System values are private memory that is filled as a warp starts.
static uint32_t add_system_value(lw_decoder *d, const lw_object *object)
{
    const lw_dispatch *dispatch = d->dispatch;
    bool has_axes = object->origin == LW_ORIGIN_LOCAL_ID || object->origin == LW_ORIGIN_GROUP_ID ||
                    object->origin == LW_ORIGIN_GROUP_SIZE || object->origin == LW_ORIGIN_GRID_SIZE;
    uint32_t value = 0, words = has_axes ? 3 : 1;
    if (object->size)
        words = LW_MIN(object->size / 4, INPUT_WORDS);
    if (!system_value(dispatch, object->origin, 0, 0, &value))
        return LW_NONE;
    uint32_t region = add_private(d, quoted(d, object), (uint64_t)words * 4, 0);
    for (uint32_t word = 0; word < words; word++) {
        uint32_t *by_thread = LW_NEW(d->arena, uint32_t, d->program->threads + LW_WIDEST_WAVE);
        for (uint32_t thread = 0; thread < d->program->threads; thread++)
            system_value(dispatch, object->origin, word, thread, &by_thread[thread]);
        uint32_t factor = object->origin == LW_ORIGIN_GLOBAL_ID
                              ? dispatch->block[word % 3]
                              : object->origin == LW_ORIGIN_GROUP_ID;
        LW_PUSH(d->arena, d->program->system_values,
                (lw_system_value){d->program->regions.items[region].start + word * d->slot_bytes,
                                  word % 3, factor, by_thread});
    }
    return region;
}

static uint32_t region_for(lw_decoder *d, uint32_t id)
{
    const lw_program *program = d->program;
    const lw_object *object = &d->module->objects.items[id];
    if (d->dispatch->bindings[id] != LW_NONE)
        return d->dispatch->bindings[id];
    switch (object->space) {
    case LW_SPACE_PRIVATE:
        return program->is_machine_code ? program->stack_region
                                        : add_private(d, quoted(d, object), object->size, 0);
    case LW_SPACE_SHARED:
        return program->is_machine_code ? program->shared_region
                                        : add_shared(d, quoted(d, object), object->size, 0);
    case LW_SPACE_GLOBAL:
    case LW_SPACE_GENERIC:
        return program->is_machine_code ? LW_BY_ADDRESS : LW_NONE;
    default:
        return LW_NONE;
    }
}

static uint32_t count_convergence_barriers(const lw_module *module)
{
    uint32_t count = 0;
    for (const lw_op *op = module->ops.items; op < module->ops.items + module->ops.count; op++)
        if (lw_op_family_of(op) == LW_FAMILY_CONVERGENCE)
            count = LW_MAX(count, op->convergence_barrier + 1);
    return count;
}

void lw_lay_out(lw_decoder *d)
{
    lw_program *program = d->program;
    const lw_module *module = d->module;
    for (uint32_t i = 0; i < d->dispatch->allocations.count; i++) {
        const lw_allocation *a = &d->dispatch->allocations.items[i];
        add_region(d, (lw_region){.name = a->name,
                                  .space = a->space,
                                  .allocation = i,
                                  .bytes = a->bytes,
                                  .address = a->address,
                                  .size = a->size,
                                  .pages = a->pages,
                                  .unpaged = a->unpaged});
    }
    program->convergence_slot = lw_new_slots(d, count_convergence_barriers(module));
    d->registers = LW_NEW(d->arena, lw_value, module->registers.count);
    for (uint32_t i = 0; i < module->registers.count; i++)
        d->registers[i] = lw_new_value(d, module->registers.items[i].width);
    if (program->is_machine_code) {
        program->stack_region = add_private(d, "the thread's stack", d->dispatch->stack_bytes,
                                            (uint64_t)LW_LOCAL_WINDOW << 32);
        program->shared_region =
            add_shared(d, "the block's shared memory", d->dispatch->shared_bytes,
                       (uint64_t)LW_SHARED_WINDOW << 32);
    }
    if (program->is_machine_code && program->cluster_size > 1)
        add_cluster_regions(d);
    program->object_regions = LW_NEW(d->arena, uint32_t, module->objects.count);
    for (uint32_t i = 0; i < module->objects.count; i++)
        program->object_regions[i] = region_for(d, i);
    program->cleared_end = program->frame_bytes;
    for (uint32_t i = 0; i < module->objects.count; i++)
        if (module->objects.items[i].space == LW_SPACE_INPUT)
            program->object_regions[i] = add_system_value(d, &module->objects.items[i]);
}

// A depth-first walk finishes first with what it visits first, so reversing it puts a construct's
// merge block, and then a loop's latch, after everything else in the construct.
lw_ids lw_order_blocks(lw_arena *arena, const lw_module *module, const lw_function *function)
{
    uint32_t count = function->blocks.count;
    lw_tree tree = lw_function_tree(arena, module, function);
    lw_ids *next = LW_NEW(arena, lw_ids, count), order = {0}, stack = {0};
    for (uint32_t b = 0; b < count && module->flags & LW_MACHINE_CODE; b++)
        if (tree.rank[b] != LW_NONE)
            LW_PUSH(arena, order, b);
    if (order.count)
        return order;
    // Each list is walked from its end.
    for (int pass = 0; pass < 3; pass++) {
        for (uint32_t b = 0; b < count; b++) {
            const lw_op *end = lw_block_terminator(module, &function->blocks.items[b]);
            const lw_operand *sources = lw_op_sources(module, end);
            for (uint32_t i = 0; pass < 2 && i < end->source_count; i++) {
                if (sources[i].kind == LW_BLOCK && !pass)
                    LW_PUSH(arena, next[b], sources[i].id);
                else if (sources[i].kind == LW_BLOCK && lw_dominates(&tree, sources[i].id, b))
                    LW_PUSH(arena, next[sources[i].id], b);
            }
            if (pass == 2 && function->blocks.items[b].merge != LW_NONE &&
                tree.rank[function->blocks.items[b].merge] != LW_NONE)
                LW_PUSH(arena, next[b], function->blocks.items[b].merge);
        }
    }
    bool *seen = LW_NEW(arena, bool, count);
    seen[0] = true;
    LW_PUSH(arena, stack, 0);
    while (stack.count) {
        lw_ids *rest = &next[LW_LAST(stack)];
        uint32_t block = rest->count ? LW_POP(*rest) : LW_NONE;
        if (block == LW_NONE) {
            block = LW_POP(stack);
            LW_PUSH(arena, order, block);
        } else if (!seen[block]) {
            seen[block] = true;
            LW_PUSH(arena, stack, block);
        }
    }
    for (uint32_t i = 0; i < order.count / 2; i++) {
        uint32_t other = order.items[i];
        order.items[i] = order.items[order.count - 1 - i];
        order.items[order.count - 1 - i] = other;
    }
    return order;
}
