// Where a command's results go, and how a run is watched and interrupted.

#include "cli/cli.h"

#include "api/outputs.h"
#include "launch/capture.h"
#include "os/file.h"
#include "os/system.h"
#include "report/terminal.h"
#include "result/result.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static atomic_int interruption;

int cli_error(const char *format, ...)
{
    lw_arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "lanewise: %s\n", lw_printable(&arena, lw_vformat(&arena, format, arguments)));
    va_end(arguments);
    lw_arena_free(&arena);
    return EXIT_ERROR;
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

bool cli_colours_output(lw_arena *arena, const cli_request *request)
{
    return request->output ? lw_equal(request->colour, "always")
                           : cli_wants_colour(arena, request->colour, 1);
}

// A device or a pipe cannot be replaced, so it is written in place. A symbolic link is replaced, so
// that a link in a repository cannot redirect the write.
static bool is_written_in_place(lw_arena *arena, const char *path)
{
    const char *folder = lw_path_folder(arena, path);
    bool is_descriptor = lw_is_one_of(path, "/dev/stdout /dev/stderr") ||
                         lw_is_one_of(folder, "/dev/fd /proc/self/fd");
    return is_descriptor || (lw_file_info_of(path).kind == LW_SPECIAL && !lw_file_is_link(path));
}

typedef struct output {
    const char *option, *path;
} output;

typedef LW_VEC(output) outputs;

static outputs list_outputs(lw_arena *arena, const cli_request *request)
{
    const output named[] = {{"-o", request->output},
                            {"--depfile", request->depfile},
                            {"--patch", request->patch},
                            {"--patch-all", request->patch_of_all},
                            {"--write-baseline", request->options.write_baseline}};
    outputs list = {0};
    for (size_t i = 0; i < LW_COUNT(named); i++)
        if (named[i].path && !is_written_in_place(arena, named[i].path))
            LW_PUSH(arena, list, named[i]);
    return list;
}

// The other option that would write the same file as `list->items[index]`, or NULL.
static const char *find_clash(lw_arena *arena, const cli_request *request, const outputs *list,
                              uint32_t index)
{
    const char *path = list->items[index].path, *capture = request->options.capture;
    for (uint32_t i = 0; i < index; i++)
        if (lw_same_file(arena, path, list->items[i].path))
            return list->items[i].option;
    for (const char *const *save = request->options.saves; save && *save; save++)
        if (lw_same_file(arena, path, lw_saved_file(*save)))
            return "--save";
    if (capture && lw_is_capture_file(lw_path_name(path)) &&
        lw_same_file(arena, capture, lw_path_folder(arena, path)))
        return "--capture";
    return NULL;
}

// The library checks --save and --capture, and reads a baseline before it writes one. `inputs` are
// the files that the run is known to read so far. Returns false after printing an error.
static bool check_outputs(lw_arena *arena, const cli_request *request, const lw_strings *inputs)
{
    outputs list = list_outputs(arena, request);
    lw_problem problem = {.arena = arena};
    for (uint32_t i = 0; i < list.count; i++) {
        const char *option = list.items[i].option, *path = list.items[i].path,
                   *other = find_clash(arena, request, &list, i);
        if (lw_file_info_of(lw_path_folder(arena, path)).kind != LW_FOLDER ||
            lw_file_info_of(path).kind == LW_FOLDER)
            return !cli_error("cannot write %s, since it is a folder or its folder does not exist",
                              path);
        if (other)
            return !cli_error("%s and %s would both write %s", other, option, path);
        if (path != request->options.write_baseline &&
            !(lw_check_output_is_no_input(arena, option, path, inputs, &problem) &&
              lw_check_output(arena, option, path, LW_OUTPUT_REPORT, &problem)))
            return !cli_error("%s", problem.message);
    }
    return true;
}

bool cli_write_output(lw_arena *arena, const char *path, const char *text)
{
    lw_problem problem = {.arena = arena};
    lw_bytes bytes = {text, strlen(text)};
    if (!path) {
        bool written = fputs(text, stdout) >= 0 && fflush(stdout) == 0;
        clearerr(stdout);
        return written || !cli_error("cannot write the output: %s", strerror(errno));
    }
    return (is_written_in_place(arena, path) ? lw_file_append(path, bytes, &problem)
                                             : lw_file_save(arena, path, &bytes, 1, &problem)) ||
           !cli_error("%s", problem.message);
}

// The heading lets a later run see that it may replace the file.
static bool write_patch(lw_arena *arena, const char *path, const char *patch, const char *heading)
{
    return !path || !patch ||
           cli_write_output(arena, path,
                            *patch ? lw_format(arena, LW_PATCH_HEADING "%s\n%s", heading, patch)
                                   : "");
}

bool cli_write_patches(lw_arena *arena, const cli_request *request, const lw_report *report)
{
    return write_patch(arena, request->patch, lw_report_patch(report, false),
                       "the changes that leave the results the same") &&
           write_patch(arena, request->patch_of_all, lw_report_patch(report, true),
                       "all the changes, with those to check");
}

void cli_print_failures(lw_arena *arena, const cli_request *request, lw_report *report)
{
    fputs(lw_report_render(report, LW_RENDER_FAILURES, cli_wants_colour(arena, request->colour, 2)),
          stderr);
}

// The first signal lets the run clear up after itself, and a second ends it at once.
static void on_signal(int number)
{
    interruption = number;
    signal(number, SIG_DFL);
}

void cli_catch_signals(bool catches)
{
    signal(SIGINT, catches ? on_signal : SIG_DFL);
    signal(SIGTERM, catches ? on_signal : SIG_DFL);
#ifdef SIGHUP
    // Under nohup it stays ignored.
    if (signal(SIGHUP, catches ? on_signal : SIG_DFL) == SIG_IGN)
        signal(SIGHUP, SIG_IGN);
#endif
}

bool cli_is_interrupted(void *unused)
{
    (void)unused;
    return interruption;
}

void cli_pass_on_signal(void)
{
    if (interruption)
        raise(interruption);
}

typedef struct progress {
    const char *verb; // NULL to show nothing
    bool drawn;
    size_t permille;
} progress;

static int on_progress(void *data, size_t done, size_t total)
{
    progress *p = data;
    if (p->verb && total && (total > 1 || !done) &&
        (!p->drawn || done * 1000 / total != p->permille)) {
        fprintf(stderr, "\r\033[K%s %zu/%zu", p->verb, done, total);
        p->drawn = true;
        p->permille = done * 1000 / total;
    }
    return interruption;
}

lw_report *cli_run(lw_arena *arena, const cli_request *request, cli_action *act,
                   const char *const *words, const char *verb)
{
    if (!check_outputs(arena, request, &request->paths))
        return NULL;
    progress shown = {.verb = is_capable_terminal(arena, 2) ? verb : NULL};
    lw_options options = request->options;
    options.progress = on_progress;
    options.progress_data = &shown;
    cli_catch_signals(true);
    lw_report *report = NULL;
    lw_error *error = NULL;
    act(words, &options, &report, &error);
    cli_catch_signals(false);
    if (shown.drawn)
        fputs("\r\033[K", stderr);
    if (!report)
        cli_error("%s", lw_error_message(error));
    lw_error_free(error);
    if (report && !check_outputs(arena, request, &report->dependencies)) {
        lw_report_free(report);
        return NULL;
    }
    return report;
}
