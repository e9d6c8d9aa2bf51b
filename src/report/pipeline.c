#include "report/pipeline.h"

#include "result/estimates.h"

#include <math.h>

// Consumers that are at an mbarrier for less of their time than this are not kept waiting.
static const double NOTABLE_WAIT = 0.25;
// Tensor cores that are this busy have work even while a consumer waits.
static const double SATURATED = 0.85;

static const char *const role_names[LW_WARP_ROLES] = {"producer", "consumer", "helper"};
static const struct {
    const char *name;
    char mark;
} activities[LW_WARP_ACTIVITIES] = {
    {"working", '#'}, {"mbarrier", '.'}, {"products", 'T'}, {"barrier", '|'}, {"exited", ' '}};

static bool consumers_wait(const lw_pipeline *p)
{
    return p->consumers_wait >= NOTABLE_WAIT && p->tensor_busy < SATURATED;
}

static const char *describe_waits(lw_arena *arena, const lw_pipeline *p)
{
    return lw_format(arena,
                     "the producer is at an mbarrier for %.0f%% of its time and the consumers for "
                     "%.0f%%; %s the pace",
                     100 * p->producer_waits, 100 * p->consumers_wait,
                     consumers_wait(p) ? "the supply of data sets" : "the consumers set");
}

static const char *describe_stage(lw_arena *arena, const lw_pipeline *p)
{
    if (!p->stage_bytes)
        return "no ring of bulk copies was found, so another stage was not tried";
    const char *stage =
        lw_format(arena, "another stage, of %s bytes,", lw_grouped(arena, p->stage_bytes));
    if (p->stage_gain < LW_LEAST_GAIN)
        return lw_format(arena, "%s would not help", stage);
    return lw_format(arena, "%s would take %.0f%% less time%s", stage, 100 * p->stage_gain,
                     p->stage_fits ? ""
                                   : ", but shared memory has no room for it; try smaller tiles");
}

static const char *draw(lw_arena *arena, const lw_role_timeline *role)
{
    char *marks = LW_NEW(arena, char, LW_TIMELINE_STEPS + 1);
    for (uint32_t i = 0; i < LW_TIMELINE_STEPS; i++)
        marks[i] = activities[role->steps[i]].mark;
    return marks;
}

void lw_write_pipeline(lw_terminal *t, const lw_pipeline *p)
{
    lw_arena *arena = t->out->arena;
    if (!p->roles.count)
        return;
    lw_paint(t, LW_BOLD, "Estimated timeline of each role");
    lw_paint(t, NULL, " (%s cycles of one block)", lw_grouped(arena, (uint64_t)p->cycles));
    lw_end_line(t);
    for (const lw_role_timeline *role = p->roles.items; role < p->roles.items + p->roles.count;
         role++) {
        const char *warps = role->last_warp > role->first_warp
                                ? lw_format(arena, "warps %u-%u", role->first_warp, role->last_warp)
                                : lw_format(arena, "warp %u", role->first_warp);
        lw_paint(t, NULL, "%-8s %-11s %s", role_names[role->role], warps, draw(arena, role));
        lw_end_line(t);
    }
    lw_paint(t, LW_DIM, "%21s# working   T waiting for wgmma   . at an mbarrier   | at a barrier",
             "");
    lw_end_line(t);
    lw_write_note(t, "waits", describe_waits(arena, p));
    lw_write_note(t, "stages", describe_stage(arena, p));
    lw_text_char(t->out, '\n');
}

static double rounded(double share)
{
    return round(share * 1e4) / 1e4;
}

static json_t *role_of(const lw_role_timeline *role)
{
    json_t *shares = json_object(), *steps = json_array();
    for (uint32_t i = 0; i < LW_WARP_ACTIVITIES; i++)
        json_object_set_new(shares, activities[i].name, json_real(rounded(role->shares[i])));
    for (uint32_t i = 0; i < LW_TIMELINE_STEPS; i++)
        json_array_append_new(steps, json_string(activities[role->steps[i]].name));
    return json_pack("{ss si si so so}", "role", role_names[role->role], "first_warp",
                     role->first_warp, "last_warp", role->last_warp, "shares", shares, "timeline",
                     steps);
}

json_t *lw_json_pipeline(lw_arena *arena, const lw_pipeline *p)
{
    json_t *roles = json_array(), *stage = json_null();
    for (uint32_t i = 0; i < p->roles.count; i++)
        json_array_append_new(roles, role_of(&p->roles.items[i]));
    if (p->stage_bytes)
        stage = json_pack("{si sb sf}", "bytes", p->stage_bytes, "fits", p->stage_fits, "gain",
                          rounded(p->stage_gain));
    return json_pack("{so sf sf ss so s[ss]}", "roles", roles, "first_cycle", round(p->first_cycle),
                     "cycles", round(p->cycles), "waiting",
                     consumers_wait(p) ? "consumer" : "producer", "another_stage", stage,
                     "messages", describe_waits(arena, p), describe_stage(arena, p));
}
