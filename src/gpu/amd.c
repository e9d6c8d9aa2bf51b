// Looks up AMD's processors and target IDs, and works out their occupancy.

#include "gpu/amd.h"

#include <ctype.h>
#include <string.h>

enum {
    XNACK = LW_HAS_XNACK,
    SRAMECC = LW_HAS_SRAMECC,
    UNIFIED_FILE = LW_HAS_UNIFIED_FILE,
    LARGE_FILE = LW_HAS_LARGE_FILE,
    CDNA3 = XNACK | SRAMECC | UNIFIED_FILE | LW_HAS_FLAT_SCRATCH,

    LONGEST_TARGET = 64,
};

static const lw_processor processors[] = {
#define PROCESSOR(name, machine, generation, ...) {name, machine, LW_##generation, __VA_ARGS__},
#include "gpu/amd_processors.def"
};

static bool is_generation(const char *name, lw_generation generation)
{
    uint32_t number = 0;
    return lw_starts_with_any_case(name, "gfx") && lw_parse_u32(name + strlen("gfx"), &number) &&
           number == (generation % 10 ? generation : generation / 10);
}

static const lw_processor *find_processor(const char *name)
{
    for (const lw_processor *p = processors; p < processors + LW_COUNT(processors); p++)
        if (lw_equal(name, p->name) || is_generation(name, p->generation) ||
            (p->aliases && lw_is_one_of(name, p->aliases)))
            return p;
    return NULL;
}

// Takes `feature+` or `feature-` off the end of a name, if it is there.
static void take_feature(char *name, const char *feature, lw_feature_setting *setting)
{
    char *colon = strrchr(name, ':');
    if (!colon || *setting != LW_FEATURE_ANY || !lw_starts_with(colon + 1, feature))
        return;
    const char *sign = colon + 1 + strlen(feature);
    if (!lw_equal(sign, "+") && !lw_equal(sign, "-"))
        return;
    *setting = *sign == '+' ? LW_FEATURE_ON : LW_FEATURE_OFF;
    *colon = 0;
}

lw_amd_target lw_amd_target_named(const char *name)
{
    lw_amd_target target = {0};
    char folded[LONGEST_TARGET] = {0};
    if (!name || strlen(name) >= sizeof folded)
        return target;
    for (size_t i = 0; name[i]; i++)
        folded[i] = (char)tolower((unsigned char)name[i]);
    // The two features can come in either order.
    for (int pass = 0; pass < 2; pass++) {
        take_feature(folded, "xnack", &target.xnack);
        take_feature(folded, "sramecc", &target.sramecc);
    }
    const lw_processor *p = find_processor(folded);
    if (p && (target.xnack == LW_FEATURE_ANY || p->features & XNACK) &&
        (target.sramecc == LW_FEATURE_ANY || p->features & SRAMECC))
        target.processor = p;
    return target;
}

const char *lw_amd_target_name(lw_arena *arena, lw_amd_target target)
{
    static const char *const sramecc[] = {"", ":sramecc-", ":sramecc+"}, *const xnack[] = {
                                                                             "", ":xnack-",
                                                                             ":xnack+"};
    return lw_format(arena, "%s%s%s", target.processor->name, sramecc[target.sramecc],
                     xnack[target.xnack]);
}

static bool settings_agree(lw_feature_setting a, lw_feature_setting b)
{
    return a == b || a == LW_FEATURE_ANY || b == LW_FEATURE_ANY;
}

bool lw_amd_code_runs_on(lw_amd_target code, lw_amd_target machine)
{
    return code.processor &&
           (code.processor == machine.processor ||
            lw_equal(code.processor->name, machine.processor->generic)) &&
           settings_agree(code.xnack, machine.xnack) &&
           settings_agree(code.sramecc, machine.sramecc);
}

const lw_processor *lw_processor_named(const char *name)
{
    return lw_amd_target_named(name).processor;
}

const lw_processor *lw_processor_numbered(uint32_t elf_machine)
{
    for (const lw_processor *p = processors; p < processors + LW_COUNT(processors); p++)
        if (p->elf_machine == elf_machine)
            return p;
    return NULL;
}

const char *lw_explain_amd_target(lw_arena *arena, const char *name)
{
    static const char *const choices[] = {
        [0] = "no feature",
        [XNACK] = "only :xnack+ or :xnack-",
        [XNACK | SRAMECC] = "only :xnack+ or :xnack-, and :sramecc+ or :sramecc-"};
    const char *bare = lw_strndup(arena, name, strcspn(name, ":"));
    const lw_processor *p = lw_processor_named(bare);
    lw_strings names = lw_processor_names(arena);
    if (p)
        return lw_format(arena, "%s takes %s after its name", p->name,
                         choices[p->features & (XNACK | SRAMECC)]);
    return lw_format(arena, "`%s` is not one of AMD's processors%s", bare,
                     lw_starts_with_any_case(bare, "gfx")
                         ? lw_suggest(arena, bare, names.items, names.count)
                         : "; name one such as " LW_DEFAULT_PROCESSOR);
}

lw_strings lw_processor_names(lw_arena *arena)
{
    lw_strings names = {0};
    for (size_t i = 0; i < LW_COUNT(processors); i++)
        LW_PUSH(arena, names, processors[i].name);
    return names;
}

bool lw_has_flat_scratch(const lw_processor *p)
{
    return p->generation >= LW_GFX11 || p->features & LW_HAS_FLAT_SCRATCH;
}

uint32_t lw_cache_line_of(const lw_processor *p)
{
    return p->generation >= LW_GFX10 || p->features & LW_HAS_FLAT_SCRATCH ? 128 : 64;
}

static uint32_t rounded_up(uint32_t count, uint32_t unit)
{
    return (uint32_t)(((uint64_t)LW_MAX(count, 1) + unit - 1) / unit * unit);
}

static uint32_t waves_by_vgprs(const lw_processor *p, uint32_t wave, uint32_t vgprs)
{
    if (p->generation < LW_GFX10)
        return p->features & UNIFIED_FILE ? 512 / rounded_up(vgprs, 8) : 256 / rounded_up(vgprs, 4);
    bool large = p->features & LARGE_FILE;
    uint32_t halves = 64 / wave, unit = p->generation >= LW_GFX10_3 ? 8 : 4;
    return (large ? 768 : 512) * halves / rounded_up(vgprs, (large ? 12 : unit) * halves);
}

static uint32_t waves_by_sgprs(const lw_processor *p, uint32_t sgprs)
{
    if (p->generation >= LW_GFX10)
        return UINT32_MAX;
    return p->generation >= LW_GFX8 ? 800 / LW_MAX(sgprs, 1)
                                    : LW_MAX(512 / rounded_up(sgprs, 8), 5);
}

static uint32_t most_waves(const lw_processor *p)
{
    if (p->generation >= LW_GFX10)
        return p->generation >= LW_GFX10_3 ? 16 : 20;
    return p->features & UNIFIED_FILE ? 8 : 10;
}

// A compute unit has four SIMDs up to gfx9, and again on gfx1250. Between those it has two, and a
// group usually spreads over a pair of units, which pool their LDS and barriers.
lw_wave_occupancy lw_wave_occupancy_of(const lw_processor *p, lw_wave_demand demand)
{
    bool narrow = p->generation >= LW_GFX10 && p->generation < LW_GFX12_5;
    uint32_t units = narrow && !demand.cu_mode ? 2 : 1, simds = units * (narrow ? 2 : 4),
             most = most_waves(p), each = rounded_up(demand.threads, demand.wave) / demand.wave;
    each = LW_MAX(each, 1);
    // A group of several waves takes one of a few barriers.
    uint32_t groups = LW_MIN(most * simds / each, each == 1 ? UINT32_MAX : 16 * units),
             by_lds = demand.lds ? LW_MIN(units * p->lds_kib * 1024 / demand.lds, groups) : groups;
    const struct {
        const char *name;
        uint32_t waves;
    } limits[] = {
        {"the size of the group", (groups * each + simds - 1) / simds},
        {"LDS", (by_lds * each + simds - 1) / simds},
        {"VGPRs", waves_by_vgprs(p, demand.wave, demand.vgprs)},
        {"SGPRs", waves_by_sgprs(p, demand.sgprs)},
        {"the VGPRs that the kernel reserves",
         waves_by_vgprs(p, demand.wave, demand.reserved_vgprs)},
    };
    lw_wave_occupancy occupancy = {.waves = most, .most = most, .limiter = "waves"};
    for (size_t i = 0; i < LW_COUNT(limits); i++) {
        if (limits[i].waves >= occupancy.waves)
            continue;
        occupancy.waves = limits[i].waves;
        occupancy.limiter = limits[i].name;
    }
    occupancy.groups = LW_MIN(occupancy.waves * simds / each, by_lds);
    return occupancy;
}
