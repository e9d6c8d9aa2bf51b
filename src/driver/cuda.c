// From a CUDA input to listings: source and PTX are compiled, containers are opened, and cubins are
// disassembled.

#include "driver/cuda.h"

#include "driver/capture.h"
#include "driver/json_file.h"
#include "gpu/occupancy.h"
#include "toolchain/cuda.h"

#include "source/declarations.h"

#include <stdlib.h>
#include <string.h>

static bool find_tool(const lw_loader *l, lw_compiler compiler, lw_tool *tool)
{
    return lw_need_tool(l->run, compiler, tool, l->problem);
}

bool lw_list_cubin(lw_loader *l, lw_arena *arena, lw_bytes cubin, const char *ptx_path,
                   lw_listing *listing)
{
    lw_tool nvdisasm;
    lw_bytes text = l->run->disassembly;
    if (!text.data &&
        !(find_tool(l, LW_NVDISASM, &nvdisasm) &&
          lw_disassemble(arena, l->workshop, &nvdisasm, cubin, ptx_path, &text, l->problem)))
        return false;
    const char *placed = ptx_path ? lw_replace(arena, text.data, "\".nv_debug_ptx_txt\"",
                                               lw_format(arena, "\"%s\"", ptx_path))
                                  : text.data;
    if (lw_listing_parse(arena, placed, listing, l->problem))
        return true;
    l->problem->message = lw_format(
        l->arena, "lanewise cannot read line %u of what nvdisasm printed", l->problem->line);
    l->problem->line = 0;
    return false;
}

// Leaves out the kernels that belong to code for another architecture.
static void load_all_sections(lw_loader *l, const lw_listing *listing, const lw_cubin *cubin,
                              uint32_t architecture)
{
    uint32_t *architectures = LW_NEW(l->arena, uint32_t, listing->sections.count);
    for (uint32_t i = 0; i < listing->sections.count; i++) {
        const char *symbol = listing->sections.items[i].symbol;
        uint32_t rank = symbol ? lw_map_get_string(&l->claims, symbol) : LW_NONE;
        architectures[i] = rank == LW_NONE || rank == l->rank ? architecture : 0;
    }
    lw_load_sections(l, listing, cubin, architectures);
}

void lw_load_cubin(lw_loader *l, lw_bytes bytes, const lw_cubin *cubin, const char *ptx_path)
{
    lw_arena arena = {0};
    lw_listing listing;
    if (cubin->for_debugging)
        lw_job_assume(l->job, "it was compiled with -G, which hides most hazards and adds spills; "
                              "use -lineinfo instead");
    if (l->keep)
        l->keep(l, bytes);
    else if (cubin->functions.count && lw_list_cubin(l, &arena, bytes, ptx_path, &listing))
        load_all_sections(l, &listing, cubin, cubin->architecture);
    if (l->problem->status != LW_OK)
        l->problem->message = lw_strdup(l->arena, l->problem->message);
    lw_arena_free(&arena);
}

// A program's module may hold only variables.
bool lw_has_wanted_code(const lw_loader *l, const lw_cubin *cubin)
{
    return cubin->functions.count || (l->keep && cubin->variables.count);
}

static bool has_unresolved_call(const lw_problem *problem)
{
    return problem->status == LW_BAD_INPUT && (strstr(problem->message, "Unresolved extern") ||
                                               strstr(problem->message, "separate compilation"));
}

// A template with no instantiation and a function that nothing calls leave no code.
static void note_uncompiled(const lw_loader *l, const lw_cubin *cubin)
{
    const lw_source_file *file =
        l->job->recipe.entry || l->run->options.compare[0] || l->run->report->profiles
            ? NULL
            : lw_job_source(l->arena, l->run, l->job, l->job->real_path, NULL);
    if (!file)
        return;
    lw_strings compiled = {0},
               names = lw_find_qualified(l->arena, file->source, "__global__", false),
               unused = lw_find_qualified(l->arena, file->source, "__device__", true);
    lw_strings_append(l->arena, &names, &unused);
    for (uint32_t i = 0; i < cubin->functions.count; i++)
        LW_PUSH(l->arena, compiled, lw_demangle(l->arena, cubin->functions.items[i].symbol).word);
    lw_text list = {.arena = l->arena};
    for (uint32_t i = 0; i < names.count; i++)
        if (!lw_strings_contain(&compiled, names.items[i]))
            lw_text_printf(&list, "%s`%s`", list.size ? ", " : "", names.items[i]);
    if (list.size)
        lw_job_assume(l->job, lw_format(l->arena,
                                        "%s left no code to analyse; a template needs an "
                                        "instantiation, and a function a caller",
                                        lw_text_string(&list)));
}

static void note_options(const lw_loader *l, const char *architecture)
{
    const lw_strings *options = &l->job->recipe.nvcc_options;
    uint32_t architectures = 0;
    for (uint32_t i = 0; i < options->count; i++) {
        architectures +=
            lw_names_architecture(options->items[i]) &&
            !lw_equal(lw_nvcc_architecture(l->arena, &(lw_strings){options->items + i, 1, 1}),
                      architecture);
        if (lw_asks_for_debugging(options->items[i]))
            lw_job_assume(l->job,
                          "-G was left out, since unoptimised code says little about what ships");
    }
    if (architectures && !l->run->options.target)
        lw_job_assume(l->job, lw_format(l->arena,
                                        "the options name several architectures, and only %s was "
                                        "analysed; --target chooses",
                                        architecture));
}

const char *lw_nearest_architecture(const lw_loader *l, const char *architecture,
                                    const lw_problem *trouble)
{
    // Each is followed by one whose code it runs. CUDA 13 renamed sm_101 to sm_110.
    static const char *const pairs[][2] = {
        {"sm_88", "sm_86"},     {"sm_101", "sm_110"}, {"sm_101a", "sm_110a"},
        {"sm_101f", "sm_110f"}, {"sm_107", "sm_103"}, {"sm_107a", "sm_103f"},
        {"sm_107f", "sm_103f"}, {"sm_103", "sm_100"}, {"sm_121", "sm_120"}};
    if (trouble->status == LW_OK ||
        !(strstr(trouble->message, "Unsupported gpu architecture") ||
          strstr(trouble->message, "not defined for option 'gpu-name'")))
        return NULL;
    for (size_t i = 0; i < LW_COUNT(pairs); i++) {
        if (!lw_equal(architecture, pairs[i][0]))
            continue;
        lw_job_assume(l->job, lw_format(l->arena,
                                        "the installed compiler does not know %s, so the code is "
                                        "for %s, which runs there too",
                                        architecture, pairs[i][1]));
        return pairs[i][1];
    }
    return NULL;
}

// Tries each linkage until one leaves some code. `ptx` is NULL for the job's own source.
static void compile_and_load(lw_loader *l, const char *architecture, const lw_bytes *ptx,
                             const char *ptx_path)
{
    lw_tool tool;
    if (!find_tool(l, ptx ? LW_PTXAS : LW_NVCC, &tool))
        return;
    lw_cuda_order order = {&tool, &l->job->recipe, architecture, LW_WHOLE_PROGRAM};
    for (; order.linkage <= (ptx ? LW_SEPARATE : LW_EVERYTHING); order.linkage++) {
        lw_problem trouble = {.arena = l->arena};
        lw_bytes bytes;
        lw_cubin cubin = {0};
        bool made =
            ptx ? lw_compile_ptx(l->arena, l->workshop, &order, *ptx, &bytes, &trouble)
                : lw_compile_cuda(l->arena, l->workshop, l->run->files, &order, &bytes, &trouble);
        if (made && lw_cubin_read(l->arena, bytes, &cubin, &trouble) &&
            lw_has_wanted_code(l, &cubin)) {
            lw_load_cubin(l, bytes, &cubin, ptx_path);
            if (!ptx) {
                note_uncompiled(l, &cubin);
                note_options(l, architecture);
            }
            return;
        }
        const char *nearest = order.linkage == LW_WHOLE_PROGRAM
                                  ? lw_nearest_architecture(l, architecture, &trouble)
                                  : NULL;
        if (nearest) {
            compile_and_load(l, nearest, ptx, ptx_path);
            return;
        }
        if (trouble.status == LW_OK ||
            (order.linkage == LW_WHOLE_PROGRAM && has_unresolved_call(&trouble)))
            continue;
        if (order.linkage != LW_EVERYTHING) {
            *l->problem = trouble;
            l->problem->file = trouble.file ? lw_shown_path(l->arena, l->job, trouble.file) : NULL;
        }
        return;
    }
}

const char *lw_architecture_name(const lw_loader *l)
{
    return l->target ? l->target_name : lw_format(l->arena, "sm_%d", LW_DEFAULT_ARCHITECTURE);
}

const char *lw_ptx_directive(const char *ptx, const char *name)
{
    for (const char *at = ptx; (at = strstr(at, name)); at++) {
        const char *before = at, *after = at + strlen(name);
        while (before > ptx && strchr(" \t", before[-1]))
            before--;
        if ((before == ptx || before[-1] == '\n') && (*after == ' ' || *after == '\t'))
            return after + strspn(after, " \t");
    }
    return NULL;
}

static uint32_t ptx_architecture(const char *ptx)
{
    const char *own = lw_ptx_directive(ptx, ".target");
    return own && lw_starts_with(own, "sm_") ? (uint32_t)strtoul(own + 3, NULL, 10) : 0;
}

// PTX for a later or a particular machine is compiled for that one, unless the user says otherwise.
void lw_load_ptx(lw_loader *l, lw_bytes ptx, const char *path)
{
    const char *own = lw_ptx_directive(ptx.data, ".target"),
               *architecture = lw_architecture_name(l);
    l->ptx = ptx.data;
    uint32_t number = ptx_architecture(ptx.data);
    if (number && (l->target ? number == l->target : number > LW_DEFAULT_ARCHITECTURE))
        architecture = lw_strndup(l->arena, own, strspn(own, "sm_0123456789af"));
    compile_and_load(l, architecture, &ptx, lw_ptx_directive(ptx.data, ".loc") ? NULL : path);
}

// Bare lines do not say what they are for, but constant bank 0 is laid out differently on each.
static uint32_t guess_architecture(lw_loader *l, const char *text)
{
    uint32_t guess = l->target                                          ? l->target
                     : strstr(text, "LDCU") || strstr(text, "[0x37c]")  ? 120
                     : strstr(text, "[0x208]") && strstr(text, "desc[") ? 90
                                                                        : LW_DEFAULT_ARCHITECTURE;
    if (!l->target)
        lw_job_assume(l->job, lw_format(l->arena,
                                        "the listing names no architecture, so it was read as "
                                        "sm_%u; --target gives the real one",
                                        guess));
    return guess;
}

static void load_listing(lw_loader *l, const char *text)
{
    lw_listing listing;
    l->listing_path = l->job->recipe.path;
    if (lw_listing_parse(l->arena, text, &listing, l->problem) &&
        !lw_load_headed_listing(l, &listing))
        load_all_sections(l, &listing, NULL, guess_architecture(l, text));
}

// Triton keeps NAME.json beside NAME.cubin, with how the kernel is launched.
static void read_triton_launch(lw_loader *l)
{
    const char *own = l->job->recipe.path,
               *path = lw_format(l->arena, "%.*s.json",
                                 (int)(strlen(own) - strlen(lw_path_suffix(own))), own);
    bool grouped =
        lw_file_info_of(lw_path_join(l->arena, lw_path_folder(l->arena, path),
                                     lw_format(l->arena, "__grp__%s", lw_path_name(path))))
            .kind == LW_REGULAR;
    lw_problem ignored = {.arena = l->arena};
    json_t *root = lw_file_info_of(path).kind == LW_REGULAR
                       ? lw_read_json(l->arena, path, grouped ? l->problem : &ignored)
                       : NULL;
    json_int_t warps = json_integer_value(json_object_get(root, "num_warps")),
               shared = json_integer_value(json_object_get(root, "shared"));
    if (warps > 0 && warps <= LW_LARGEST_BLOCK / 32 && shared >= 0 && shared <= INT32_MAX) {
        l->threads = (uint32_t)warps * 32;
        l->dynamic_shared = l->run->options.shared_bytes ? l->dynamic_shared : (uint32_t)shared;
    }
    lw_bytes ptx = {0};
    if (root &&
        lw_file_read(l->arena,
                     lw_format(l->arena, "%.*sptx", (int)(strlen(path) - strlen("json")), path),
                     &ptx, &ignored))
        l->ptx = ptx.data;
    json_decref(root);
}

bool lw_settle_target(lw_loader *l)
{
    const char *target = l->run->options.target;
    if (!target || lw_equal_folded(target, "nvidia"))
        target = lw_nvcc_architecture(l->arena, &l->job->recipe.nvcc_options);
    if (!target)
        return true;
    l->target_name = lw_target_architecture(l->arena, target, &l->target);
    if (!l->target_name)
        return LW_FAIL(
            l->problem, LW_BAD_USAGE,
            "CUDA code cannot be judged for the target `%s`; name one of NVIDIA's, such as sm_86",
            target);
    return lw_architecture_of(l->target) ||
           LW_FAIL(l->problem, LW_UNSUPPORTED,
                   "lanewise does not know %s; it reads sm_75, 80, 86 to 90, 100, 101, 103, 107, "
                   "110, 120 and 121",
                   l->target_name);
}

void lw_load_cuda(lw_loader *l, lw_language language)
{
    lw_job *job = l->job;
    const unsigned *block = l->run->options.block;
    lw_bytes bytes = {0};
    l->dynamic_shared = l->run->options.shared_bytes;
    l->setup = l->run->capture ? &l->run->capture->setup : NULL;
    l->compiled = language == LW_CUDA_SOURCE;
    LW_PUSH(&job->arena, job->identities, job->real_path);
    if ((double)block[0] * block[1] * block[2] > LW_LARGEST_BLOCK)
        lw_problem_set(l->problem, LW_BAD_USAGE, "a CUDA block can have at most %d threads",
                       LW_LARGEST_BLOCK);
    if (l->problem->status != LW_OK || !lw_settle_target(l) ||
        (language != LW_CUDA_SOURCE && !lw_job_read(l->arena, l->run, job, &bytes, l->problem)) ||
        ((language == LW_PTX || language == LW_SASS) &&
         !lw_decode_text(l->arena, bytes, &bytes, l->problem)))
        return;
    if (language == LW_PTX || language == LW_CUBIN)
        read_triton_launch(l);

    if (language == LW_CUDA_SOURCE)
        compile_and_load(l, lw_architecture_name(l), NULL, NULL);
    else if (language == LW_PTX)
        lw_load_ptx(l, bytes, job->recipe.path);
    else if (language == LW_SASS)
        load_listing(l, bytes.data);
    else
        lw_load_binary(l, bytes, language == LW_CUBIN);
    if (!l->found && l->problem->status == LW_OK)
        job->no_entry = lw_explain_no_kernel(l, language);
}
