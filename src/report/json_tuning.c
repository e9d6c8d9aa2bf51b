// Fixes, and the result of `tune`, as docs/reference/json.md describes them.

#include "report/tuning.h"

json_t *lw_json_fix(lw_arena *arena, const lw_fix *fix)
{
    json_t *edits = json_array();
    for (const lw_text_edit *e = fix->edits.items; e < fix->edits.items + fix->edits.count; e++)
        json_array_append_new(edits,
                              json_pack("{so si si si so}", "file", lw_json_text(arena, e->file),
                                        "line", e->line, "column", e->column, "end_column",
                                        e->end_column, "text", lw_json_text(arena, e->text)));
    return json_pack("{so so sb so so}", "kind", lw_json_text(arena, fix->kind), "title",
                     lw_json_text(arena, fix->title), "changes_rounding", fix->changes_rounding,
                     "assumes", lw_json_text(arena, fix->assumes), "edits", edits);
}

static json_t *launch_of(const lw_launch_shape *s)
{
    return json_pack("{s[iii] s[iii] si}", "grid", s->grid[0], s->grid[1], s->grid[2], "block",
                     s->block[0], s->block[1], s->block[2], "dynamic_shared", s->dynamic_shared);
}

static json_t *step_of(lw_arena *arena, const lw_tuning_step *step)
{
    json_t *object = lw_json_fix(arena, &step->fix);
    json_object_update_new(object, json_pack("{sb so so sb sf sf sf}", "marked", step->is_marked,
                                             "defines", lw_json_list(arena, &step->defines),
                                             "launch", launch_of(&step->shape), "needs_launch",
                                             step->needs_launch, "duration_ns", step->duration_ns,
                                             "gain", step->gain, "difference", step->difference));
    return object;
}

static json_t *attempt_of(lw_arena *arena, const lw_attempt *a)
{
    static const char *const outcomes[LW_ATTEMPT_OUTCOMES] = {
        [LW_ATTEMPT_TIMED] = "timed",       [LW_ATTEMPT_SAME_CODE] = "same-code",
        [LW_ATTEMPT_REJECTED] = "rejected", [LW_ATTEMPT_FAULTS] = "faults",
        [LW_ATTEMPT_DIFFERS] = "differs",   [LW_ATTEMPT_UNCOMPARED] = "uncompared"};
    return json_pack("{so so si ss so so}", "kind", lw_json_text(arena, a->kind), "title",
                     lw_json_text(arena, a->title), "after_steps", a->after_steps, "outcome",
                     outcomes[a->outcome], "reason", lw_json_text(arena, a->reason), "gain",
                     a->outcome == LW_ATTEMPT_TIMED ? json_real(a->gain) : json_null());
}

json_t *lw_json_tuning(lw_arena *arena, const lw_tuning *tuning)
{
    json_t *steps = json_array(), *attempts = json_array();
    for (uint32_t i = 0; i < tuning->steps.count; i++)
        json_array_append_new(steps, step_of(arena, &tuning->steps.items[i]));
    for (uint32_t i = 0; i < tuning->attempts.count; i++)
        json_array_append_new(attempts, attempt_of(arena, &tuning->attempts.items[i]));
    return json_pack("{sf so sb sb so so so so so}", "duration_ns", tuning->duration_ns, "launch",
                     launch_of(&tuning->shape), "sampled", tuning->compares_sample, "stopped",
                     tuning->was_stopped, "steps", steps, "attempts", attempts, "patch",
                     lw_json_text(arena, tuning->patch), "patch_all",
                     lw_json_text(arena, tuning->patch_of_all), "patch_folder",
                     lw_json_text(arena, tuning->patch_folder));
}
