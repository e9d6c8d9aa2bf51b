#include "dialects/dialects.h"
#include "fuzz.h"

#include "api/commands.h"
#include "calculators/lop3.h"
#include "fixes/fixes.h"
#include "fixes/patch.h"
#include "host/launches.h"
#include "input/triton.h"
#include "isa/amd/amd.h"
#include "launch/capture.h"
#include "launch/npy.h"
#include "lsp/lsp.h"
#include "project/card_file.h"
#include "report/diff.h"
#include "source/declarations.h"
#include "toolchain/slang/listing.h"
#include "toolchain/slang/preprocessor.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BUDGET = 4000, // warp instructions, so that an endless loop costs little
    MEMORY = 64 << 20,
    MOST_CAPTURED = 1 << 20,
};

static char folder[] = "/tmp/lanewise-fuzz-XXXXXX";

/// What is given to one call.
typedef struct subject {
    const char *name; // whose suffix says what the bytes are
    lw_bytes bytes, disassembly;
    lw_options options;
    const lw_capture *capture; // to replay, or NULL
} subject;

static void save(const char *path, lw_bytes bytes)
{
    lw_arena arena = {0};
    if (!lw_file_write(path, bytes, &(lw_problem){.arena = &arena}))
        abort();
}

// Takes what comes before the first zero byte.
static lw_bytes take_part(lw_bytes *input)
{
    lw_bytes part = {input->data, strlen(input->data)};
    size_t taken = LW_MIN(part.size + 1, input->size);
    *input = (lw_bytes){input->data + taken, input->size - taken};
    return part;
}

// Whatever went in, what comes out is JSON, and has nothing for a terminal or a CI runner to obey.
static void render(lw_report *report)
{
    static const lw_rendering texts[] = {LW_RENDER_TEXT, LW_RENDER_FAILURES, LW_RENDER_GITHUB},
                              objects[] = {LW_RENDER_JSON, LW_RENDER_SARIF};
    size_t others = report && !report->is_annotation && !report->is_profile;
    for (size_t i = 0; report && i < 2 + others; i++) {
        const char *text = lw_report_render(report, texts[i], false);
        if (strpbrk(text, "\033\r\a\b") || strstr(text, "##["))
            abort();
        for (const char *line = text; i < 2 && *line; line += strcspn(line, "\n"))
            if (lw_starts_with(line += strspn(line, " \n"), "::"))
                abort();
    }
    for (size_t i = 0; report && i < 1 + others; i++)
        json_decref(lw_must(json_loads(lw_report_render(report, objects[i], false), 0, NULL)));
}

typedef enum command {
    CHECK,
    ANNOTATE,
    PROFILE,
    REPLAY
} command;

static void run_command(lw_call *call, subject s, command what)
{
    if (what == PROFILE || what == REPLAY) {
        lw_profile_settings settings = lw_begin_profile(call);
        settings.memory = MEMORY;
        settings.budget = BUDGET;
        settings.hashes_memory = s.capture;
        lw_profile_path(call, s.name, s.capture, &settings);
    } else if (lw_call_plan_paths(call, (const char *[]){s.name, NULL})) {
        if (what == ANNOTATE)
            lw_annotate_plan(call);
        else
            lw_analyse_plan(call, (lw_products){.findings = true,
                                                .annotations = true,
                                                .named_values = true,
                                                .costs = true});
    }
}

static lw_report *perform(subject s, command what)
{
    lw_call call;
    lw_report *report = NULL;
    s.options.size = sizeof s.options;
    s.options.no_config = s.options.no_cache = s.options.possible = s.options.instructions = 1;
    s.options.jobs = s.options.budget_millions = 1;
    s.options.level = LW_SEVERITY_HINT;
    if (what != REPLAY)
        save(s.name, s.bytes);
    if (lw_call_begin(&call, &s.options)) {
        call.settings.disassembly = s.disassembly;
        run_command(&call, s, what);
    }
    lw_call_end(&call, &report, NULL);
    render(report);
    return report;
}

// A first try says which values it needs, and the second gives them.
static void profile(lw_arena *arena, subject s)
{
    static const char ASKED[] = "=VALUE";
    lw_strings arguments = {0};
    s.options.grid[0] = 2;
    s.options.counts_only = s.bytes.size % 4 != 0;
    lw_report *report = perform(s, PROFILE);
    const char *message = report && report->failures.count ? report->failures.items[0].reason : "";
    for (const char *end = message; (end = strstr(end, ASKED)); end++) {
        const char *start = end;
        while (start > message && start[-1] != ' ')
            start--;
        LW_PUSH(arena, arguments, lw_format(arena, "%.*s=40", (int)(end - start), start));
    }
    LW_PUSH(arena, arguments, NULL);
    s.options.arguments = arguments.items;
    lw_report_free(report);
    if (arguments.count > 1)
        lw_report_free(perform(s, PROFILE));
}

static void analyse_and_run(lw_arena *arena, subject s, bool runs)
{
    lw_report *report = perform(s, s.bytes.size % 3 ? CHECK : ANNOTATE);
    if (runs && report && report->analysed)
        profile(arena, s);
    lw_report_free(report);
}

static void take_spirv(lw_arena *arena, lw_bytes input)
{
    analyse_and_run(arena, (subject){.name = "input.spv", .bytes = input}, true);
}

// The input is what nvdisasm would print, a zero, and the cubin.
static void take_cubin(lw_arena *arena, lw_bytes input)
{
    lw_bytes listing = take_part(&input);
    lw_find_code_objects(arena, input);
    lw_has_compressed_bundle(input);
    analyse_and_run(arena, (subject){"input.cubin", input, listing, {.block = {64}}, NULL}, true);
}

static void take_sass(lw_arena *arena, lw_bytes input)
{
    analyse_and_run(arena, (subject){"input.sass", input, {0}, {.block = {64}}, NULL}, true);
}

static void take_amd(lw_arena *arena, lw_bytes input)
{
    lw_is_amd_listing(input.data);
    lw_amd_listing listing = lw_amd_parse(arena, input.data, 0);
    lw_amd_find_spirv_offsets(arena, &listing, input.data, 0);
    analyse_and_run(arena, (subject){.name = "input.amdgcn", .bytes = input}, false);
}

// msgpack reserves room for all the items that an array or a map claims, and touches only those
// that are there. libFuzzer would count that as running out of memory.
static bool claims_many_items(lw_bytes input)
{
    for (size_t i = 0; i < input.size; i++) {
        uint8_t tag = (uint8_t)input.data[i];
        if ((tag == 0xdd || tag == 0xdf) && lw_number_at(input, i + 1, 2))
            return true;
    }
    return false;
}

static void take_code_object(lw_arena *arena, lw_bytes input)
{
    lw_has_compressed_bundle(input);
    lw_amd_parts objects = lw_find_code_objects(arena, input);
    for (uint32_t i = 0; i < objects.count && !claims_many_items(objects.items[i].bytes); i++) {
        lw_amd_listing listing = lw_amd_parse(arena, "k: ; -- Begin function k\n s_endpgm\n", 0);
        lw_amd_read_notes(arena, objects.items[i].bytes, &listing);
        lw_amd_clear_sgpr_counts(arena, objects.items[i].bytes);
        const lw_amd_options options = {.processor = lw_processor_named("gfx1030"), .name = "k"};
        lw_amd_lower(arena, &listing, listing.functions.items, &options,
                     &(lw_amd_lowering_stats){0}, &(lw_problem){.arena = arena});
    }
}

static void take_ir(lw_arena *arena, lw_bytes input)
{
    analyse_and_run(arena, (subject){.name = "input.lwir", .bytes = input}, false);
}

static void search_line(lw_arena *arena, const lw_source *source, uint32_t token)
{
    const lw_token *t = lw_token_at(source, token);
    const char *word = lw_token_text(arena, source, token);
    uint32_t column = t->line ? lw_source_column(source, t->line, t->offset) : 0;
    lw_span test = {0};
    lw_span spans[] = {lw_find_macro(source, t->line),
                       lw_find_line(source, t->line),
                       lw_find_statement(source, t->line, column),
                       lw_find_branch(source, t->line, column, &test),
                       lw_find_call(source, t->line, column, word),
                       lw_find_name(source, t->line, column, word),
                       lw_find_input(source, "main", word),
                       lw_find_register(source, word)};
    for (size_t i = 0; i < LW_COUNT(spans); i++)
        if (spans[i].source && !lw_spans_match(spans[i], test))
            lw_span_text(arena, spans[i]);
    lw_find_lookups(arena, source, t->line, token % 3, word, token % 2);
    lw_find_subscripts(arena, source, t->line);
    lw_find_parameters(arena, source, word, t->line);
    lw_find_entry_points(arena, source, &(lw_entry_search){.name = word, .stage = LW_NONE});
    lw_declares(source, "__shared__", word);
    lw_declares_pointer(source, word);
}

// Makes each kind of fix at a token, and writes it as a diff.
static void make_fixes(lw_arena *arena, const lw_source *source, uint32_t token)
{
    lw_known_file file = {"a.cu", "a.cu", source, source};
    lw_known_files files = {&file, 1, 1};
    lw_file_line at = {&file, LW_MAX(lw_token_at(source, token)->line, 1)};
    const char *word = lw_token_text(arena, source, token);
    lw_fix fixes[10] = {
        lw_use_floats(arena, &(lw_source_list){&source, 1, 1}, &(lw_file_lines){&at, 1, 1}, true),
        lw_use_intrinsics(arena, &(lw_file_lines){&at, 1, 1}),
        {.edits = lw_set_constant(arena, &files, word, "1")}};
    if (lw_loop_around(at) != LW_NONE)
        fixes[3] = lw_unroll_loop(arena, &file, lw_loop_around(at), 4);
    lw_strings names = lw_tiles_on(arena, at);
    lw_tile tile;
    if (names.count && lw_find_tile(arena, at, names.items[0], &tile)) {
        fixes[4] = lw_pad_tile(arena, &tile, 16);
        fixes[5] = lw_swizzle_tile(arena, &tile, 4);
    }
    names = lw_find_qualified(arena, source, "__global__", false);
    lw_kernel_source kernel;
    if (names.count && lw_find_kernel_source(&files, names.items[0], at, &kernel)) {
        const lw_scaling halved[] = {{1, 2}, {2, 1}, {1, 1}};
        fixes[6] = lw_restrict_pointers(arena, &kernel);
        fixes[7] = lw_make_grid_constant(arena, &kernel, word);
        fixes[8] = lw_bound_launch(arena, &kernel, 256, 2);
        fixes[9].edits = lw_scale_launch(arena, &kernel, halved, halved);
    }
    lw_text_edits all = {0};
    for (size_t i = 0; i < LW_COUNT(fixes); i++)
        lw_append_edits(arena, &all, &fixes[i].edits);
    lw_write_file_diff(&(lw_text){.arena = arena}, "a.cu", (lw_bytes){source->text, source->size},
                       "a.cu", &all);
}

// Does all that is done to HLSL for Slang, as if that gave each error that has a rewrite.
static void translate(lw_arena *arena, const char *copy, lw_bytes input)
{
    static const uint32_t numbers[] = {30011, 30015, 30019, 33070, 30019, 30027,
                                       30200, 31200, 39999, 40013, 57002};
    static const char *const texts[] = {
        "'" HLSL_PROBE "' of type (vector<float,2>, S) of type 'int' got 'vector<int,2>'",
        "lanewise narrow_h of type (float[2]) 'typeof(S)' got 'S'"};
    hlsl_preprocessed source = hlsl_preprocess(arena, "copies", copy, &(lw_strings){0});
    hlsl_shader s = hlsl_start(arena, source.tokens, "main");
    for (uint32_t round = 0; round < LW_COUNT(texts) && hlsl_rewrite(&s); round++) {
        for (uint32_t i = 0; i < s.tokens.count; i += 1 + s.tokens.count / 64) {
            hlsl_error errors[LW_COUNT(numbers) + 1] = {0};
            for (size_t k = 0; k < LW_COUNT(numbers); k++)
                errors[k] = (hlsl_error){numbers[k], i, texts[round], NULL};
            for (size_t k = 0; k < LW_COUNT(numbers); k++)
                hlsl_answer(&s, &errors[k]);
        }
        hlsl_write_listing(arena, &s);
        hlsl_separate_narrow_overloads(&s, &(hlsl_error){31200, 1, texts[1], NULL}, 1);
    }
    hlsl_restore_places(arena, &s, &source.files, input);
    lw_arena_free(&s.outline_arena);
}

// The compiler rejects each of the first lines in turn, until the guesses run out.
static void guess_all(lw_arena *arena, const lw_shader *shader, lw_shader_part *part)
{
    for (uint32_t i = 0; i < 12; i++) {
        lw_problem rejection = {.status = LW_BAD_INPUT,
                                .file = shader->recipe.path,
                                .line = 1 + i / 2,
                                .cause = i % 2 ? LW_CAUSE_REDEFINED_BUILT_IN : LW_CAUSE_OTHER};
        while (lw_guess_again(arena, shader, part, &rejection))
            continue;
    }
    lw_source_set_key(&part->source_set);
}

static void take_dialect(lw_arena *arena, lw_bytes input)
{
    static const char *const languages[] = {"hlsl", "glsl", "shader"};
    lw_files *files = lw_files_new();
    const lw_recipe recipe = {.path = "input.glsl"};
    save(recipe.path, input);
    for (size_t i = 0; i < LW_COUNT(languages); i++) {
        lw_shader shader;
        if (!lw_open_shader(arena, files, &recipe, languages[i], &shader,
                            &(lw_problem){.arena = arena}))
            continue;
        lw_is_shader_text(shader.source_set.copies.items[0].file->source);
        lw_find_variants(arena, files, &recipe, languages[i]);
        lw_shader_parts parts = shader.dialect
                                    ? lw_divide_shader(arena, &shader, &(lw_notes){.arena = arena})
                                    : (lw_shader_parts){0};
        for (uint32_t k = 0; k < parts.count; k++)
            guess_all(arena, &shader, &parts.items[k]);
    }
    lw_files_free(files);
}

// The text is a shader that includes itself, and also what a compiler said of it.
static void take_source(lw_arena *arena, lw_bytes input)
{
    lw_files *files = lw_files_new();
    lw_problem problem = {.arena = arena};
    lw_recipe recipe = {.path = "input.hlsl"};
    lw_source_set source_set;
    save(recipe.path, input);
    lw_language_by_content(arena, "input", input);
    if (lw_source_set_gather(arena, files, &recipe, &source_set, &problem)) {
        const lw_source *source = source_set.copies.items[0].file->source;
        lw_tool tool = {.compiler = (lw_compiler)(input.size % 3), .name = "the compiler"};
        lw_compile_request request = {.tool = &tool,
                                      .source_set = &source_set,
                                      .key = lw_source_set_key(&source_set),
                                      .recipe = &recipe,
                                      .entry = &(lw_entry_point){.name = "main"}};
        lw_find_entry_points(arena, source, &(lw_entry_search){.stage = LW_NONE});
        lw_stage_of_file(arena, lw_token_text(arena, source, 0));
        lw_find_qualified(arena, source, "__device__", true);
        for (uint32_t i = 0; i <= source->tokens.count; i += 1 + source->tokens.count / 24) {
            search_line(arena, source, i);
            make_fixes(arena, source, i);
        }
        lw_folder_make(arena, "copies");
        lw_source_set_write(arena, &source_set, tool.compiler, NULL, "copies", &problem);
        translate(arena, source_set.copies.items[0].name, input);
        lw_folder_remove(arena, "copies");
        lw_blames_source(arena, &request, source->text);
        lw_explain_rejection(arena, &request, source->text, &problem);
    }
    lw_files_free(files);
}

static void take_npy(lw_arena *arena, lw_bytes input)
{
    lw_element element, again;
    lw_shape shape, same;
    uint8_t *data = NULL;
    lw_problem problem = {.arena = arena};
    if (!lw_npy_read(arena, input, &element, &shape, &data, &problem))
        return;
    lw_bytes header = lw_npy_header(arena, element, &shape);
    lw_text copy = {.arena = arena};
    lw_text_add(&copy, header.data, header.size);
    lw_text_add(&copy, (const char *)data, lw_shape_count(&shape) * element.bytes);
    if (!lw_npy_read(arena, lw_text_bytes(&copy), &again, &same, &data, &problem) ||
        lw_shape_count(&same) != lw_shape_count(&shape) || again.bytes != element.bytes)
        abort();
}

// The input is capture.json, a zero, and what take_cubin takes. The memory is zeros.
static void take_capture(lw_arena *arena, lw_bytes input)
{
    lw_bytes description = take_part(&input), listing = take_part(&input);
    json_t *root = json_loads(description.data, 0, NULL), *list = json_object_get(root, "memory");
    lw_folder_make(arena, "capture");
    save("capture/" LW_CAPTURE_NAME, description);
    save("capture/" LW_CAPTURED_CUBIN, input);
    for (uint32_t i = 0; i < json_array_size(list); i++) {
        size_t size = (size_t)json_integer_value(json_object_get(json_array_get(list, i), "size"));
        if (size <= MOST_CAPTURED)
            save(lw_captured_memory(arena, "capture", i),
                 (lw_bytes){LW_NEW(arena, char, size), size});
    }
    json_decref(root);
    lw_capture capture;
    if (lw_open_capture(arena, "capture", &capture, &(lw_problem){.arena = arena})) {
        subject s = {"capture/" LW_CAPTURED_CUBIN,
                     {0},
                     listing,
                     lw_replay_options(&capture, NULL, false),
                     &capture};
        s.options.counts_only = description.size % 4 != 0;
        lw_report_free(perform(s, REPLAY));
    }
    lw_close_capture(&capture);
    lw_folder_remove(arena, "capture");
}

// Lines of JSON are framed, so that changes to them get past the header. Anything else goes as it
// is.
static void take_lsp(lw_arena *arena, lw_bytes input)
{
    lw_text framed = {.arena = arena};
    for (const char *at = input.data; *input.data == '{' && *at; at += strspn(at, "\n")) {
        int size = (int)strcspn(at, "\n");
        lw_text_printf(&framed, "Content-Length: %d\r\n\r\n%.*s", size, size, at);
        at += size;
    }
    save("input.lsp", framed.size ? lw_text_bytes(&framed) : input);
    FILE *in = lw_must(fopen("input.lsp", "rb")), *out = lw_must(fopen("/dev/null", "wb"));
    lw_serve_editor(&(lw_options){.size = sizeof(lw_options), .no_config = 1}, in, out);
    fclose(in);
    fclose(out);
}

// The input is an --arg on each line, a zero, and what take_cubin takes.
static void take_arguments(lw_arena *arena, lw_bytes input)
{
    lw_bytes lines = take_part(&input), listing = take_part(&input);
    lw_strings lists[2] = {0};
    for (const char *at = lines.data; *at; at += strcspn(at, "\n"), at += *at != 0)
        LW_PUSH(arena, lists[*at == '$'],
                lw_strndup(arena, at + (*at == '$'), strcspn(at + (*at == '$'), "\n")));
    LW_PUSH(arena, lists[0], NULL);
    LW_PUSH(arena, lists[1], NULL);
    subject s = {
        listing.size ? "input.cubin" : "input.spv",
        input,
        listing,
        {.arguments = lists[0].items, .symbols = lists[1].items, .counts_only = 1, .block = {32}},
        NULL};
    lw_report_free(perform(s, lines.size % 4 ? PROFILE : CHECK));
}

static void take_lop3(lw_arena *arena, lw_bytes input)
{
    lw_formula formula, again;
    lw_problem problem = {.arena = arena};
    lw_text text = {.arena = arena};
    if (!lw_formula_parse(arena, input.data, &formula, &problem))
        return;
    lw_lop3_sequence sequence = lw_lop3_search(formula.table);
    lw_logic first = lw_logic_of(sequence.steps[0].table);
    lw_logic_print(&text, &first, (const char *[]){"a", "b", "c"}, input.size % 2);
    if (sequence.count > LW_COUNT(sequence.steps) ||
        !lw_formula_parse(arena, lw_text_string(&text), &again, &problem))
        abort();
}

static void compare(lw_arena *arena, const lw_report *old, const lw_report *new)
{
    lw_text text = {.arena = arena};
    lw_diff diff = lw_diff_reports(arena, old, new);
    lw_write_diff(&text, &diff, true, false);
    lw_write_diff_json(&text, &diff);
}

// The input is read as each kind of JSON file: a saved result, a baseline, a configuration, a
// compilation database and a card. A second result may follow a zero.
static void take_json(lw_arena *arena, lw_bytes input)
{
    static const char *const paths[] = {"input.json", "second.json", NULL};
    lw_options options = {.size = sizeof options, .jobs = 1, .no_config = 1};
    lw_report *reports[4] = {0};
    lw_card card;
    lw_call call;
    save(paths[0], take_part(&input));
    save(paths[1], input);
    lw_merge_results(paths, &options, &reports[0], NULL);
    for (size_t i = 0; i < 2; i++)
        lw_measure_path(paths[i], &options, &reports[1 + i], NULL);
    if (reports[1] && reports[2])
        compare(arena, reports[1], reports[2]);
    options.baseline = paths[0];
    lw_merge_results(paths + 1, &options, &reports[3], NULL);
    render(reports[0]);
    for (size_t i = 0; i < LW_COUNT(reports); i++)
        lw_report_free(reports[i]);
    lw_config_read(arena, paths[0], &(lw_problem){.arena = arena});
    lw_card_read(arena, paths[0], &card, &(lw_amd_card){0}, &(lw_problem){.arena = arena});
    if (lw_call_begin(&call, &options))
        lw_call_plan_paths(&call, (const char *[]){paths[0], NULL});
    lw_call_end(&call, NULL, NULL);
}

// The text is a list of each kind, and a property sheet that it may import.
static void take_list(lw_arena *arena, lw_bytes input)
{
    lw_files *files = lw_files_new();
    lw_strings read = {0};
    lw_files_allow_quoting(files, ".");
    save("a.cfg", input);
    save("a.vcxproj", input);
    save("a.props", input);
    lw_find_listed(&(lw_lists){.folder_ids.arena = arena}, files, "a.hlsl", &read);
    lw_files_free(files);
}

// A zero parts the dumps of two files.
static void take_gimple(lw_arena *arena, lw_bytes input)
{
    lw_bytes first = take_part(&input);
    lw_host_file files[] = {{"a.cu", "/a.cu", lw_read_gimple(arena, first.data)},
                            {"b.cu", "/b.cu", lw_read_gimple(arena, input.data)}};
    lw_host_program program = lw_link_host_files(arena, files, LW_COUNT(files));
    lw_source_launches launches = lw_find_source_launches(arena, &program);
    lw_distinct_launches(arena, &launches);
}

static void take_triton(lw_arena *arena, lw_bytes input)
{
    lw_parse_triton_parameters(arena, take_part(&input).data);
}

static const fuzz_target targets[] = {
    {"spirv", take_spirv, FUZZ_INSTRUCTIONS},
    {"cubin", take_cubin, FUZZ_BYTES},
    {"sass", take_sass, FUZZ_LINES},
    {"amd", take_amd, FUZZ_LINES},
    {"code-object", take_code_object, FUZZ_BYTES},
    {"ir", take_ir, FUZZ_LINES},
    {"source", take_source, FUZZ_LINES},
    {"dialect", take_dialect, FUZZ_LINES},
    {"npy", take_npy, FUZZ_BYTES},
    {"capture", take_capture, FUZZ_LINES},
    {"lsp", take_lsp, FUZZ_LINES},
    {"arguments", take_arguments, FUZZ_LINES},
    {"lop3", take_lop3, FUZZ_BYTES},
    {"list", take_list, FUZZ_LINES},
    {"json", take_json, FUZZ_LINES},
    {"gimple", take_gimple, FUZZ_LINES},
    {"triton", take_triton, FUZZ_BYTES},
};

static void leave_folder(void)
{
    lw_arena arena = {0};
    lw_folder_remove(&arena, folder);
    lw_arena_free(&arena);
}

const fuzz_target *fuzz_begin(const char *name)
{
    static const char *const tools[] = {"LANEWISE_DXC",   "LANEWISE_SLANGC",    "LANEWISE_GLSLANG",
                                        "LANEWISE_NVCC",  "LANEWISE_PTXAS",     "LANEWISE_NVDISASM",
                                        "LANEWISE_CLANG", "LANEWISE_CUOBJDUMP", "LANEWISE_OBJDUMP"};
    for (size_t i = 0; i < LW_COUNT(tools); i++)
        setenv(tools[i], "./none", 1);
    for (size_t i = 0; i < LW_COUNT(targets); i++)
        if (lw_equal(name, targets[i].name) && mkdtemp(folder) && !chdir(folder) &&
            !atexit(leave_folder))
            return &targets[i];
    fprintf(stderr, "cannot start the fuzz target `%s`\n", name ? name : "");
    exit(2);
}

void fuzz_take(const fuzz_target *target, const void *data, size_t size)
{
    lw_arena arena = {0};
    char *copy = LW_NEW(&arena, char, size + 1);
    target->take(&arena, (lw_bytes){size ? memcpy(copy, data, size) : copy, size});
    lw_arena_free(&arena);
}
