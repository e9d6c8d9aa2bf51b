// Reads SPIR-V's memory scopes, memory semantics and memory operands into an operation's memory
// order and flags.

#include "isa/spirv/reader.h"

static lw_sync_scope scope_of(spv_reader *r, uint32_t scope)
{
    static const lw_sync_scope scopes[] = {
        [SpvScopeCrossDevice] = LW_SYNC_SYSTEM,        [SpvScopeDevice] = LW_SYNC_DEVICE,
        [SpvScopeWorkgroup] = LW_SYNC_WORKGROUP,       [SpvScopeSubgroup] = LW_SYNC_WAVE,
        [SpvScopeInvocation] = LW_SYNC_INVOCATION,     [SpvScopeQueueFamily] = LW_SYNC_QUEUE_FAMILY,
        [SpvScopeShaderCallKHR] = LW_SYNC_SHADER_CALL,
    };
    if (scope < LW_COUNT(scopes))
        return scopes[scope];
    spv_reject(r, "scope %u", scope);
    return LW_SYNC_NONE;
}

// SPIR-V allows one of the four bits at most. If there are more, their effects are combined.
static lw_ordering ordering_of(uint32_t semantics)
{
    bool acquires =
             semantics & (SpvMemorySemanticsAcquireMask | SpvMemorySemanticsAcquireReleaseMask),
         releases =
             semantics & (SpvMemorySemanticsReleaseMask | SpvMemorySemanticsAcquireReleaseMask);
    if (semantics & SpvMemorySemanticsSequentiallyConsistentMask)
        return LW_ORDERING_SEQ_CST;
    if (acquires)
        return releases ? LW_ORDERING_ACQ_REL : LW_ORDERING_ACQUIRE;
    return releases ? LW_ORDERING_RELEASE : LW_ORDERING_RELAXED;
}

lw_ordering spv_next_ordering(spv_reader *r)
{
    return ordering_of(spv_next_constant(r));
}

void spv_read_memory_order(spv_reader *r, lw_op *op)
{
    static const struct {
        uint32_t semantics, flag;
        uint8_t memory;
    } bits[] = {
        {SpvMemorySemanticsUniformMemoryMask, 0, LW_ORDERS_GLOBAL},
        {SpvMemorySemanticsCrossWorkgroupMemoryMask, 0, LW_ORDERS_GLOBAL},
        {SpvMemorySemanticsAtomicCounterMemoryMask, 0, LW_ORDERS_GLOBAL},
        {SpvMemorySemanticsWorkgroupMemoryMask, 0, LW_ORDERS_SHARED},
        {SpvMemorySemanticsImageMemoryMask, 0, LW_ORDERS_IMAGES},
        {SpvMemorySemanticsOutputMemoryMask, 0, LW_ORDERS_OUTPUTS},
        {SpvMemorySemanticsMakeAvailableMask, LW_MAKES_AVAILABLE, 0},
        {SpvMemorySemanticsMakeVisibleMask, LW_MAKES_VISIBLE, 0},
        {SpvMemorySemanticsVolatileMask, LW_VOLATILE, 0},
    };
    op->order.memory_scope = scope_of(r, spv_next_constant(r));
    uint32_t semantics = spv_next_constant(r);
    op->order.ordering = ordering_of(semantics);
    for (size_t i = 0; i < LW_COUNT(bits); i++) {
        if (semantics & bits[i].semantics) {
            op->flags |= bits[i].flag;
            op->order.ordered_memory |= bits[i].memory;
        }
    }
}

void spv_read_availability(spv_reader *r, lw_op *op, uint32_t flag)
{
    op->flags |= flag;
    op->order.memory_scope = scope_of(r, spv_next_constant(r));
}

// Aligned and Nontemporal are a promise and a hint, which change no result.
lw_op spv_read_memory_operands(spv_reader *r, lw_opcode opcode)
{
    const uint32_t known = SpvMemoryAccessAlignedMask | SpvMemoryAccessMakePointerAvailableMask |
                           SpvMemoryAccessMakePointerVisibleMask | SpvMemoryAccessVolatileMask |
                           SpvMemoryAccessNontemporalMask | SpvMemoryAccessNonPrivatePointerMask;
    uint32_t mask = spv_more(r) ? spv_word(r) : 0;
    lw_op op = {.opcode = opcode}, other = {0};
    op.flags |= mask & SpvMemoryAccessVolatileMask ? LW_VOLATILE : 0;
    op.flags |= mask & SpvMemoryAccessNonPrivatePointerMask ? LW_NON_PRIVATE : 0;
    if (mask & SpvMemoryAccessAlignedMask)
        spv_word(r);
    // A copy can have one mask for both its store and its load.
    if (mask & SpvMemoryAccessMakePointerAvailableMask)
        spv_read_availability(r, opcode == LW_OP_STORE ? &op : &other, LW_MAKES_AVAILABLE);
    if (mask & SpvMemoryAccessMakePointerVisibleMask)
        spv_read_availability(r, opcode == LW_OP_LOAD ? &op : &other, LW_MAKES_VISIBLE);
    if (mask & ~known)
        spv_reject(r, "memory operands 0x%x", mask & ~known);
    return op;
}

// Under Vulkan's memory model, compilers turn GLSL's `coherent` into the scope of the queue family.
void spv_apply_qualifiers(lw_op *op, spv_layout layout)
{
    op->flags |= layout.is_volatile ? LW_VOLATILE : 0;
    if (layout.is_coherent && op->order.memory_scope == LW_SYNC_NONE)
        op->order.memory_scope = LW_SYNC_QUEUE_FAMILY;
}

// A fence that is relaxed orders nothing.
static void emit_fence(spv_reader *r, lw_op op)
{
    spv_read_memory_order(r, &op);
    if (op.order.ordering == LW_ORDERING_RELAXED)
        op.order.ordering = LW_ORDERING_NONE;
    spv_emit_result(r, op, &(lw_operands){0});
}

void spv_lower_fence(spv_reader *r)
{
    emit_fence(r, (lw_op){.opcode = LW_OP_EFFECT, .method = LW_METHOD_NOTHING});
}

// A run keeps a wave's lanes together anyway, so only a workgroup's barrier makes it wait.
void spv_lower_barrier(spv_reader *r)
{
    uint32_t scope = spv_next_constant(r);
    bool whole_group = scope == SpvScopeWorkgroup;
    if (!whole_group && scope != SpvScopeSubgroup && scope != SpvScopeInvocation)
        spv_reject(r, "scope %u", scope);
    emit_fence(r, (lw_op){.opcode = whole_group ? LW_OP_BARRIER : LW_OP_EFFECT,
                          .method = whole_group ? LW_METHOD_NONE : LW_METHOD_NOTHING,
                          .order.execution_scope = scope_of(r, scope)});
}
