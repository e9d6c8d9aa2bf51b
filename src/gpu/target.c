// Finds the vendor, the wave sizes and the architecture that a target's name stands for.

#include "gpu/target.h"

#include "gpu/amd_card.h"

#include <stdlib.h>
#include <string.h>

static const char *const vendors[] = {"nvidia", "amd", "intel"}; // in the order of their bits

// A prefix, two to four digits, and perhaps a letter: sm_86, sm_90a, gfx90a, gfx1030.
static bool is_architecture(const char *target, const char *prefix)
{
    if (!lw_starts_with_any_case(target, prefix))
        return false;
    target += strlen(prefix);
    size_t digits = strspn(target, "0123456789");
    return digits >= 2 && digits <= 4 && strlen(target) <= digits + 1;
}

const char *lw_target_architecture(lw_arena *arena, const char *target, uint32_t *number)
{
    char *suffix = "";
    *number =
        is_architecture(target, "sm_") ? (uint32_t)strtoul(target + strlen("sm_"), &suffix, 10) : 0;
    lw_card card;
    if (lw_card_named(target, &card)) {
        *number = (uint32_t)card.architecture;
        // From sm_90, a card has instructions that only its own architecture-specific target
        // allows.
        suffix = *number >= 90 ? "a" : "";
    }
    if (!*number || (*suffix && !strchr("aAfF", *suffix)))
        return NULL;
    return lw_format(arena, "sm_%u%s", *number,
                     !*suffix                  ? ""
                     : (*suffix | 0x20) == 'a' ? "a"
                                               : "f");
}

uint32_t lw_target_waves(const char *target)
{
    if (!target || lw_equal_any_case(target, "amd"))
        return 32 + 64;
    if (lw_equal_any_case(target, "intel"))
        return 8 + 16 + 32;
    if (!lw_starts_with_any_case(target, "gfx"))
        return 32;
    const lw_processor *processor = lw_processor_named(target);
    return processor && processor->generation < LW_GFX10 ? 64 : 32 + 64;
}

// Code for sm_80 runs on sm_86, but not the other way round, nor on sm_90.
bool lw_code_runs_on(uint32_t code, bool specific, uint32_t machine)
{
    // CUDA 13 renamed sm_101, which is not of the family of sm_100.
    code = code == 101 ? 110 : code;
    machine = machine == 101 ? 110 : machine;
    return code == machine || (!specific && code / 10 == machine / 10 && code < machine);
}

bool lw_target_vendor(const char *target, lw_vendor *vendor, lw_problem *problem)
{
    *vendor = LW_EVERY_VENDOR;
    if (!target)
        return true;
    bool amd = is_architecture(target, "gfx") || lw_processor_named(target);
    *vendor = amd ? LW_AMD : LW_NVIDIA;
    if (amd || is_architecture(target, "sm_") || lw_card_named(target, &(lw_card){0}))
        return true;
    if (lw_starts_with_any_case(target, "gfx"))
        return LW_FAIL(problem, LW_BAD_USAGE, "unknown target `%s`: %s", target,
                       lw_explain_amd_target(problem->arena, target));
    lw_strings names = lw_card_names(problem->arena), amd_names = lw_amd_card_names(problem->arena);
    lw_strings_append(problem->arena, &names, &amd_names);
    for (size_t i = 0; i < LW_COUNT(vendors); i++) {
        *vendor = (lw_vendor)(1 << i);
        if (lw_equal_any_case(target, vendors[i]))
            return true;
        LW_PUSH(problem->arena, names, vendors[i]);
    }
    return LW_FAIL(
        problem, LW_BAD_USAGE,
        "unknown target `%s`: name a vendor, a card, or an architecture such as sm_86 or gfx1030%s",
        target, lw_suggest(problem->arena, target, names.items, names.count));
}
