// `lanewise check`, `merge`, `annotate` and `profile`

#include "cli/cli.h"

#include "os/file.h"
#include "os/system.h"
#include "result/result.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_help(void)
{
    fputs("Find hazards in HLSL, Slang, GLSL, SPIR-V, CUDA, OpenCL C and HIP without running "
          "anything.\n\n"
          "Usage: lanewise check [OPTIONS] PATH...\n"
          "       lanewise check [OPTIONS] -- dxc -T ps_6_6 -E main a.hlsl\n\n"
          "A PATH is a shader, a .cu, .ptx or .cubin file, a binary that holds kernels, a SASS "
          "listing,\n"
          "a folder, a compile_commands.json, or - for standard input. Defaults are in brackets.\n",
          stdout);
    cli_print_options(CLI_CHECK);
    fputs("\nExit status: 0 if nothing reaches --fail-on, 1 if something does, and 2 for bad usage "
          "or an\n"
          "input that could not be analysed.\n",
          stdout);
}

static void print_statistics(const lw_report *report)
{
    fprintf(stderr, "compiler runs: %u\ncache hits: %u\n", report->compiler_runs,
            report->cache_hits);
    fprintf(stderr,
            "branches and indices: %" PRIu64 " uniform, %" PRIu64 " possibly divergent, %" PRIu64
            " divergent\n",
            report->verdicts.uniform, report->verdicts.possible, report->verdicts.divergent);
}

// As make and Ninja read it.
static void put_make_path(lw_text *out, const char *path)
{
    for (; *path; path++)
        lw_text_printf(out, *path == '$' ? "$%c" : strchr(" #", *path) ? "\\%c" : "%c", *path);
}

// Each name has an empty rule too, or make would stop once it is deleted. A step that failed may
// lack a file that it could not name, so it depends on one that never exists and always runs again.
static bool write_depfile(lw_arena *arena, const cli_request *request, const lw_report *report)
{
    lw_text rule = {.arena = arena}, empty = rule;
    lw_strings names = {0};
    lw_strings_append(arena, &names, &report->dependencies);
    if (report->failures.count)
        LW_PUSH(arena, names, lw_format(arena, "%s.failed", request->output));
    put_make_path(&rule, request->output);
    lw_text_char(&rule, ':');
    for (uint32_t i = 0; i < names.count; i++) {
        // Each of these would let a file's name add a rule or a command, and make has no way to
        // quote them all.
        if (i < report->dependencies.count &&
            strpbrk(names.items[i] + LW_MIN(strlen(names.items[i]), 2), "\n\r\t;|=:\\"))
            return !cli_error("--depfile: make cannot be given the name `%s`", names.items[i]);
        lw_text_put(&rule, " \\\n  ");
        put_make_path(&rule, names.items[i]);
        put_make_path(&empty, names.items[i]);
        lw_text_put(&empty, ":\n");
    }
    lw_text_printf(&rule, "\n%s", lw_text_string(&empty));
    return cli_write_output(arena, request->depfile, lw_text_string(&rule));
}

static int present(lw_arena *arena, const cli_request *request, lw_report *report)
{
    // On a terminal the failures come first, so that the summary is the last thing seen.
    assert(request->output || !request->depfile);
    if (request->rendering != LW_RENDER_GITHUB || request->output)
        cli_print_failures(arena, request, report);
    if ((request->depfile && !write_depfile(arena, request, report)) ||
        !cli_write_output(
            arena, request->output,
            lw_report_render(report, request->rendering, cli_colours_output(arena, request))))
        return EXIT_ERROR;
    if (request->statistics)
        print_statistics(report);
    if (lw_report_failure_count(report))
        return EXIT_ERROR;
    if (report->program.command)
        return lw_report_program_status(report);
    if (!lw_report_analysed(report))
        return cli_error("found no shader or kernel to analyse");
    return !request->never_fails && lw_report_count_from(report, request->fail_on) ? EXIT_FINDINGS
                                                                                   : EXIT_CLEAN;
}

static lw_status profile_files(const char *const *paths, const lw_options *options,
                               lw_report **report, lw_error **error)
{
    return paths[1] ? lw_profile_capture(paths[0], paths[1], options, report, error)
                    : lw_profile_file(*paths, options, report, error);
}

static lw_status profile_program(const char *const *words, const lw_options *options,
                                 lw_report **report, lw_error **error)
{
    bool built = !lw_equal(*words, "--");
    return lw_profile_program(words + !built, built, options, report, error);
}

static int run(lw_arena *arena, const cli_request *request, cli_action *act,
               const char *const *words)
{
    if (request->options.for_page && !request->output && lw_is_terminal(1))
        return cli_error("send the page to a file and open that: add `-o report.html`");
    lw_report *report = cli_run(arena, request, act, words,
                                act == profile_program ? NULL
                                : act == profile_files ? "Blocks run:"
                                                       : "Checking");
    int status = report ? present(arena, request, report) : EXIT_ERROR;
    lw_report_free(report);
    return status;
}

int cli_merge(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_MERGE, words, &request))
        return EXIT_ERROR;
    if (request.help) {
        fputs("Join what several runs of `check --format json` saved, as if they had been one "
              "run.\n\n"
              "Usage: lanewise merge [OPTIONS] RESULT...\n\n"
              "A RESULT is a file, a folder of them, or @FILE for a list with one on each line. "
              "The exit status\n"
              "is that of `check`. Defaults are in brackets.\n",
              stdout);
        cli_print_options(CLI_MERGE);
        return EXIT_CLEAN;
    }
    if (!request.paths.count || request.has_dashes)
        return cli_error("name the results to merge; `lanewise merge --help` says more");
    const char *home = request.output && lw_ends_with_folded(request.output, ".json")
                           ? lw_file_real_path(arena, lw_path_folder(arena, request.output))
                           : NULL;
    for (uint32_t i = 0; home && i < request.paths.count; i++) {
        const char *folder = lw_file_real_path(arena, request.paths.items[i]);
        if (folder && (lw_equal(folder, home) || lw_path_within(folder, home)))
            return cli_error("%s is inside %s, where the next merge would take it for a result; "
                             "put it elsewhere",
                             request.output, request.paths.items[i]);
    }
    return run(arena, &request, lw_merge_results, request.paths.items);
}

int cli_check(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_CHECK, words, &request))
        return EXIT_ERROR;
    if (request.help) {
        print_help();
        return EXIT_CLEAN;
    }
    if (request.paths.count && request.command.count)
        return cli_error("give either paths or a compiler's command after `--`, not both");
    const char *here[] = {
        request.options.config ? lw_path_folder(arena, request.options.config) : ".", NULL};
    if (!request.paths.count && !request.command.count && !request.options.config &&
        lw_file_info_of("lanewise.json").kind == LW_MISSING)
        return cli_error("name a shader or a folder to check; `lanewise check --help` says more");
    if (request.command.count)
        return run(arena, &request, lw_check_command, request.command.items);
    return run(arena, &request, lw_check_paths, request.paths.count ? request.paths.items : here);
}

int cli_profile(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_PROFILE, words, &request))
        return EXIT_ERROR;
    if (request.help) {
        fputs(
            "Run a kernel or a compute shader on the CPU, warp by warp, and count what happens.\n\n"
            "Usage: lanewise profile [OPTIONS] FILE --kernel NAME --grid 64 --block 256 --arg "
            "n=16384\n"
            "       lanewise profile [OPTIONS] -- ./app ARGS       a program linked with -cudart "
            "shared\n"
            "       lanewise profile [OPTIONS] app.cu... -- ARGS   the same, built first\n"
            "       lanewise profile [OPTIONS] CAPTURE [FILE]      one launch of it again, perhaps "
            "edited\n\n"
            "FILE is CUDA source, PTX, a cubin, a binary that holds kernels, or a compute shader. "
            "The VALUE of\n"
            "--arg is a number, a list such as 640,480, or a buffer:\n"
            "  f32[1024]=1   u8[480,640,4]=random   i32[99]=iota   f16[]=random:-1..1   @a.npy   "
            "auto\n"
            "A buffer that is left out is sized on demand and made up. Defaults are in brackets.\n",
            stdout);
        cli_print_options(CLI_PROFILE);
        fputs("\nExit status: 2 for bad usage or a kernel that faults; otherwise 0, or the "
              "program's own.\n",
              stdout);
        return EXIT_CLEAN;
    }
    if (request.has_dashes ? !request.paths.count && !request.command.count
                           : request.paths.count - 1 >= 2)
        return cli_error("name one file to profile, or a program after `--`; `lanewise profile "
                         "--help` says more");
    if (!request.has_dashes)
        return run(arena, &request, profile_files, request.paths.items);
    lw_strings all = {0};
    lw_strings_append(arena, &all, &request.paths);
    LW_PUSH(arena, all, "--");
    lw_strings_append(arena, &all, &request.command);
    LW_PUSH(arena, all, NULL);
    request.options.output_to_stderr = request.rendering != LW_RENDER_TEXT && !request.output;
    return run(arena, &request, profile_program, all.items);
}

int cli_annotate(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_ANNOTATE, words, &request))
        return EXIT_ERROR;
    if (request.help) {
        fputs("Show each source line with what the machine does there.\n\n"
              "Usage: lanewise annotate [OPTIONS] FILE\n"
              "       lanewise annotate [OPTIONS] FILE --compare KERNEL_A KERNEL_B\n\n"
              "FILE is anything that `lanewise check` takes, or - for standard input. In the "
              "margin, +4 B is\n"
              "the distance between neighbouring lanes' addresses. Defaults are in brackets.\n",
              stdout);
        cli_print_options(CLI_ANNOTATE);
        return EXIT_CLEAN;
    }
    if (!request.paths.count || request.command.count)
        return cli_error("name a file to annotate, or - for standard input; `lanewise annotate "
                         "--help` says more");
    return run(arena, &request, lw_annotate_paths, request.paths.items);
}
