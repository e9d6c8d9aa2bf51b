// Picks the command.

#include "cli/cli.h"

#include "os/file.h"
#include "report/terminal.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct command {
    const char *name, *operands, *summary;
    int (*run)(lw_arena *arena, char **words);
} commands[] = {
    {"check", "PATH...",
     "Find hazards in shaders and kernels, folders of them, or a build's commands", cli_check},
    {"annotate", "FILE", "Show each source line with what the machine does there", cli_annotate},
    {"profile", "FILE",
     "Run a kernel, a compute shader or a CUDA program on the CPU: counts, stalls and what to "
     "change",
     cli_profile},
    {"cards", "[NAME]", "List the cards that `profile` can model, or print one's figures",
     cli_cards},
    {"lop3", "TABLE", "Turn a LOP3 truth table into an expression, or back", cli_lop3},
    {"descriptor", "...", "Explain an AMD buffer descriptor, or build the one for scratch memory",
     cli_descriptor},
    {"lab", "", "Make an interactive page that teaches the hazards", cli_lab},
    {"explain", "[RULE]", "Print a rule's page, or list the rules", cli_explain},
    {"doctor", "", "Say which compilers were found, and how to get the rest", cli_doctor},
    {"ir", "FILE", "Print a shader or kernel as lanewise reads it", cli_ir},
};

int cli_complain(const char *format, ...)
{
    lw_arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "lanewise: %s\n", lw_printable(&arena, lw_vformat(&arena, format, arguments)));
    va_end(arguments);
    lw_arena_free(&arena);
    return EXIT_TROUBLE;
}

bool cli_can_deliver(lw_arena *arena, const char *path)
{
    return !path ||
           (lw_file_info_of(lw_path_folder(arena, path)).kind == LW_FOLDER &&
            lw_file_info_of(path).kind <= LW_REGULAR) ||
           !cli_complain("%s is not a place for a file", path);
}

bool cli_deliver(lw_arena *arena, const char *path, const char *text)
{
    lw_problem problem = {.arena = arena};
    if (path)
        return lw_file_save(arena, path, &(lw_bytes){text, strlen(text)}, 1, &problem) ||
               !cli_complain("%s", problem.message);
    fputs(text, stdout);
    fflush(stdout);
    return true;
}

static void print_usage(lw_arena *arena, FILE *to)
{
    fputs("lanewise tells you what the lanes of a warp do on each line of a shader or kernel, with "
          "no GPU.\n\n"
          "Usage: lanewise COMMAND [OPTIONS]\n\nCommands:\n",
          to);
    for (size_t i = 0; i < LW_COUNT(commands); i++)
        fprintf(to, "  %-16s %s\n",
                lw_format(arena, "%s %s", commands[i].name, commands[i].operands),
                commands[i].summary);
    fputs("\nOptions:\n  -h, --help       Print this, or after a command, its options\n  --version "
          "       Print the version\n",
          to);
}

static int dispatch(lw_arena *arena, char **words)
{
    if (!words[0] || (lw_is_one_of(words[0], "-h --help help") && !words[1])) {
        print_usage(arena, words[0] ? stdout : stderr);
        return words[0] ? EXIT_CLEAN : EXIT_TROUBLE;
    }
    if (lw_is_one_of(words[0], "--version -V")) {
        printf("lanewise %s\n", lw_version());
        return EXIT_CLEAN;
    }
    bool help = lw_is_one_of(words[0], "-h --help help");
    const char *names[LW_COUNT(commands)];
    for (size_t i = 0; i < LW_COUNT(commands); i++) {
        names[i] = commands[i].name;
        if (lw_equal(words[help], names[i]))
            return commands[i].run(arena, help ? (char *[]){"--help", NULL} : words + 1);
    }
    return cli_complain("unknown command `%s`%s", words[help],
                        lw_suggest(arena, words[help], names, LW_COUNT(names)));
}

int main(int argc, char **argv)
{
    lw_arena arena = {0};
    int status = dispatch(&arena, argv + (argc > 0));
    lw_arena_free(&arena);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_complain("cannot write the output: %s", strerror(errno));
    return status;
}
