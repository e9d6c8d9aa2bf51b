// From a job's file to modules: reads SPIR-V as it is, and takes source through a compiler once for
// each entry point, so that one that fails leaves the others.

#include "driver/amd.h"
#include "driver/cuda.h"
#include "driver/plan.h"

#include "isa/spirv/spirv.h"
#include "toolchain/cuda.h"

static lw_module *read_spirv(lw_arena *arena, const lw_loader *l, lw_bytes bytes, bool direct3d,
                             lw_problem *problem)
{
    const unsigned *block = l->run->options.block;
    lw_spirv_options options = {l->arguments, {block[0], block[1], block[2]}, direct3d};
    return lw_spirv_read(arena, bytes, &options, problem);
}

const char *lw_job_command(lw_arena *arena, const lw_run *run, const lw_job *job, const char *entry)
{
    lw_text text = {.arena = arena};
    lw_recipe recipe = job->recipe;
    const lw_options *options = &run->options;
    if (entry)
        recipe.entry = entry;
    lw_text_put(&text, job->config ? "lanewise check --no-config" : "lanewise check");
    lw_strings arguments = {0};
    if (job->config)
        lw_strings_append(arena, &arguments, &job->config->arguments);
    lw_strings_append(arena, &arguments, &run->arguments);
    for (uint32_t i = 0; i < arguments.count; i++) {
        lw_text_put(&text, " --arg ");
        lw_text_shell_word(&text, arguments.items[i]);
    }
    if (options->wave || (job->config && job->config->wave))
        lw_text_printf(&text, " --wave %u", options->wave ? options->wave : job->config->wave);
    if (options->target && job->language >= LW_OPENCL)
        lw_text_printf(&text, " --target %s", options->target);
    if (options->block[0])
        lw_text_printf(&text, " --block %u,%u,%u", options->block[0], options->block[1],
                       options->block[2]);
    lw_text_put(&text, options->possible ? " --possible" : "");
    lw_text_put(&text, options->level == LW_SEVERITY_HINT ? " --level hint" : "");
    lw_recipe_spell(&text, &recipe);
    lw_text_char(&text, ' ');
    lw_text_shell_word(&text, job->piped            ? "-"
                              : *recipe.path == '-' ? lw_format(arena, "./%s", recipe.path)
                                                    : recipe.path);
    return lw_text_string(&text);
}

void lw_job_fail(lw_run *run, lw_job *job, const lw_problem *problem, const char *entry)
{
    lw_error error = lw_error_from(&job->arena, problem, job->recipe.path);
    lw_problem ignored = {.arena = problem->arena};
    const lw_source_file *file =
        problem->line ? lw_files_open(run->files, problem->arena, error.place.file, &ignored)
                      : NULL;
    if (file && file->quotable) {
        error.place.excerpt = lw_source_line(&job->arena, file->source, problem->line);
        error.place.identity = lw_strdup(&job->arena, file->real_path);
    }
    if (job->varied)
        error.command = lw_job_command(&job->arena, run, job, entry);
    LW_PUSH(&job->arena, job->failures, error);
}

void lw_job_assume(lw_job *job, const char *what)
{
    if (!lw_strings_contain(&job->assumptions, what))
        LW_PUSH(&job->arena, job->assumptions, lw_strdup(&job->arena, what));
}

void lw_note_gaps(const lw_loader *l, const lw_strings *unknown, bool leaves_listing)
{
    for (uint32_t i = 0; i < unknown->count; i++)
        lw_job_assume(
            l->job,
            lw_format(l->arena,
                      "the instruction %s is not known, so its results count as possibly divergent",
                      unknown->items[i]));
    if (leaves_listing)
        lw_job_assume(
            l->job,
            "a branch goes to code that is not in the listing, and that code was not analysed");
}

static void visit_shader(const lw_loader *l, lw_arena *arena, const lw_unit *unit, lw_bytes spirv)
{
    lw_problem problem = {.arena = arena};
    lw_loader amd = *l;
    amd.arena = arena;
    amd.problem = &problem;
    uint32_t before = l->job->annotations.count;
    l->run->visit(arena, l->run, l->job, unit);
    if (l->job->annotations.count > before && spirv.size && l->run->report->annotates &&
        !l->run->report->compares)
        lw_load_through_radv(&amd, unit, spirv);
}

static void load_module(lw_loader *l, lw_language language, lw_problem *problem)
{
    lw_bytes bytes;
    LW_PUSH(&l->job->arena, l->job->identities, l->job->real_path);
    if (!lw_job_read(l->arena, l->run, l->job, &bytes, problem) ||
        (language == LW_TEXT_IR && !lw_decode_text(l->arena, bytes, &bytes, problem)))
        return;
    lw_unit unit = {.arguments = l->arguments};
    unit.module = language == LW_SPIRV ? read_spirv(l->arena, l, bytes, false, problem)
                                       : lw_module_parse(l->arena, bytes.data, problem);
    if (unit.module)
        visit_shader(l, l->arena, &unit, language == LW_SPIRV ? bytes : (lw_bytes){0});
}

static bool choose_tool(const lw_loader *l, lw_language language, lw_tool *tool,
                        lw_problem *problem)
{
    const char *choice = l->job->recipe.compiler;
    lw_compiler chosen = LW_DXC, compiler = language == LW_GLSL ? LW_GLSLANG : LW_SLANG;
    if (choice)
        lw_compiler_named(l->arena, choice, &chosen);
    if (language == LW_HLSL && chosen == LW_DXC) {
        *tool = lw_run_tool(l->run, LW_DXC, choice);
        // A DXC that was asked for and is missing is an error, not a reason to use another.
        if (tool->path || choice || lw_environment(l->arena, "LANEWISE_DXC"))
            compiler = LW_DXC;
    }
    *tool = lw_run_tool(l->run, compiler, chosen == compiler ? choice : NULL);
    return tool->path ||
           LW_FAIL(problem, LW_TOOL_MISSING, "%s was not found: %s (see `lanewise doctor`)",
                   tool->name, tool->missing);
}

// All the text with its conditions ignored: the fallback when a compiler cannot preprocess.
static lw_bytes all_text(lw_arena *arena, const lw_bundle *bundle)
{
    lw_text text = {.arena = arena};
    for (uint32_t i = bundle->members.count; i--;) {
        lw_text_put(&text, bundle->members.items[i].file->source->text);
        lw_text_char(&text, '\n');
    }
    return lw_text_bytes(&text);
}

static void skip_functions(const lw_loader *l, const lw_strings *names, const char *why)
{
    lw_text list = {.arena = &l->job->arena};
    for (uint32_t i = 0; i < names->count; i++)
        lw_text_printf(&list, "`%s`, %s", names->items[i], i + 1 < names->count ? "" : why);
    if (names->count)
        LW_PUSH(&l->job->arena, l->job->skipped, lw_text_string(&list));
}

static lw_entry_points find_hlsl_entries(const lw_loader *l, const lw_order *order,
                                         uint32_t file_stage, lw_problem *problem)
{
    const lw_recipe *recipe = &l->job->recipe;
    lw_problem trouble = {.arena = l->arena};
    lw_bytes text;
    if (!lw_compile(l->arena, l->workshop, order, &text, &trouble) &&
        trouble.status != LW_BAD_INPUT) {
        *problem = trouble;
        return (lw_entry_points){0};
    }
    lw_problem ignored = {.arena = l->arena};
    const lw_source *source = trouble.status == LW_OK && text.size
                                  ? lw_source_new(l->arena, recipe->path, text, &ignored)
                                  : NULL;
    if (!source)
        source = lw_source_new(l->arena, recipe->path, all_text(l->arena, order->bundle), problem);
    lw_entry_search search = {.name = recipe->entry,
                              .stage = file_stage,
                              .stage_is_given =
                                  recipe->profile && lw_stage_named(recipe->profile) != LW_NONE};
    lw_entry_points entries =
        source ? lw_find_entry_points(l->arena, source, &search) : (lw_entry_points){0};
    skip_functions(l, &search.doubtful,
                   search.doubtful.count > 1 ? "which may be entry points; -E analyses one"
                                             : "which may be an entry point; -E analyses it");
    skip_functions(l, &search.unread,
                   "since lanewise does not read that stage, such as a work graph's nodes");
    // Where the source is at fault, the compile that follows fails and says so.
    if (trouble.status != LW_OK && !trouble.line && !recipe->entry)
        LW_PUSH(&l->job->arena, l->job->skipped,
                lw_format(&l->job->arena,
                          "any entry point that a macro makes, since %s could not preprocess it",
                          order->tool->name));
    if (!entries.count && trouble.line)
        *problem = trouble;
    return entries;
}

static lw_entry_points find_entries(const lw_loader *l, const lw_order *order, lw_problem *problem)
{
    const lw_recipe *recipe = &l->job->recipe;
    uint32_t wanted = recipe->profile ? lw_stage_named(recipe->profile) : LW_NONE;
    uint32_t file_stage =
        wanted != LW_NONE ? wanted : lw_stage_of_file(l->arena, lw_path_name(recipe->path));
    lw_entry_points found = {0}, kept = {0};
    if (order->tool->compiler != LW_GLSLANG)
        found = find_hlsl_entries(l, order, file_stage, problem);
    else if (order->bundle->has_main && (!recipe->entry || lw_equal(recipe->entry, "main")))
        LW_PUSH(
            l->arena, found,
            (lw_entry_point){
                "main",
                lw_glsl_stage(l->arena, order->bundle->members.items[0].file->source, file_stage),
                0});

    // A profile picks among several entry points, and decides the stage of a single one.
    for (uint32_t i = 0; i < found.count; i++) {
        if (wanted != LW_NONE && found.count == 1)
            found.items[i].stage = wanted;
        if (wanted == LW_NONE || found.items[i].stage == wanted)
            LW_PUSH(l->arena, kept, found.items[i]);
    }
    return kept;
}

// Some compilers end the lane even where the language says that it stays as a helper: older DXC for
// `clip`, and older glslang for Vulkan 1.3.
static bool discard_demotes(const lw_order *order)
{
    const char *environment = order->recipe->target_env;
    return order->tool->compiler != LW_GLSLANG ||
           (environment && lw_is_one_of(environment, "vulkan1.3 vulkan1.4") &&
            !lw_recipe_option(order->recipe, "--discard-is-terminate"));
}

static void load_entry(lw_loader *l, lw_order order, const lw_entry_point *entry)
{
    lw_arena arena = {0};
    lw_problem problem = {.arena = &arena};
    lw_unit unit = {
        .bundle = order.bundle, .entry = order.entry = entry, .arguments = l->arguments};
    lw_module *module = NULL;
    lw_bytes bytes = {0};
    if (entry->stage == LW_NONE)
        lw_problem_set(
            &problem, LW_BAD_INPUT,
            "cannot tell the stage of `%s`; give it with -T, as in `-T ps_6_6` or `-T frag`",
            entry->name);
    else if (lw_compile(&arena, l->workshop, &order, &bytes, &problem))
        unit.module = module =
            read_spirv(&arena, l, bytes, order.tool->compiler != LW_GLSLANG, &problem);
    if (problem.status == LW_BAD_INPUT && !problem.line && entry->stage != LW_NONE)
        problem.message =
            lw_format(&arena, "for the entry point `%s`, %s", entry->name, problem.message);
    if (module && discard_demotes(&order))
        module->flags |= LW_DISCARD_DEMOTES;
    if (module)
        visit_shader(l, &arena, &unit, bytes);
    else
        lw_job_fail(l->run, l->job, &problem, entry->name);
    lw_arena_free(&arena);
}

// GLSL has to say its version, but its headers do not.
static lw_language settle_language(const lw_job *job, const lw_bundle *bundle, lw_language language)
{
    if (language != LW_HLSL_OR_GLSL && language != LW_NOT_A_SHADER)
        return language;
    const lw_source *source = bundle->members.items[0].file->source;
    bool glsl = bundle->glsl || lw_equal(job->recipe.compiler, "glslang");
    if (job->recipe.dialect == LW_GLSLANG)
        return LW_GLSL;
    for (uint32_t i = 0; !glsl && i < source->tokens.count; i++)
        glsl = lw_token_is_one_of(
            source, i, "gl_Position gl_FragColor gl_GlobalInvocationID gl_LocalInvocationID vec4");
    return glsl && (bundle->glsl || !job->recipe.profile) ? LW_GLSL : LW_HLSL;
}

static void load_source(lw_loader *l, lw_language language, lw_problem *problem)
{
    lw_job *job = l->job;
    lw_bundle bundle;
    lw_tool tool;
    if (!lw_bundle_gather(l->arena, l->run->files, &job->recipe, &bundle, problem))
        return;
    for (uint32_t i = 0; i < bundle.members.count; i++)
        LW_PUSH(&job->arena, job->identities, bundle.members.items[i].file->real_path);
    bool header = lw_is_header(job->recipe.path) ||
                  (language == LW_GLSL && !bundle.glsl && !job->recipe.profile);
    if (header && !job->recipe.entry && !job->varied) {
        job->no_entry = "it is a header, and no shader that was checked includes it";
        return;
    }
    const lw_source_file *file = bundle.members.items[0].file;
    if (file->ends_in_comment) {
        problem->line = LW_LAST(file->source->comments).line;
        lw_problem_set(problem, LW_BAD_INPUT, "this comment is never closed");
        return;
    }
    if (!choose_tool(l, settle_language(job, &bundle, language), &tool, problem))
        return;

    lw_order order = {&tool, &bundle, lw_bundle_key(&bundle), &job->recipe, NULL};
    if (lw_foreign_option(&order)) {
        lw_problem_set(problem, LW_UNSUPPORTED,
                       "the option `%s` could change the code, and %s, which compiles this shader, "
                       "has none like it",
                       lw_foreign_option(&order), tool.name);
        return;
    }
    lw_entry_points entries = find_entries(l, &order, problem);
    for (uint32_t i = 0; i < entries.count; i++)
        load_entry(l, order, &entries.items[i]);
    if (!entries.count && problem->status == LW_OK)
        job->no_entry = lw_explain_no_entry(&job->arena, &job->recipe);
}

const char *lw_explain_no_entry(lw_arena *arena, const lw_recipe *recipe)
{
    if (recipe->entry)
        return lw_format(arena, "it has no entry point named `%s`", recipe->entry);
    if (recipe->profile)
        return lw_format(arena, "it has no entry point for the profile `%s`", recipe->profile);
    return "it has no entry point that lanewise can find (-E and -T name one), and no shader that "
           "was checked includes it";
}

static void add_arguments(lw_arena *arena, lw_arguments *arguments, const lw_strings *texts)
{
    for (uint32_t i = 0; i < texts->count; i++) {
        lw_argument argument;
        if (lw_argument_parse(arena, texts->items[i], &argument, &(lw_problem){.arena = arena}))
            LW_PUSH(arena, arguments->list, argument);
    }
}

// Only a name that says nothing is worth reading the file for.
static lw_language find_language(const lw_loader *l)
{
    lw_arena arena = {0};
    lw_bytes bytes;
    const lw_recipe *recipe = &l->job->recipe;
    lw_language language =
        recipe->language ? lw_language_named(recipe->language) : lw_language_of(recipe->path);
    if (language == LW_NOT_A_SHADER && !l->job->recipe.profile &&
        lw_job_read(&arena, l->run, l->job, &bytes, &(lw_problem){.arena = &arena}))
        language = lw_language_by_content(&arena, l->job->recipe.path, bytes);
    lw_arena_free(&arena);
    return language;
}

void lw_job_load(lw_run *run, lw_job *job, lw_workshop *workshop)
{
    lw_arena arena = {0};
    lw_problem problem = {.arena = &arena};
    lw_arguments arguments = {0};
    lw_loader l = {.arena = &arena,
                   .run = run,
                   .job = job,
                   .workshop = workshop,
                   .arguments = &arguments,
                   .problem = &problem};
    if (job->config)
        add_arguments(&arena, &arguments, &job->config->arguments);
    add_arguments(&arena, &arguments, &run->arguments);
    if (arguments.list.count) {
        arguments.used = LW_NEW(&job->arena, bool, arguments.list.count);
        job->arguments_used = arguments.used + arguments.list.count - run->arguments.count;
    }

    lw_language language = job->language = find_language(&l);
    bool described = job->piped || job->varied || job->recipe.profile || job->recipe.entry ||
                     job->recipe.compiler;
    if (language == LW_NOT_A_SHADER && !described &&
        lw_file_info_of(job->recipe.path).kind != LW_MISSING)
        lw_problem_set(&problem, LW_UNSUPPORTED,
                       "lanewise does not know this kind of file; it reads HLSL, Slang, GLSL, "
                       "SPIR-V, CUDA, PTX, OpenCL C, HIP, and NVIDIA's and AMD's binaries and "
                       "listings, and -T makes "
                       "it take any name as a shader");
    else if (job->piped && !run->input.size)
        lw_problem_set(&problem, LW_BAD_INPUT, "standard input is empty");
    else if (language >= LW_CUDA_SOURCE)
        lw_load_cuda(&l, language);
    else if (language >= LW_OPENCL)
        lw_load_amd(&l);
    else if (language == LW_SPIRV || language == LW_TEXT_IR)
        load_module(&l, language, &problem);
    else
        load_source(&l, language, &problem);
    if (lw_recipe_option(&job->recipe, LW_CLANG_DEBUGGING))
        lw_job_assume(job, "-O0 was left out, since unoptimised code says little about what ships");
    if (problem.status != LW_OK)
        lw_job_fail(run, job, &problem, NULL);
    lw_arena_free(&arena);
}
