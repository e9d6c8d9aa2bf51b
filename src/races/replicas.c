// Where a Triton tile has fewer elements than its program has threads, several threads hold each
// element. All of them load it, and only one stores it. So an update in place has a load in one
// warp and a store in another with nothing between them, which matters only if that replica is
// used.

#include "races/checker.h"

static lw_site *site_of(const lw_checker *c, const lw_racing_access *access)
{
    for (uint32_t i = 0; i < c->sites.count; i++)
        if (c->sites.items[i]->insn == access->at.insn &&
            c->sites.items[i]->opcode == access->opcode)
            return c->sites.items[i];
    return NULL;
}

// The warps that never ran the store are those that may hold only replicas.
static bool try_race(lw_checker *c, const lw_racing_access *read, const lw_racing_access *write)
{
    if (read->opcode != LW_OP_LOAD || read->is_asynchronous || write->opcode != LW_OP_STORE)
        return false;
    lw_site *load = site_of(c, read);
    const lw_site *store = site_of(c, write);
    uint64_t warps = load && store ? lw_low_bits(c->warps) & ~store->storing_warps : 0;
    if (!warps || load->was_tried || !(warps >> read->at.thread / c->wave & 1))
        return false;
    load->was_tried = true;
    if (!lw_load_matters(c, read->at.block, load->insn, warps))
        load->unused_in = warps;
    return load->unused_in;
}

bool lw_find_unused_replicas(lw_checker *c)
{
    bool found = false;
    for (uint32_t i = 0; i < c->result.races.count; i++) {
        const lw_race *race = &c->result.races.items[i];
        if (race->space != LW_SPACE_SHARED && race->distance == LW_SAME_BLOCK)
            found |= try_race(c, &race->earlier, &race->later) ||
                     try_race(c, &race->later, &race->earlier);
    }
    return found;
}
