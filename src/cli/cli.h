// The commands of the `lanewise` program.
#ifndef LW_CLI_CLI_H
#define LW_CLI_CLI_H

#include "base/text.h"

#include <lanewise/lanewise.h>

enum {
    EXIT_CLEAN = 0,
    EXIT_FINDINGS = 1,
    EXIT_ERROR = 2
};

/// The commands that take options from the one table.
typedef enum cli_command {
    CLI_CHECK = 1,
    CLI_ANNOTATE = 2,
    CLI_PROFILE = 4,
    CLI_DIFF = 8,
    CLI_MERGE = 16,
    CLI_LSP = 32,
    CLI_DESCRIPTOR = 64,
    CLI_LOP3 = 128,
    CLI_LAB = 256,
    CLI_INIT = 512,
    CLI_COST = 1024,
    CLI_TUNE = 2048,
} cli_command;

/// An option with its value, which is NULL for a switch.
typedef struct cli_setting {
    const char *option, *value;
} cli_setting;

typedef LW_VEC(cli_setting) cli_settings;

/// A parsed command line.
typedef struct cli_request {
    lw_options options;
    lw_strings paths;
    lw_strings command;  // what follows `--`
    bool has_dashes;     // there is a `--`, even if nothing follows it
    const char *output;  // a file to write in place of standard output, or NULL
    lw_severity fail_on; // the least severity that gives exit status 1
    bool never_fails;    // --fail-on never
    lw_rendering rendering;
    const char *depfile;              // or NULL
    const char *patch, *patch_of_all; // for `tune`: files to write, or NULL
    lw_strings thresholds;
    unsigned frame;         // for `descriptor`: each lane's bytes of scratch, or 0
    cli_settings overrides; // for `descriptor`: changes to its fields, in the order given
    bool help, statistics, markdown;
    const char *colour; // "auto", "always" or "never"
} cli_request;

typedef struct cli_command_info {
    const char *name, *operands, *summary;
    int (*run)(lw_arena *arena, char **words);
    cli_command options; // 0 if the command parses its own options
} cli_command_info;

// main.c
/// The last item has no name.
extern const cli_command_info cli_commands[];
const char *cli_command_name(cli_command command);

// options.c
/// Returns false after printing an error. The lists in `request` end with a NULL that their counts
/// leave out. If a path is `-`, this reads standard input.
bool cli_parse(lw_arena *arena, cli_command command, char **words, cli_request *request);
void cli_print_options(cli_command command);

typedef struct cli_option_text {
    const char *letter; // or NULL
    const char *name;
    const char *value; // what the help calls it; NULL for a switch
    const char *summary;
    const char *choices; // the words that the value can be, between spaces; NULL for any
} cli_option_text;

/// Gives a command's options in turn. Start with `*position` at 0.
bool cli_option_at(lw_arena *arena, cli_command command, size_t *position, cli_option_text *text);

/// Prints a command's usage and then its options, and returns the exit status.
int cli_print_help(const char *usage, cli_command command);

// output.c
/// Prints `lanewise: ...` to standard error, and returns EXIT_ERROR.
int cli_error(const char *format, ...) LW_PRINTF(1, 2);
/// `choice` is "auto", "always" or "never".
bool cli_wants_colour(lw_arena *arena, const char *choice, int descriptor);
bool cli_colours_output(lw_arena *arena, const cli_request *request);
/// Writes the patches that the request names. Returns false after printing an error.
bool cli_write_patches(lw_arena *arena, const cli_request *request, const lw_report *report);
/// Writes to `path`, or to standard output if that is NULL. Returns false after printing an error.
bool cli_write_output(lw_arena *arena, const char *path, const char *text);
void cli_print_failures(lw_arena *arena, const cli_request *request, lw_report *report);

typedef lw_status cli_action(const char *const *words, const lw_options *options,
                             lw_report **report, lw_error **error);

/// Calls `act`, and shows its progress after the label `verb`, unless that is NULL. Returns NULL
/// after printing an error.
lw_report *cli_run(lw_arena *arena, const cli_request *request, cli_action *act,
                   const char *const *words, const char *verb);
/// While signals are caught, one only makes cli_is_interrupted return true.
void cli_catch_signals(bool catches);
bool cli_is_interrupted(void *unused);
/// Ends the process by the signal that interrupted a run, if one did.
void cli_pass_on_signal(void);

// report.c
/// Calls cli_run, prints the report, and returns the exit status.
int cli_run_and_report(lw_arena *arena, const cli_request *request, cli_action *act,
                       const char *const *words, const char *progress_label);

// depfile.c
/// Returns false after printing an error.
bool cli_write_depfile(lw_arena *arena, const cli_request *request, const lw_report *report);

// install.c
/// `what` is "slang" or "cuda". Returns false after printing an error.
bool cli_install(lw_arena *arena, const char *what);

/// Each takes the words after its name, and returns the exit status.
int cli_check(lw_arena *arena, char **words);
int cli_annotate(lw_arena *arena, char **words);
int cli_cost(lw_arena *arena, char **words);
int cli_profile(lw_arena *arena, char **words);
int cli_tune(lw_arena *arena, char **words);
int cli_diff(lw_arena *arena, char **words);
int cli_merge(lw_arena *arena, char **words);
int cli_init(lw_arena *arena, char **words);
int cli_lsp(lw_arena *arena, char **words);
int cli_generate(lw_arena *arena, char **words);
int cli_cards(lw_arena *arena, char **words);
int cli_lab(lw_arena *arena, char **words);
int cli_lop3(lw_arena *arena, char **words);
int cli_descriptor(lw_arena *arena, char **words);
int cli_explain(lw_arena *arena, char **words);
int cli_doctor(lw_arena *arena, char **words);
int cli_ir(lw_arena *arena, char **words);

#endif
