#include "input/cuda_target.h"

#include "gpu/occupancy.h"
#include "gpu/target.h"
#include "toolchain/cuda.h"

bool lw_find_cuda_target(lw_arena *arena, const lw_input *input, lw_cuda_target *found,
                         lw_problem *problem)
{
    *found = (lw_cuda_target){0, lw_format(arena, "sm_%d", LW_DEFAULT_ARCHITECTURE)};
    const char *target = input->target;
    if (!target || lw_equal_any_case(target, "nvidia"))
        target = lw_nvcc_architecture(arena, &input->recipe.nvcc_options);
    if (!target)
        return true;
    found->name = lw_target_architecture(arena, target, &found->number);
    if (!found->name)
        return LW_FAIL(
            problem, LW_BAD_USAGE,
            "CUDA code cannot be judged for the target `%s`; name one of NVIDIA's, such as sm_86",
            target);
    return lw_architecture_of(found->number) ||
           LW_FAIL(problem, LW_UNSUPPORTED,
                   "lanewise does not know %s; it reads sm_75, 80, 86 to 90, 100, 101, 103, 107, "
                   "110, 120 and 121",
                   found->name);
}

const char *lw_nearest_architecture(const char *architecture, const lw_problem *trouble,
                                    lw_notes *notes)
{
    // Each is followed by one whose code it runs. CUDA 13 renamed sm_101 to sm_110.
    static const char *const pairs[][2] = {
        {"sm_88", "sm_86"},     {"sm_101", "sm_110"}, {"sm_101a", "sm_110a"},
        {"sm_101f", "sm_110f"}, {"sm_107", "sm_103"}, {"sm_107a", "sm_103f"},
        {"sm_107f", "sm_103f"}, {"sm_103", "sm_100"}, {"sm_121", "sm_120"}};
    if (trouble->cause != LW_CAUSE_UNKNOWN_ARCHITECTURE)
        return NULL;
    for (size_t i = 0; i < LW_COUNT(pairs); i++) {
        if (!lw_equal(architecture, pairs[i][0]))
            continue;
        lw_note_assumption(notes,
                           lw_format(trouble->arena,
                                     "the installed compiler does not know %s, so the code is "
                                     "for %s, which runs there too",
                                     architecture, pairs[i][1]));
        return pairs[i][1];
    }
    return NULL;
}
