// Picks the command.

#include "cli/cli.h"

#include "os/system.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

const cli_command_info cli_commands[] = {
    {"check", "PATH...",
     "Find hazards in shaders and kernels, folders of them, or a build's commands", cli_check,
     CLI_CHECK},
    {"annotate", "FILE", "Show each source line with what the machine does there", cli_annotate,
     CLI_ANNOTATE},
    {"cost", "PATH...", "Estimate the registers, occupancy and cycles of shaders and kernels",
     cli_cost, CLI_COST},
    {"profile", "FILE",
     "Run a kernel, shader or CUDA program on the CPU: counts, stalls and advice", cli_profile,
     CLI_PROFILE},
    {"tune", "FILE", "Try real edits to a CUDA kernel, check their results, and print a patch",
     cli_tune, CLI_TUNE},
    {"diff", "OLD NEW", "Say which shaders and kernels a change helped and which it hurt", cli_diff,
     CLI_DIFF},
    {"merge", "RESULT...", "Join the saved results of several checks", cli_merge, CLI_MERGE},
    {"init", "[FOLDER]", "Write a lanewise.json with what a tree's shaders turn out to need",
     cli_init, CLI_INIT},
    {"lsp", "", "Serve an editor, as a language server", cli_lsp, CLI_LSP},
    {"cards", "[NAME]",
     "List the cards that `profile` and `cost` can model, or print one's figures", cli_cards, 0},
    {"lop3", "TABLE", "Turn a LOP3 truth table into an expression, or back", cli_lop3, CLI_LOP3},
    {"descriptor", "...", "Explain an AMD buffer descriptor, or build the one for scratch memory",
     cli_descriptor, CLI_DESCRIPTOR},
    {"lab", "", "Make an interactive page that teaches the hazards", cli_lab, CLI_LAB},
    {"explain", "[RULE]", "Print a rule's page, or list the rules", cli_explain, 0},
    {"doctor", "", "Say which compilers were found, and how to get the rest", cli_doctor, 0},
    {"generate", "WHAT", "Print the man page, or completions for bash, zsh or fish", cli_generate,
     0},
    {"ir", "FILE", "Print a shader or kernel as lanewise reads it", cli_ir, 0},
    {0},
};

const char *cli_command_name(cli_command command)
{
    const cli_command_info *c = cli_commands;
    while (c->name && c->options != command)
        c++;
    return c->name;
}

static void print_usage(lw_arena *arena, FILE *to)
{
    fputs("lanewise tells you what the lanes of a warp do on each line of a shader or kernel, with "
          "no GPU.\n\n"
          "Usage: lanewise COMMAND [OPTIONS]\n\nCommands:\n",
          to);
    for (const cli_command_info *c = cli_commands; c->name; c++)
        fprintf(to, "  %-16s %s\n", lw_format(arena, "%s %s", c->name, c->operands), c->summary);
    fputs("\nOptions:\n  -h, --help       Print this, or after a command, its options\n  --version "
          "       Print the version\n",
          to);
}

static int dispatch(lw_arena *arena, char **words)
{
    if (!words[0] || (lw_is_one_of(words[0], "-h --help help") && !words[1])) {
        print_usage(arena, words[0] ? stdout : stderr);
        return words[0] ? EXIT_CLEAN : EXIT_ERROR;
    }
    if (lw_is_one_of(words[0], "--version -V")) {
        printf("lanewise %s\n", lw_version());
        return EXIT_CLEAN;
    }
    bool help = lw_is_one_of(words[0], "-h --help help");
    const char *names[LW_COUNT(cli_commands) - 1];
    for (size_t i = 0; i < LW_COUNT(names); i++) {
        names[i] = cli_commands[i].name;
        if (lw_equal(words[help], names[i]))
            return cli_commands[i].run(arena, help ? (char *[]){"--help", NULL} : words + 1);
    }
    return cli_error("unknown command `%s`%s", words[help],
                     lw_suggest(arena, words[help], names, LW_COUNT(names)));
}

int main(int argc, char **argv)
{
    lw_arena arena = {0};
    int status = dispatch(&arena, lw_prepare_process(&arena, argv) + (argc > 0));
    lw_arena_free(&arena);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_error("cannot write the output: %s", strerror(errno));
    cli_pass_on_signal();
    return status;
}
