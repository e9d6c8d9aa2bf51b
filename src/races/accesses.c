// Hands each access to the checks that it needs.

#include "races/checker.h"

static inline lw_site *site_of(lw_checker *c, const lw_coming_access *access)
{
    size_t op = (size_t)(access->op - c->module->ops.items);
    lw_site **site = &c->sites_by_op[2 * op + (access->opcode != LW_OP_LOAD)];
    if (!*site)
        *site = lw_new_site(c, access->op, access->insn, access->opcode, access->region->space);
    c->pass.is_full |= !*site;
    return c->pass.is_full ? NULL : *site;
}

// False for memory whose accesses are not compared with each other.
static inline bool find_memory(lw_checker *c, const lw_region *region, lw_memory *memory)
{
    *memory = (lw_memory){0};
    if (region->space == LW_SPACE_SHARED) {
        memory->owner = lw_resident_block(c, region->block);
        memory->shadow = memory->owner ? &memory->owner->shadow : NULL;
        memory->base = region->start;
    } else if (region->address >> 32 == LW_HEAP_WINDOW) {
        c->result.skipped_heap = true;
    } else if (region->allocation != LW_NONE && region->space != LW_SPACE_CONSTANT &&
               !c->pass.buffers[region->allocation].is_ignored) {
        memory->shadow = &c->pass.buffers[region->allocation].shadow;
    }
    return memory->shadow;
}

static void check_memory_limit(lw_checker *c)
{
    lw_pass *p = &c->pass;
    p->is_full |= p->arena.total + p->shadows.total + p->clocks.arena.total > c->limits.memory;
}

void lw_watch_access(void *state, const lw_coming_access *access)
{
    lw_checker *c = state;
    lw_site *site = site_of(c, access);
    lw_memory memory;
    if (!site)
        return;
    bool is_compared = find_memory(c, access->region, &memory);
    if (memory.owner || access->private_words)
        lw_track_definitions(c, site, access, memory.owner);
    else
        lw_track_fresh_buffer(c, site, access);
    if (c->trial) {
        lw_trace_access(c, access);
        return;
    }
    // A shader's initialisers have no text. Every thread runs them here, and none does on a GPU.
    if (access->private_words || !c->module->insns.items[access->insn].display_text ||
        (memory.owner && c->has_mbarriers && lw_access_mbarrier(c, site, access)))
        return;
    if (site->strength != LW_PLAIN) {
        lw_release_through(c, site, access);
        lw_acquire_through(c, site, access);
    }
    bool is_unused = site->unused_in && site->unused_in >> access->warp & 1;
    if (is_compared && !is_unused && lw_needs_recording(c, site, access)) {
        lw_check_access(c, site, access, &memory, LW_NONE);
        if (site->is_asynchronous)
            lw_start_async(c, site, access, &memory, LW_QUEUE_COPIES);
        check_memory_limit(c);
    }
}

// `tcgen05.ld` and `tcgen05.st` are taken to be done at once, by the whole warp together.
static void watch_tensor_memory(lw_checker *c, lw_site *site, const lw_coming_access *access,
                                const lw_memory *memory)
{
    if (c->trial)
        return;
    if (site->is_asynchronous) {
        lw_check_access(c, site, access, memory, LW_NONE);
        lw_start_async(c, site, access, memory, LW_QUEUE_PRODUCTS);
    } else {
        lw_sync_lanes(c, access->warp, lw_lanes_of_warp(c, access->warp));
        lw_check_access(c, site, access, memory, LW_NONE);
        lw_sync_lanes(c, access->warp, lw_lanes_of_warp(c, access->warp));
    }
    check_memory_limit(c);
}

void lw_watch_async_access(void *state, const lw_async_access *issued)
{
    static const uint32_t zeros[LW_WIDEST_WAVE];
    lw_checker *c = state;
    lw_coming_access access = {.warp = issued->warp,
                               .insn = issued->insn,
                               .op = issued->op,
                               .opcode = issued->opcode,
                               .bytes = (uint32_t)issued->bytes,
                               .region = issued->region,
                               .lanes = UINT64_C(1) << issued->lane,
                               .start = issued->offset,
                               .end = issued->offset + issued->bytes,
                               .distances = zeros};
    lw_site *site = issued->bytes ? site_of(c, &access) : NULL;
    lw_memory memory;
    if (!site || !find_memory(c, access.region, &memory))
        return;
    if (memory.owner && access.start >= LW_TENSOR_MEMORY_START) {
        watch_tensor_memory(c, site, &access, &memory);
        return;
    }
    if (memory.owner && access.opcode != LW_OP_LOAD)
        lw_track_definitions(c, site, &access, memory.owner);
    else if (access.opcode == LW_OP_STORE)
        lw_track_fresh_buffer(c, site, &access);
    if (c->trial) {
        lw_trace_access(c, &access);
        return;
    }
    if (!lw_needs_recording(c, site, &access))
        return;
    uint32_t agent = issued->mbarrier_region
                         ? lw_attach_copies(c, issued->mbarrier_region, issued->mbarrier)
                         : LW_NONE;
    if (issued->mbarrier_region && agent == LW_NONE)
        return;
    lw_check_access(c, site, &access, &memory, agent);
    if (!issued->mbarrier_region)
        lw_start_async(c, site, &access, &memory, issued->queue);
    check_memory_limit(c);
}
