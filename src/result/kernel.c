// Copies kernels, and compares their annotated code.

#include "result/kernel.h"

#include <string.h>

const char *lw_control_name(lw_control_kind control)
{
    static const char *const names[LW_CONTROL_COUNT] = {NULL,
                                                        "minmax",
                                                        "select",
                                                        "predicated",
                                                        "uniform-branch",
                                                        "possible-branch",
                                                        "divergent-branch",
                                                        "waterfall-loop"};
    return names[control];
}

lw_kernel lw_kernel_copy(lw_arena *arena, const lw_kernel *kernel)
{
    lw_kernel copy = *kernel;
    const char **strings[] = {&copy.file, &copy.name, &copy.signature, &copy.symbol};
    for (size_t i = 0; i < LW_COUNT(strings); i++)
        *strings[i] = lw_strdup(arena, *strings[i]);
    copy.loads.items = lw_copy(arena, copy.loads.items, copy.loads.count, sizeof *copy.loads.items);
    copy.loads.capacity = copy.loads.count;
    for (uint32_t i = 0; i < copy.loads.count; i++)
        copy.loads.items[i].name = lw_strdup(arena, copy.loads.items[i].name);
    return copy;
}

uint32_t lw_branch_count(const lw_annotation *a)
{
    return a->controls[LW_CONTROL_UNIFORM] + a->controls[LW_CONTROL_POSSIBLE] +
           a->controls[LW_CONTROL_DIVERGENT] + a->controls[LW_CONTROL_WATERFALL];
}

bool lw_same_code(const lw_annotation *a, const lw_annotation *b)
{
    bool same =
        a->machine_code && b->machine_code && a->instructions.count == b->instructions.count;
    for (uint32_t i = 0; same && i < a->instructions.count; i++) {
        const lw_annotated_instruction *x = &a->instructions.items[i],
                                       *y = &b->instructions.items[i];
        same = x->target == y->target && lw_equal(x->comparison_key, y->comparison_key);
    }
    return same;
}
