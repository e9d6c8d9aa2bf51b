// The memory scopes and orderings that SASS shows. ptxas makes an atomic or volatile access a
// .STRONG one. It puts a MEMBAR before a release, and a CCTL.IVALL after an acquire whose scope is
// wider than the block.

#include "isa/sass/reader.h"

static lw_sync_scope scope_of(const sass_instruction *in)
{
    static const lw_sync_scope scopes[] = {LW_SYNC_WORKGROUP, LW_SYNC_WORKGROUP, LW_SYNC_DEVICE,
                                           LW_SYNC_SYSTEM};
    uint32_t which = sass_which(in, (const char *[]){"CTA", "SM", "GPU", "SYS", NULL});
    return which == LW_NONE ? LW_SYNC_NONE : scopes[which];
}

// On sm_75 a plain access has .SYS too, so a scope counts only on a strong one.
lw_op sass_ordered_access(const sass_instruction *in)
{
    if (!sass_has(in, "STRONG") && !sass_has(in, "MMIO"))
        return (lw_op){0};
    return (lw_op){.flags = LW_VOLATILE,
                   .order = {.memory_scope = scope_of(in), .ordering = LW_ORDERING_RELAXED}};
}

lw_memory_order sass_atomic_order(const sass_instruction *in, sass_object memory)
{
    return (lw_memory_order){.memory_scope =
                                 memory == SASS_SHARED ? LW_SYNC_WORKGROUP : scope_of(in),
                             .ordering = LW_ORDERING_RELAXED};
}

lw_memory_order sass_barrier_order(lw_sync_scope scope, lw_ordering ordering)
{
    return (lw_memory_order){.execution_scope = scope,
                             .memory_scope = scope,
                             .ordering = ordering,
                             .ordered_memory = LW_ORDERS_GLOBAL | LW_ORDERS_SHARED};
}

// MEMBAR
void sass_lower_fence(sass_reader *r)
{
    lw_memory_order order = {.memory_scope = scope_of(&r->in),
                             .ordering =
                                 sass_has(&r->in, "SC") ? LW_ORDERING_SEQ_CST : LW_ORDERING_ACQ_REL,
                             .ordered_memory = LW_ORDERS_GLOBAL | LW_ORDERS_SHARED};
    lw_build_op(r->builder,
                (lw_op){.opcode = LW_OP_EFFECT, .method = LW_METHOD_NOTHING, .order = order}, NULL,
                NULL);
}

// CCTL. Invalidating all of L1 is how an acquire is done, for the device and the system alike.
void sass_lower_cache_control(sass_reader *r)
{
    sass_lower_plain_effect(r);
    if (sass_text_is(r->in.modifiers, ".IVALL"))
        LW_LAST(r->module->ops).order = (lw_memory_order){.memory_scope = LW_SYNC_SYSTEM,
                                                          .ordering = LW_ORDERING_ACQUIRE,
                                                          .ordered_memory = LW_ORDERS_GLOBAL};
}
