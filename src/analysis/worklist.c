#include "analysis/worklist.h"

lw_worklist lw_worklist_new(lw_arena *arena, const lw_ssa *ssa)
{
    lw_worklist list = {.arena = arena,
                        .dependents = LW_NEW(arena, lw_ids, ssa->nodes.count),
                        .waiting = LW_NEW(arena, bool, ssa->nodes.count)};
    for (uint32_t node = 0; node < ssa->nodes.count; node++)
        for (uint32_t i = 0; i < lw_node_at(ssa, node)->source_count; i++)
            lw_worklist_depend(&list, node, lw_sources(ssa, node)[i]);
    return list;
}

void lw_worklist_depend(lw_worklist *list, uint32_t node, uint32_t on)
{
    LW_PUSH(list->arena, list->dependents[on], node);
}

void lw_worklist_add(lw_worklist *list, uint32_t node)
{
    if (list->waiting[node])
        return;
    list->waiting[node] = true;
    // A node at or before the one that was taken last waits for the next sweep.
    uint64_t sweep = (list->last >> 32) + (node <= (uint32_t)list->last),
             entry = sweep << 32 | node;
    uint32_t at = list->heap.count;
    LW_PUSH(list->arena, list->heap, entry);
    uint64_t *heap = list->heap.items;
    for (; at && heap[(at - 1) / 2] > entry; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

void lw_worklist_add_dependents(lw_worklist *list, uint32_t node)
{
    for (uint32_t i = 0; i < list->dependents[node].count; i++)
        lw_worklist_add(list, list->dependents[node].items[i]);
}

uint32_t lw_worklist_take(lw_worklist *list)
{
    if (!list->heap.count)
        return LW_NONE;
    uint64_t *heap = list->heap.items;
    list->last = heap[0];
    uint64_t entry = LW_POP(list->heap);
    uint32_t at = 0;
    for (uint32_t child = 1; child < list->heap.count; child = 2 * at + 1) {
        child += child + 1 < list->heap.count && heap[child + 1] < heap[child];
        if (heap[child] >= entry)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = entry;
    list->waiting[(uint32_t)list->last] = false;
    return (uint32_t)list->last;
}
