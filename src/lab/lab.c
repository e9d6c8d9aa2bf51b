// Runs the lab's experiments, and gathers their results as JSON for the page.

#include "lab/lab.h"

#include "api/commands.h"
#include "base/embedded.h"
#include "gpu/logic.h"
#include "report/descriptor.h"
#include "report/json_values.h"

#include <string.h>

static const char CARD[] = "a4500"; // the one that the model is best checked against

enum {
    WARP = 32,
    SCHEDULERS_FULL = 4 * WARP, // threads that give each scheduler one warp
    BUSY_BLOCK = 256,
    WHOLE_CARD = 1344, // blocks
    SCRATCH_FRAME = 256,
};

typedef struct lab {
    lw_arena *arena;
    lw_problem *problem;
    json_t *runs;
} lab;

typedef struct experiment {
    const char *name, *kernel;
    const char *numbers; // the kernel's scalar arguments, with spaces between
    uint32_t buffers;    // its first parameters
    uint32_t block, grid;
    bool tape, sweep;
} experiment;

// As `profile` or `annotate` would, but with the listing at hand.
static lw_report *run_bundled(lab *l, lw_options options, bool profiles)
{
    lw_bytes cubin = lw_embedded_file(lw_lab_files, "lab", ".cubin");
    options.input = cubin.data;
    options.input_size = cubin.size;
    options.target = CARD;
    options.no_config = options.no_cache = options.no_advice = options.no_checks = 1;
    lw_call call;
    lw_report *report = NULL;
    bool begun = lw_call_begin(&call, &options);
    call.settings.disassembly = lw_embedded_file(lw_lab_files, "lab", ".sass");
    if (begun && profiles) {
        lw_profile_settings settings = lw_begin_profile(&call);
        settings.keeps_lanes = true;
        lw_profile_path(&call, "-", NULL, &settings);
    } else if (begun && lw_call_plan_paths(&call, (const char *[]){"-", NULL})) {
        lw_annotate_plan(&call);
    }
    if (call.problem.status != LW_OK)
        lw_problem_set(l->problem, call.problem.status, "%s", call.problem.message);
    lw_call_end(&call, &report, NULL);
    if (!report || (report->analysed && !report->failures.count))
        return report;
    lw_problem_set(l->problem, LW_BAD_INPUT, "a kernel of the lab did not run: %s",
                   report->failures.count ? report->failures.items[0].message : "it is missing");
    lw_report_free(report);
    return NULL;
}

// Of its instructions, only what the page draws: a run without a tape keeps its accesses, and one
// multiply-add for each group of lanes.
static json_t *code_of(const json_t *launch, const json_t *mnemonics, bool whole)
{
    json_t *code = json_array(), *seen = json_object(), *line = NULL, *insn = NULL;
    size_t i = 0, k = 0;
    json_array_foreach (json_object_get(launch, "lines"), i, line) {
        json_array_foreach (json_object_get(line, "instructions"), k, insn) {
            json_t *lanes = json_object_get(insn, "lanes"), *text = json_object_get(insn, "text"),
                   *mnemonic = json_object_get(json_object_get(mnemonics, json_string_value(text)),
                                               "mnemonic");
            const char *active = json_string_value(json_object_get(lanes, "active"));
            bool turn = active && !json_object_get(seen, active) &&
                        lw_equal(json_string_value(mnemonic), "FFMA");
            if (turn)
                json_object_set_new(seen, active, json_true());
            if (whole || turn || json_object_get(lanes, "addresses"))
                json_array_append_new(code, json_pack("{sO sO sO? sO?}", "address",
                                                      json_object_get(insn, "address"), "text",
                                                      text, "mnemonic", mnemonic, "lanes", lanes));
        }
    }
    json_decref(seen);
    return code;
}

static void profile(lab *l, experiment e)
{
    lw_strings arguments = {0};
    for (uint32_t i = 0; i < e.buffers; i++)
        LW_PUSH(l->arena, arguments, "f32[]=0");
    for (const char *at = e.numbers; *at; at += strspn(at, " ")) {
        LW_PUSH(l->arena, arguments, lw_strndup(l->arena, at, strcspn(at, " ")));
        at += strcspn(at, " ");
    }
    LW_PUSH(l->arena, arguments, NULL);
    lw_options options = LW_OPTIONS_INIT;
    options.entry = e.kernel;
    options.arguments = arguments.items;
    options.block[0] = e.block;
    options.grid[0] = LW_MAX(e.grid, 1);
    options.sweep = e.sweep;
    lw_report *report = l->problem->status == LW_OK ? run_bundled(l, options, true) : NULL;
    if (!report)
        return;
    json_t *launches = lw_json_launches(l->arena, &report->launches, e.tape),
           *launch = json_array_get(launches, 0);
    json_t *mnemonics = lw_json_mnemonics(l->arena, report);
    json_object_set_new(launch, "code", code_of(launch, mnemonics, e.tape));
    json_decref(mnemonics);
    json_object_set_new(
        launch, "arguments",
        lw_json_list(l->arena, &(lw_strings){arguments.items, arguments.count - 1, 0}));
    json_object_del(launch, "lines");
    json_object_set(l->runs, e.name, launch);
    json_decref(launches);
    lw_report_free(report);
}

static void run_divergence(lab *l)
{
    for (uint32_t ways = 1; ways <= 8; ways *= 2) {
        for (uint32_t shift = 0; 1U << shift <= WARP; shift++) {
            const char *numbers = lw_format(l->arena, "%u %u 64", ways, shift);
            profile(l, (experiment){lw_format(l->arena, "paths/%u/%u", ways, shift), "paths",
                                    numbers, 1, .block = BUSY_BLOCK});
            profile(l, (experiment){lw_format(l->arena, "first-warp/%u/%u", ways, shift), "paths",
                                    numbers, 1, .block = WARP});
        }
    }
    profile(l, (experiment){"turns", "paths", "2 0 3", 1, .block = WARP, .tape = true});
}

static void run_scoreboard(lab *l)
{
    for (uint32_t warps = 1; warps <= 3; warps++)
        profile(l, (experiment){lw_format(l->arena, "load-then-use/%u", warps), "load_then_use",
                                "64", 2, .block = warps * SCHEDULERS_FULL, .tape = true});
    static const char *const kernels[] = {"one_by_one", "eight_at_once"};
    for (size_t i = 0; i < LW_COUNT(kernels); i++) {
        profile(l, (experiment){lw_format(l->arena, "%s/alone", kernels[i]), kernels[i], "64", 2,
                                .block = SCHEDULERS_FULL, .tape = true});
        profile(l, (experiment){lw_format(l->arena, "%s/card", kernels[i]), kernels[i], "64", 2,
                                .block = SCHEDULERS_FULL, .grid = WHOLE_CARD, .sweep = true});
    }
}

static void run_memory(lab *l)
{
    static const uint32_t steps[] = {1, 2, 4, 8, 16, 32, 33};
    for (const uint32_t *n = steps; n < steps + LW_COUNT(steps); n++) {
        const char *numbers = lw_format(l->arena, "%u 256", *n);
        if (*n <= WARP)
            profile(l, (experiment){lw_format(l->arena, "table/%u", *n), "look_up", numbers, 1,
                                    .block = BUSY_BLOCK});
        profile(l, (experiment){lw_format(l->arena, "global/%u", *n), "global_stride",
                                lw_format(l->arena, "%u", *n), 2, .block = WARP});
        profile(l, (experiment){lw_format(l->arena, "shared/%u", *n), "shared_stride", numbers, 1,
                                .block = BUSY_BLOCK, .tape = *n == WARP});
    }
}

static json_t *compare(lab *l, const char *left, const char *right)
{
    lw_options options = LW_OPTIONS_INIT;
    options.compare[0] = left;
    options.compare[1] = right;
    lw_report *report = l->problem->status == LW_OK ? run_bundled(l, options, false) : NULL;
    json_t *object = json_object();
    if (report)
        lw_json_add_annotations(l->arena, object, report);
    lw_report_free(report);
    return object;
}

static json_t *review_scratch(lw_arena *arena, bool swizzled)
{
    lw_descriptor_question question = {
        .known_words = 15, .wave = 64, .frame = SCRATCH_FRAME, .for_scratch = true};
    lw_descriptor_scratch(&question.descriptor, "gfx803", question.wave);
    if (!swizzled) {
        lw_descriptor_set(&question.descriptor, "SWIZZLE_ENABLE", 0);
        lw_descriptor_set(&question.descriptor, "STRIDE", SCRATCH_FRAME);
    }
    lw_descriptor_review review = lw_review_descriptor(arena, &question);
    return json_loads(lw_descriptor_json(arena, &review), 0, NULL);
}

static json_t *spell_tables(lw_arena *arena)
{
    json_t *list = json_array();
    for (uint32_t table = 0; table <= UINT8_MAX; table++) {
        lw_text text = {.arena = arena};
        lw_logic logic = lw_logic_of((uint8_t)table);
        lw_logic_print(&text, &logic, (const char *[]){"a", "b", "c"}, false);
        json_array_append_new(list, json_string(lw_text_string(&text)));
    }
    return list;
}

json_t *lw_run_lab(lw_arena *arena, lw_problem *problem)
{
    lab l = {arena, problem, json_object()};
    run_divergence(&l);
    run_scoreboard(&l);
    run_memory(&l);
    json_t *root = json_pack("{si ss so s{so so} s{so so} so}", "schema", 1, "source",
                             lw_embedded_file(lw_lab_files, "lab", ".cu").data, "runs", l.runs,
                             "suspects", "and", compare(&l, "lazy_and", "eager_and"), "min",
                             compare(&l, "ternary", "minimum"), "scratch", "swizzled",
                             review_scratch(arena, true), "plain", review_scratch(arena, false),
                             "lop3", spell_tables(arena));
    if (problem->status == LW_OK)
        return lw_must(root);
    json_decref(root);
    return NULL;
}
