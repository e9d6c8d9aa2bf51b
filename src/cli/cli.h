// The commands of the `lanewise` program.
#ifndef LW_CLI_CLI_H
#define LW_CLI_CLI_H

#include "base/text.h"

#include <lanewise/lanewise.h>

enum {
    EXIT_CLEAN = 0,
    EXIT_FINDINGS = 1,
    EXIT_TROUBLE = 2
};

/// The commands that take options from the one table.
typedef enum cli_command {
    CLI_CHECK = 1,
    CLI_ANNOTATE = 2,
    CLI_PROFILE = 3,
} cli_command;

/// A parsed command line.
typedef struct cli_request {
    lw_options options;
    lw_strings paths;
    lw_strings command;  // what follows `--`
    bool has_dashes;     // even if nothing follows them
    const char *output;  // a file to write in place of standard output, or NULL
    lw_severity fail_on; // past LW_SEVERITY_ERROR for "never"
    lw_rendering rendering;
    bool help, statistics;
    const char *colour; // "auto", "always" or "never"
} cli_request;

/// Prints `lanewise: ...` to standard error, and returns EXIT_TROUBLE.
int cli_complain(const char *format, ...) LW_PRINTF(1, 2);
/// False after a complaint. The lists in `request` end with NULL, which their counts leave out.
/// If a path is `-`, this reads standard input.
bool cli_parse(lw_arena *arena, cli_command command, char **words, cli_request *request);
/// Both are false after a complaint. A NULL `path` is standard output.
bool cli_can_deliver(lw_arena *arena, const char *path);
bool cli_deliver(lw_arena *arena, const char *path, const char *text);
/// `choice` is "auto", "always" or "never".
bool cli_wants_colour(lw_arena *arena, const char *choice, int descriptor);
/// If `*words` is at `--format`, its value, with `*words` left at its last word. Otherwise NULL.
const char *cli_take_format(char ***words);
void cli_print_options(cli_command command);

/// Each takes the words after its name, and returns the exit status.
int cli_check(lw_arena *arena, char **words);
int cli_annotate(lw_arena *arena, char **words);
int cli_profile(lw_arena *arena, char **words);
int cli_cards(lw_arena *arena, char **words);
int cli_lab(lw_arena *arena, char **words);
int cli_lop3(lw_arena *arena, char **words);
int cli_descriptor(lw_arena *arena, char **words);
int cli_explain(lw_arena *arena, char **words);
int cli_doctor(lw_arena *arena, char **words);
int cli_ir(lw_arena *arena, char **words);

#endif
