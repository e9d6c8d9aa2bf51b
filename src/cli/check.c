// `lanewise check`, `lanewise annotate` and `lanewise profile`

#include "cli/cli.h"

#include "os/file.h"
#include "os/system.h"
#include "result/result.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

static volatile sig_atomic_t interruption;

// The first signal lets the run clear up after itself, and a second ends it at once.
static void on_signal(int number)
{
    interruption = number;
    signal(number, SIG_DFL);
}

typedef struct progress {
    const char *verb;
    bool visible, drawn;
    size_t permille;
} progress;

static int on_progress(void *data, size_t done, size_t total)
{
    progress *p = data;
    if (p->visible && (total > 1 || !done) && (!p->drawn || done * 1000 / total != p->permille)) {
        fprintf(stderr, "\r\033[K%s %zu/%zu", p->verb, done, total);
        p->drawn = true;
        p->permille = done * 1000 / total;
    }
    return interruption;
}

static bool is_capable_terminal(lw_arena *arena, int descriptor)
{
    return lw_is_terminal(descriptor) && !lw_equal(lw_environment(arena, "TERM"), "dumb");
}

bool cli_wants_colour(lw_arena *arena, const char *choice, int descriptor)
{
    if (!lw_equal(choice, "auto"))
        return lw_equal(choice, "always");
    return is_capable_terminal(arena, descriptor) && !lw_environment(arena, "NO_COLOR");
}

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

static int present(lw_arena *arena, const cli_request *request, lw_report *report)
{
    // On a terminal the failures come first, so that the summary is the last thing seen.
    fputs(lw_report_render(report, LW_RENDER_FAILURES, cli_wants_colour(arena, request->colour, 2)),
          stderr);
    bool colour = request->output ? lw_equal(request->colour, "always")
                                  : cli_wants_colour(arena, request->colour, 1);
    if (!cli_deliver(arena, request->output, lw_report_render(report, request->rendering, colour)))
        return EXIT_TROUBLE;
    if (request->statistics)
        print_statistics(report);
    if (lw_report_failure_count(report))
        return EXIT_TROUBLE;
    if (report->program.command)
        return lw_report_program_status(report);
    if (!lw_report_analysed(report))
        return cli_complain("found no shader or kernel to analyse");
    return lw_report_count_from(report, request->fail_on) ? EXIT_FINDINGS : EXIT_CLEAN;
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

static int run(lw_arena *arena, cli_request *request,
               lw_status (*act)(const char *const *, const lw_options *, lw_report **, lw_error **),
               const char *const *words)
{
    if (request->options.for_page && !request->output && lw_is_terminal(1))
        return cli_complain("send the page to a file and open that: add `> report.html`");
    if (!cli_can_deliver(arena, request->output))
        return EXIT_TROUBLE;
    progress shown = {.verb = act == profile_files ? "Blocks run:" : "Checking",
                      .visible = act != profile_program && is_capable_terminal(arena, 2)};
    request->options.progress = on_progress;
    request->options.progress_data = &shown;
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    lw_report *report = NULL;
    lw_error *error = NULL;
    act(words, &request->options, &report, &error);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    request->options.progress_data = NULL;
    if (shown.drawn)
        fputs("\r\033[K", stderr);

    int status =
        report ? present(arena, request, report) : cli_complain("%s", lw_error_message(error));
    lw_report_free(report);
    lw_error_free(error);
    if (interruption)
        raise(interruption);
    return status;
}

int cli_check(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_CHECK, words, &request))
        return EXIT_TROUBLE;
    if (request.help) {
        print_help();
        return EXIT_CLEAN;
    }
    if (request.paths.count && request.command.count)
        return cli_complain("give either paths or a compiler's command after `--`, not both");
    const char *here[] = {
        request.options.config ? lw_path_folder(arena, request.options.config) : ".", NULL};
    if (!request.paths.count && !request.command.count && !request.options.config &&
        lw_file_info_of("lanewise.json").kind == LW_MISSING)
        return cli_complain(
            "name a shader or a folder to check; `lanewise check --help` says more");
    if (request.command.count)
        return run(arena, &request, lw_check_command, request.command.items);
    return run(arena, &request, lw_check_paths, request.paths.count ? request.paths.items : here);
}

int cli_profile(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_PROFILE, words, &request))
        return EXIT_TROUBLE;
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
        return cli_complain("name one file to profile, or a program after `--`; `lanewise profile "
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
        return EXIT_TROUBLE;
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
        return cli_complain("name a file to annotate, or - for standard input; `lanewise annotate "
                            "--help` says more");
    return run(arena, &request, lw_annotate_paths, request.paths.items);
}
