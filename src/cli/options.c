// The commands' options, as one table that drives the parsing, the help and the completions.

#include "cli/cli.h"

#include "result/result.h"
#include "toolchain/cuda.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct parser {
    lw_arena *arena;
    cli_command command;
    cli_request request;
    lw_strings include_dirs, empty_includes, defines, arguments, nvcc_options, symbols, samplers,
        saves;
    lw_strings libraries, library_folders, trips, tries, tensor_maps;
    const char *format, *level, *fail_on, *block, *grid, *cluster, *clock, *sweep;
    int help, statistics;
} parser;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): this is the order in which a row reads
typedef struct option {
    unsigned commands;
    const char *letter, *name, *value; // `value` is NULL for a switch
    enum {
        SWITCH,
        TEXT,
        NUMBER,
        SIZE, // may be 0
        PAIR,
        LIST,
        CHOICE,  // `value` lists the words, between bars
        ORDERED, // goes in a list of settings, since its order among others matters
        HEADING
    } kind;
    size_t offset;
    const char *summary;
} option;

#define OPTION(member) offsetof(parser, request.options.member)
#define OVERRIDES offsetof(parser, request.overrides)

enum {
    FINDING = CLI_CHECK | CLI_MERGE,
    LAUNCHING = CLI_PROFILE | CLI_TUNE,
    CACHING = CLI_CHECK | CLI_ANNOTATE | CLI_COST | LAUNCHING | CLI_DIFF,
    COMPILING = CACHING | CLI_LSP,
    PRINTING = CACHING | CLI_MERGE,
    ANALYSING = PRINTING | CLI_LSP,
    EVERY = ANALYSING | CLI_DESCRIPTOR | CLI_LOP3 | CLI_LAB | CLI_INIT,
};

static const option options[] = {
    {COMPILING, NULL, "Compiling", NULL, HEADING, 0, NULL},
    {CACHING, "-E", "--entry", "NAME", TEXT, OPTION(entry), "Only this entry point"},
    {CACHING, NULL, "--kernel", "NAME", TEXT, OPTION(entry),
     "Only this CUDA kernel, by its demangled name; * is a wildcard"},
    {COMPILING, "-T", "--profile", "PROFILE", TEXT, OPTION(profile),
     "A profile such as ps_6_6, or a stage such as frag"},
    {COMPILING, "-I", "--include", "FOLDER", LIST, offsetof(parser, include_dirs),
     "Look here for includes"},
    {COMPILING, NULL, "--empty-include", "NAME", LIST, offsetof(parser, empty_includes),
     "Read this include of a shader as empty if it is not found"},
    {COMPILING, "-D", "--define", "NAME[=VALUE]", LIST, offsetof(parser, defines),
     "Define a macro"},
    {COMPILING, NULL, "--compiler", "NAME", TEXT, OPTION(compiler),
     "For HLSL: dxc, slang, or a path (dxc if it is on PATH)"},
    {COMPILING, NULL, "--hlsl-version", "YEAR", TEXT, OPTION(hlsl_version),
     "The HLSL version, as in DXC's -HV"},
    {COMPILING, NULL, "--enable-16bit-types", NULL, SWITCH, OPTION(enable_16bit_types),
     "Allow HLSL's 16-bit types, as in DXC"},
    {COMPILING, NULL, "--target-env", "ENV", TEXT, OPTION(target_env),
     "The environment to compile GLSL for (vulkan1.2)"},
    {COMPILING, NULL, "--nvcc", "OPTION", LIST, offsetof(parser, nvcc_options),
     "Pass this to nvcc; common options, such as -std, need no --nvcc"},
    {CLI_PROFILE, "-l", "--library", "NAME", LIST, offsetof(parser, libraries),
     "Link this library into the program that is built"},
    {CLI_PROFILE, "-L", "--library-path", "FOLDER", LIST, offsetof(parser, library_folders),
     "Look here for those libraries"},
    {COMPILING, NULL, "The machine and the launch", NULL, HEADING, 0, NULL},
    {COMPILING, NULL, "--target", "GPU", TEXT, OPTION(target),
     "A vendor, card or architecture: amd, a100, my.json, sm_90 (for CUDA, sm_86)"},
    {COMPILING, NULL, "--wave", "N", NUMBER, OPTION(wave),
     "The wave size (a check tries each of the target's; a profile uses 32)"},
    {LAUNCHING, NULL, "--grid", "X[,Y,Z]", TEXT, offsetof(parser, grid),
     "The number of blocks or groups (1)"},
    {COMPILING, NULL, "--block", "X[,Y,Z]", TEXT, offsetof(parser, block),
     "The group or block size, where the code does not fix it"},
    {LAUNCHING, NULL, "--cluster", "X[,Y,Z]", TEXT, offsetof(parser, cluster),
     "The blocks in a cluster, where the code does not fix them"},
    {COMPILING, NULL, "--shared", "BYTES", SIZE, OPTION(shared_bytes),
     "A block's dynamic shared memory"},
    {COMPILING, NULL, "--arg", "[NAME=]VALUE", LIST, offsetof(parser, arguments),
     "The value of a parameter, a constant or a binding"},
    {CLI_COST | CLI_DIFF, NULL, "--trips", "[LINE=]N", LIST, offsetof(parser, trips),
     "The trips of the loops that have no proven count, or of the one at a line (1)"},
    {LAUNCHING, NULL, "--symbol", "NAME=VALUE", LIST, offsetof(parser, symbols),
     "The value of a __constant__ or __device__ variable"},
    {CLI_PROFILE, NULL, "--sampler", "NAME=MODES", LIST, offsetof(parser, samplers),
     "linear or nearest; clamp, repeat, mirror or border (linear,clamp)"},
    {LAUNCHING, NULL, "--tensor-map", "NAME=BOX", LIST, offsetof(parser, tensor_maps),
     "Pass a buffer as a tensor map: a=64,32, a=64,32:64B or a=64,128:64B:b4x16"},
    {LAUNCHING, NULL, "--seed", "N", SIZE, OPTION(seed),
     "The random seed for buffers that are made up (0)"},
    {LAUNCHING, NULL, "--exact", NULL, SWITCH, OPTION(exact),
     "Run every block, rather than a sample of a large launch"},
    {CLI_PROFILE, NULL, "--counts-only", NULL, SWITCH, OPTION(counts_only),
     "Give counts and no timing"},
    {CLI_PROFILE, NULL, "--no-advice", NULL, SWITCH, OPTION(no_advice),
     "Give the timing, but no advice on what to change"},
    {CLI_PROFILE, NULL, "--no-checks", NULL, SWITCH, OPTION(no_checks),
     "Do not look for races, undefined values and wrong warp masks"},
    {LAUNCHING, NULL, "--warm", NULL, SWITCH, OPTION(warm),
     "Time the launch as it runs in a loop, with its data left in L2"},
    {LAUNCHING, NULL, "--clock", "MHZ", TEXT, offsetof(parser, clock),
     "The SM clock (the card's boost clock)"},
    {LAUNCHING, NULL, "--budget", "MILLIONS", NUMBER, OPTION(budget_millions),
     "Stop a block after this many million warp instructions (500)"},
    {CLI_CHECK | CLI_LSP, NULL, "--possible", NULL, SWITCH, OPTION(possible),
     "Also report what is only possibly divergent"},
    {CLI_PROFILE, NULL, "A program's launches", NULL, HEADING, 0, NULL},
    {CLI_PROFILE, NULL, "--launch-skip", "N", SIZE, OPTION(launch_skip),
     "Do not measure the first N launches that --kernel matches"},
    {CLI_PROFILE, NULL, "--launch-count", "N", NUMBER, OPTION(launch_count),
     "Measure only N launches"},
    {CLI_PROFILE, NULL, "--capture", "FOLDER", TEXT, OPTION(capture),
     "Save the first measured launch, with its memory, to replay later"},
    {CLI_TUNE, NULL, "Tuning", NULL, HEADING, 0, NULL},
    {CLI_TUNE, NULL, "--try", "NAME=A,B,C", LIST, offsetof(parser, tries),
     "Also try these values of a macro or a constant"},
    {CLI_TUNE, NULL, "--patch", "FILE", TEXT, offsetof(parser, request.patch),
     "Save the changes that leave the results the same, for patch -p1"},
    {CLI_TUNE, NULL, "--patch-all", "FILE", TEXT, offsetof(parser, request.patch_of_all),
     "Save those, and the ones that change rounding or assume something"},
    {CLI_DESCRIPTOR, NULL, "The descriptor", NULL, HEADING, 0, NULL},
    {CLI_DESCRIPTOR, NULL, "--target", "GPU", TEXT, OPTION(target),
     "gfx600 to gfx1251, or a generation such as gfx9"},
    {CLI_DESCRIPTOR, NULL, "--wave", "N", NUMBER, OPTION(wave),
     "32 or 64 (the target's usual, or what INDEX_STRIDE says)"},
    {CLI_DESCRIPTOR, NULL, "--frame", "BYTES", NUMBER, offsetof(parser, request.frame),
     "The bytes of scratch for each lane, to check for overlaps (256)"},
    {CLI_DESCRIPTOR, NULL, "--stride", "BYTES", ORDERED, OVERRIDES, "Override STRIDE"},
    {CLI_DESCRIPTOR, NULL, "--index-stride", "LANES", ORDERED, OVERRIDES,
     "Override INDEX_STRIDE: 8, 16, 32 or 64"},
    {CLI_DESCRIPTOR, NULL, "--element-size", "BYTES", ORDERED, OVERRIDES,
     "Override ELEMENT_SIZE: 2, 4, 8 or 16"},
    {CLI_DESCRIPTOR, NULL, "--no-swizzle", NULL, ORDERED, OVERRIDES, "Clear SWIZZLE_ENABLE"},
    {CLI_DESCRIPTOR, NULL, "--set", "FIELD=BITS", ORDERED, OVERRIDES,
     "Override any field, as it is encoded"},
    {EVERY & ~CLI_INIT, NULL, "Reporting", NULL, HEADING, 0, NULL},
    {CLI_ANNOTATE | CLI_PROFILE, NULL, "--asm", NULL, SWITCH, OPTION(instructions),
     "Show each line's instructions"},
    {CLI_COST, NULL, "--sort", "COLUMN", TEXT, OPTION(sort),
     "Order by vgprs, occupancy, with_waits, name, a unit or another column (cycles)"},
    {CLI_COST | CLI_PROFILE, NULL, "--lines", "N", NUMBER, OPTION(lines),
     "How many of the worst lines to show (5)"},
    {CLI_PROFILE, NULL, "--tape", NULL, SWITCH, OPTION(tape),
     "Show more of what a scheduler issues in each cycle"},
    {CLI_PROFILE, NULL, "--sweep", "warps", CHOICE, offsetof(parser, sweep),
     "Show utilisation against resident warps"},
    {CLI_PROFILE, NULL, "--save", "NAME=FILE", LIST, offsetof(parser, saves),
     "Write a buffer to a .npy file afterwards; implies --exact"},
    {CLI_ANNOTATE, NULL, "--compare", "A B", PAIR, OPTION(compare),
     "Show two kernels side by side"},
    {FINDING | CLI_PROFILE | CLI_LSP, NULL, "--level", "hint|note|warning|error", CHOICE,
     offsetof(parser, level),
     "The least severity to show (note; in text, only the first few notes)"},
    {FINDING, NULL, "--fail-on", "hint|note|warning|error|never", CHOICE, offsetof(parser, fail_on),
     "The least severity that gives exit status 1 (warning)"},
    {CLI_PROFILE, NULL, "--fail-on", "hint|note|warning|error|never", CHOICE,
     offsetof(parser, fail_on), "The least severity that gives exit status 1 (error)"},
    {CLI_ANNOTATE | CLI_COST, NULL, "--format", "text|json|html", CHOICE, offsetof(parser, format),
     "The form of the report; html is a page (text)"},
    {FINDING | CLI_PROFILE, NULL, "--format", "text|json|html|sarif|github", CHOICE,
     offsetof(parser, format), "The form of the report; html is a page (text)"},
    {CLI_DIFF, NULL, "--format", "text|json|markdown", CHOICE, offsetof(parser, format),
     "The form of the report; markdown is for a pull request (text)"},
    {CLI_TUNE | CLI_DESCRIPTOR | CLI_LOP3, NULL, "--format", "text|json", CHOICE,
     offsetof(parser, format), "The form of the answer (text)"},
    {CLI_LAB, NULL, "--format", "html|json", CHOICE, offsetof(parser, format),
     "The page, or only its data (html)"},
    {CLI_DIFF, NULL, "--threshold", "METRIC=N[%]", LIST, offsetof(parser, request.thresholds),
     "Fail if an entry point gets worse by over N; total.METRIC tests the sum"},
    {FINDING | CLI_LSP, NULL, "--baseline", "FILE", TEXT, OPTION(baseline),
     "Hide the findings that this baseline has accepted"},
    {FINDING | CLI_LSP, NULL, "--no-baseline", NULL, SWITCH, OPTION(no_baseline),
     "Ignore the baseline that lanewise.json names"},
    {FINDING, NULL, "--write-baseline", "FILE", TEXT, OPTION(write_baseline),
     "Accept the present findings, and record them here"},
    {CLI_CHECK, NULL, "--depfile", "FILE", TEXT, offsetof(parser, request.depfile),
     "Write the files that -o depends on, for make or Ninja"},
    {PRINTING, "-o", "--output", "FILE", TEXT, offsetof(parser, request.output),
     "Write the report to this file, atomically"},
    {PRINTING | CLI_DESCRIPTOR, NULL, "--color", "auto|always|never", CHOICE,
     offsetof(parser, request.colour), "When to use colours (auto)"},
    {CLI_CHECK | CLI_ANNOTATE | CLI_COST | LAUNCHING, NULL, "--stats", NULL, SWITCH,
     offsetof(parser, statistics), "Count compiler runs, cache hits and verdicts"},
    {ANALYSING | CLI_INIT, NULL, "Running", NULL, HEADING, 0, NULL},
    {COMPILING, NULL, "--config", "FILE", TEXT, OPTION(config),
     "Use this instead of the nearest lanewise.json"},
    {COMPILING, NULL, "--no-config", NULL, SWITCH, OPTION(no_config),
     "Use no lanewise.json, and take no options from the build's files"},
    {PRINTING | CLI_INIT, "-j", "--jobs", "N", NUMBER, OPTION(jobs),
     "Threads to use (one for each processor)"},
    {COMPILING | CLI_INIT, NULL, "--timeout", "SECONDS", NUMBER, OPTION(timeout_seconds),
     "The time limit for one run of a compiler (120)"},
    {CACHING | CLI_INIT, NULL, "--cache-dir", "FOLDER", TEXT, OPTION(cache_dir),
     "Where to cache compilers' output (~/.cache/lanewise)"},
    {CACHING, NULL, "--cache-size", "MIB", NUMBER, OPTION(cache_megabytes),
     "The largest size of the cache (512)"},
    {CACHING, NULL, "--no-cache", NULL, SWITCH, OPTION(no_cache),
     "Neither read nor write the cache"},
    {EVERY, "-h", "--help", NULL, SWITCH, offsetof(parser, help), "Print this"},
};

static bool is_for(const option *o, cli_command command)
{
    return o->commands & command;
}

bool cli_option_at(lw_arena *arena, cli_command command, size_t *position, cli_option_text *text)
{
    while (*position < LW_COUNT(options) &&
           (!is_for(&options[*position], command) || options[*position].kind == HEADING))
        ++*position;
    if (*position == LW_COUNT(options))
        return false;
    const option *o = &options[(*position)++];
    *text = (cli_option_text){o->letter, o->name, o->value, o->summary,
                              o->kind == CHOICE ? lw_replace(arena, o->value, "|", " ") : NULL};
    return true;
}

void cli_print_options(cli_command command)
{
    enum {
        SUMMARY_COLUMN = 30
    };
    for (size_t i = 0; i < LW_COUNT(options); i++) {
        const option *o = &options[i];
        if (!is_for(o, command))
            continue;
        if (o->kind == HEADING) {
            printf("\n%s:\n", o->name);
            continue;
        }
        int width = printf("  %s%s%s %s", o->letter ? o->letter : "  ", o->letter ? ", " : "  ",
                           o->name, o->value ? o->value : "");
        if (width >= SUMMARY_COLUMN)
            printf("\n%*s%s\n", SUMMARY_COLUMN, "", o->summary);
        else
            printf("%*s%s\n", SUMMARY_COLUMN - width, "", o->summary);
    }
}

int cli_print_help(const char *usage, cli_command command)
{
    puts(usage);
    cli_print_options(command);
    return EXIT_CLEAN;
}

// Sets `*attached` to a value that is part of the word, as in `-DFOG` and `--wave=32`.
static const option *find_option(const parser *p, const char *word, const char **attached)
{
    lw_arena *arena = p->arena;
    const char *name = word[1] == '-' ? lw_strndup(arena, word, strcspn(word, "=")) : word;
    lw_strings names = {0};
    if (lw_equal(name, "--colour"))
        name = "--color";
    for (size_t i = 0; i < LW_COUNT(options); i++) {
        const option *o = &options[i];
        if (o->kind == HEADING || !is_for(o, p->command))
            continue;
        LW_PUSH(arena, names, o->name);
        if (lw_equal(name, o->name)) {
            *attached = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
            return o;
        }
        if (o->letter && lw_starts_with(word, o->letter) && (o->value || !word[2])) {
            *attached = word[2] ? word + 2 : NULL;
            return o;
        }
    }
    const char *suggestion = lw_suggest(arena, name, names.items, names.count);
    cli_error(
        "unknown option `%s`%s", name,
        strchr(suggestion, '?')
            ? suggestion
            : lw_format(arena, "; `lanewise %s --help` lists them%s", cli_command_name(p->command),
                        p->command & COMPILING ? ", and --nvcc passes any other to nvcc" : ""));
    return NULL;
}

// Sets `*chosen` to the table's spelling of `word`, or prints an error.
static bool choose(lw_arena *arena, const option *o, const char *word, const char **chosen)
{
    lw_strings choices = {0};
    assert(o->value);
    for (const char *at = o->value; *at; at += strspn(at, "|")) {
        *chosen = lw_strndup(arena, at, strcspn(at, "|"));
        if (lw_equal_any_case(word, *chosen))
            return true;
        LW_PUSH(arena, choices, *chosen);
        at += strlen(*chosen);
    }
    return !cli_error("%s cannot be `%s`%s", o->name, word,
                      lw_suggest(arena, word, choices.items, choices.count));
}

static bool set_option(parser *p, const option *o, const char *value)
{
    void *member = (char *)p + o->offset;
    if (!value != !o->value)
        return !cli_error(value ? "%s takes no value" : "%s needs a value", o->name);
    if (o->kind == SWITCH)
        *(int *)member = 1;
    else if (o->kind == TEXT || o->kind == PAIR)
        *(const char **)member = value;
    else if (o->kind == CHOICE)
        return choose(p->arena, o, value, member);
    else if (o->kind == ORDERED)
        LW_PUSH(p->arena, *(cli_settings *)member, (cli_setting){o->name, value});
    else if (o->kind == LIST)
        LW_PUSH(p->arena, *(lw_strings *)member, value);
    else if (!lw_parse_u32(value, member) || (o->kind == NUMBER && !*(unsigned *)member))
        return !cli_error("%s needs a whole number%s, not `%s`", o->name,
                          o->kind == NUMBER ? " above 0" : "", value);
    return true;
}

static bool read_shape(const parser *p, const char *name, const char *text, unsigned shape[3])
{
    const char *at = text;
    for (int axis = 0; at && axis < 3; axis++) {
        size_t size = strcspn(at, ",x");
        if (!lw_parse_u32(lw_strndup(p->arena, at, size), &shape[axis]) || !shape[axis])
            break;
        at = at[size] ? at + size + 1 : NULL;
    }
    return !at ||
           !cli_error("%s should read X, X,Y or X,Y,Z with each above 0, not `%s`", name, text);
}

static const char *const *ended(lw_arena *arena, lw_strings *list)
{
    LW_PUSH(arena, *list, NULL);
    list->count--;
    return list->items;
}

static bool read_input(parser *p)
{
    enum {
        LARGEST_INPUT = 1 << 30
    };
    if (p->help || !(p->command & ANALYSING) || !lw_strings_contain(&p->request.paths, "-"))
        return true;
    lw_text input = {.arena = p->arena};
    char buffer[1 << 16];
    for (size_t size = 0;
         input.size <= LARGEST_INPUT && (size = fread(buffer, 1, sizeof buffer, stdin));)
        lw_text_add(&input, buffer, size);
    p->request.options.input = lw_text_string(&input);
    p->request.options.input_size = input.size;
    return (!ferror(stdin) && input.size <= LARGEST_INPUT) ||
           !cli_error("cannot read standard input: %s",
                      ferror(stdin) ? strerror(errno) : "it is over 1 GiB");
}

// No card runs below 10 MHz, so a smaller number is in GHz.
static bool read_clock(const char *text, unsigned *mhz)
{
    char *unit = NULL;
    double value = text ? strtod(text, &unit) : 0;
    if (!text)
        return true;
    unit += strspn(unit, " ");
    bool giga = lw_equal_any_case(unit, "ghz") || (!*unit && value < 10);
    value *= giga ? 1000 : 1;
    if ((*unit && !giga && !lw_equal_any_case(unit, "mhz")) || !(value >= 1 && value < 1e9))
        return !cli_error("--clock should be in MHz, as in 1410, not `%s`", text);
    *mhz = (unsigned)lround(value);
    return true;
}

static lw_rendering rendering_named(const char *format)
{
    static const struct {
        const char *name;
        lw_rendering rendering;
    } renderings[] = {{"json", LW_RENDER_JSON},
                      {"html", LW_RENDER_HTML},
                      {"sarif", LW_RENDER_SARIF},
                      {"github", LW_RENDER_GITHUB}};
    for (size_t i = 0; i < LW_COUNT(renderings); i++)
        if (lw_equal(format, renderings[i].name))
            return renderings[i].rendering;
    return LW_RENDER_TEXT;
}

static bool finish(parser *p)
{
    cli_request *r = &p->request;
    if (!read_shape(p, "--block", p->block, r->options.block) ||
        !read_shape(p, "--grid", p->grid, r->options.grid) ||
        !read_shape(p, "--cluster", p->cluster, r->options.cluster) ||
        !read_clock(p->clock, &r->options.clock_mhz) || !read_input(p))
        return false;
    r->never_fails = lw_equal(p->fail_on, "never");
    r->fail_on = lw_severity_named(p->fail_on);
    r->options.level = p->level ? lw_severity_named(p->level) : LW_SEVERITY_DEFAULT;
    r->options.sweep = p->sweep != NULL;
    if (r->options.counts_only && (r->options.sweep || r->options.tape))
        return !cli_error("--sweep and --tape show the timing, which --counts-only leaves out");
    if (r->depfile && !r->output)
        return !cli_error("--depfile needs -o, since its rule is for that file");
    r->markdown = lw_equal(p->format, "markdown");
    r->rendering = rendering_named(p->format);
    r->options.for_page = r->rendering == LW_RENDER_HTML;
    r->help = p->help;
    r->statistics = p->statistics;
    r->options.empty_includes = ended(p->arena, &p->empty_includes);
    r->options.include_dirs = ended(p->arena, &p->include_dirs);
    r->options.defines = ended(p->arena, &p->defines);
    r->options.arguments = ended(p->arena, &p->arguments);
    r->options.nvcc_options = ended(p->arena, &p->nvcc_options);
    r->options.trips = ended(p->arena, &p->trips);
    r->options.tries = ended(p->arena, &p->tries);
    r->options.symbols = ended(p->arena, &p->symbols);
    r->options.samplers = ended(p->arena, &p->samplers);
    r->options.tensor_maps = ended(p->arena, &p->tensor_maps);
    r->options.saves = ended(p->arena, &p->saves);
    ended(p->arena, &r->paths);
    ended(p->arena, &r->command);
    return true;
}

// -U applies after every -D, so a later -D of the same macro has to take it away.
static void cancel_undefine(parser *p, const char *define)
{
    const char *undefine = lw_format(p->arena, "-U=%.*s", (int)strcspn(define, "=("), define);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < p->nvcc_options.count; i++)
        if (!lw_equal(p->nvcc_options.items[i], undefine))
            p->nvcc_options.items[kept++] = p->nvcc_options.items[i];
    p->nvcc_options.count = kept;
}

// Returns how many of the words it took; 0 after printing an error.
static uint32_t read_option(parser *p, char **words)
{
    const char *value = NULL;
    uint32_t taken =
        p->command & COMPILING
            ? lw_read_nvcc_option(p->arena, (const char *const *)words, words[1] ? 2 : 1, &value)
            : 0;
    if (taken) {
        LW_PUSH(p->arena, p->nvcc_options, value);
        return taken;
    }
    value = NULL;
    const option *o = find_option(p, words[taken++], &value);
    if (o && o->value && !value && words[taken])
        value = words[taken++];
    uint32_t defines = p->defines.count;
    if (!o || !set_option(p, o, value))
        return 0;
    if (p->defines.count > defines)
        cancel_undefine(p, LW_LAST(p->defines));
    if (o->kind != PAIR)
        return taken;
    p->request.options.compare[1] = words[taken];
    return words[taken] ? taken + 1 : !cli_error("%s needs two names", o->name);
}

// Libraries join the files that a program is built from, as they do in nvcc's own command.
static bool add_libraries(parser *p)
{
    cli_request *r = &p->request;
    if ((p->libraries.count || p->library_folders.count) && !(r->has_dashes && r->paths.count))
        return !cli_error(
            "-l and -L are for building a program, as in `lanewise profile app.cu -lm --`");
    for (uint32_t i = 0; i < p->library_folders.count; i++)
        LW_PUSH(p->arena, r->paths, lw_format(p->arena, "-L%s", p->library_folders.items[i]));
    for (uint32_t i = 0; i < p->libraries.count; i++)
        LW_PUSH(p->arena, r->paths, lw_format(p->arena, "-l%s", p->libraries.items[i]));
    return true;
}

bool cli_parse(lw_arena *arena, cli_command command, char **words, cli_request *request)
{
    parser p = {.arena = arena,
                .command = command,
                .request = {.options = LW_OPTIONS_INIT, .colour = "auto"},
                .format = command == CLI_LAB ? "html" : "text",
                .fail_on = command == CLI_PROFILE ? "error" : "warning"};
    for (uint32_t taken = 1; *words && !lw_equal(*words, "--"); words += taken) {
        taken = 1;
        if (**words != '-' || !(*words)[1])
            LW_PUSH(arena, p.request.paths, *words);
        else if (!(taken = read_option(&p, words)))
            return false;
    }
    p.request.has_dashes = *words;
    while (*words && *++words)
        LW_PUSH(arena, p.request.command, *words);
    if (!add_libraries(&p) || !finish(&p))
        return false;
    *request = p.request;
    return true;
}
