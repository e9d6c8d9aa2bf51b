// Finds the reads of memory that nothing has written, and the shuffles from absent
// lanes. Those are only suspects: undefined.c tries whether their values matter.
//
// Memory is tracked by the word, and local memory only in the first block. Global memory is tracked
// by the allocation.

#include "races/checker.h"

#include <string.h>

enum {
    WORD = 4,
};

static void add_suspect(lw_checker *c, uint32_t warp, uint32_t lane, uint32_t insn,
                        lw_suspect suspect)
{
    suspect.value.origin = (lw_thread_step){c->pass.block->number, warp * c->wave + lane, insn};
    LW_PUSH(&c->scratch, c->suspects, suspect);
}

// A byte for each word of the region, as one lane sees it.
static uint8_t *written_words(lw_checker *c, const lw_coming_access *access, lw_block_order *owner,
                              uint32_t lane)
{
    const lw_region *region = access->region;
    size_t words = (region->size + WORD - 1) / WORD;
    if (!owner) {
        if (!c->pass.stack_written)
            c->pass.stack_written = LW_NEW(&c->pass.arena, uint8_t, words * c->warps * c->wave);
        return c->pass.stack_written + (access->warp * c->wave + lane) * words;
    }
    while (owner->written.count < region->start / WORD + words)
        LW_PUSH(&c->pass.arena, owner->written, 0);
    return owner->written.items + region->start / WORD;
}

static void poison(const lw_coming_access *access, uint32_t lane, uint64_t word, uint32_t garbage)
{
    const lw_region *region = access->region;
    if (access->private_words)
        access->private_words[word * access->private_stride + lane] = garbage;
    else
        memcpy(region->bytes + word * WORD, &garbage, LW_MIN(WORD, region->size - word * WORD));
}

static void check_read(lw_checker *c, lw_site *site, const lw_coming_access *access,
                       lw_block_order *owner)
{
    uint32_t garbage = 0;
    if (c->trial ? !lw_trial_poisons(c->trial, site->insn, &garbage)
                 : site->read_unwritten || c->is_reversed)
        return;
    if (owner && lw_is_reserved(c, access->end - 1))
        return;
    const uint8_t *written = written_words(c, access, owner, 0);
    if (owner && !memchr(written + access->start / WORD, 0,
                         (access->end + WORD - 1) / WORD - access->start / WORD))
        return;
    LW_EACH_LANE (lane, access->lanes) {
        uint64_t offset = access->start + access->distances[lane], first = offset / WORD,
                 end = (offset + access->bytes + WORD - 1) / WORD;
        written = owner ? written : written_words(c, access, owner, (uint32_t)lane);
        for (uint64_t word = first; word < end; word++) {
            if (written[word])
                continue;
            if (c->trial) {
                poison(access, (uint32_t)lane, word, garbage);
                continue;
            }
            site->read_unwritten = true;
            add_suspect(c, access->warp, (uint32_t)lane, site->insn,
                        (lw_suspect){.value = {.memory = lw_strdup(c->arena, access->region->name),
                                               .space = access->region->space,
                                               .offset = word * WORD},
                                     .is_partial = memchr(written + first, 1, end - first)});
            return;
        }
    }
}

void lw_track_definitions(lw_checker *c, lw_site *site, const lw_coming_access *access,
                          lw_block_order *owner)
{
    if (!owner && (c->pass.block->serial || !(c->module->flags & LW_MACHINE_CODE)))
        return;
    bool replaces = access->op->method == LW_METHOD_EXCHANGE && !site->is_read;
    if (access->opcode != LW_OP_STORE && !replaces && !site->is_asynchronous)
        check_read(c, site, access, owner);
    if (access->opcode == LW_OP_LOAD)
        return;
    uint8_t *written = written_words(c, access, owner, 0);
    const uint64_t start = access->start, bytes = access->bytes;
    const uint32_t *distances = access->distances;
    LW_EACH_LANE (lane, access->lanes) {
        uint64_t offset = start + distances[lane];
        written = owner ? written : written_words(c, access, owner, (uint32_t)lane);
        written[offset / WORD] = 1;
        for (uint64_t word = offset / WORD + 1; word * WORD < offset + bytes; word++)
            written[word] = 1;
    }
}

// Blocks that were not checked may have written any part of it, so it counts as undefined only
// until the first store.
void lw_track_fresh_buffer(lw_checker *c, lw_site *site, const lw_coming_access *access)
{
    const lw_region *region = access->region;
    if (region->allocation == LW_NONE ||
        !c->dispatch->allocations.items[region->allocation].is_fresh ||
        c->pass.buffers[region->allocation].is_begun || !access->lanes)
        return;
    c->pass.buffers[region->allocation].is_begun = access->opcode != LW_OP_LOAD;
    if (access->opcode == LW_OP_STORE ||
        (access->op->method == LW_METHOD_EXCHANGE && !site->is_read))
        return;
    if (c->trial && lw_trial_poisons(c->trial, site->insn, &(uint32_t){0})) {
        LW_EACH_LANE (lane, access->lanes)
            lw_poison_fresh_word(c, access,
                                 (access->start + access->distances[lane]) / WORD * WORD);
    } else if (!c->trial && !site->read_unwritten && !c->is_reversed) {
        uint32_t lane = (uint32_t)__builtin_ctzll(access->lanes);
        site->read_unwritten = true;
        add_suspect(c, access->warp, lane, site->insn,
                    (lw_suspect){.value = {.memory = lw_strdup(c->arena, region->name),
                                           .space = region->space,
                                           .offset = access->start + access->distances[lane]}});
    }
}

void lw_read_absent_lane(void *state, uint32_t warp, uint32_t insn, uint32_t lane, uint32_t source,
                         uint64_t *result)
{
    lw_checker *c = state;
    uint32_t garbage = 0;
    if (c->trial) {
        if (lw_trial_poisons(c->trial, insn, &garbage))
            *result = (uint64_t)garbage << 32 | garbage;
    } else if (!c->suspect_shuffles[insn] && !c->is_reversed) {
        c->suspect_shuffles[insn] = true;
        add_suspect(c, warp, lane, insn, (lw_suspect){.value.offset = source});
    }
}
