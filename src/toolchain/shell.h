// Reads a build step's command line as a shell would, without running anything.
#ifndef LW_TOOLCHAIN_SHELL_H
#define LW_TOOLCHAIN_SHELL_H

#include "base/problem.h"

/// Whose rules a command's quotes and backslashes follow.
typedef enum lw_platform {
    LW_POSIX,
    LW_WINDOWS,
} lw_platform;

/// One program with its arguments, without the launchers and redirections around it.
typedef struct lw_command {
    lw_strings words;
    const char *folder;                    // its working directory
    const struct lw_assignment *variables; // variables that the line sets for it, latest first
    lw_platform platform;
    const char *unexpanded; // an argument with a variable or a substitution in it, or NULL
} lw_command;

typedef LW_VEC(lw_command) lw_commands;

/// Windows if the text starts with a program such as `dxc.exe`, or has a path with backslashes.
lw_platform lw_guess_platform(lw_arena *arena, const char *text);
/// Splits a response file or a list of flags, in which no character is an operator. False if a
/// quote is never closed.
bool lw_split_words(lw_arena *arena, const char *text, lw_platform platform, lw_strings *words);
/// Splits a string of lanewise's own into words, by POSIX's rules.
lw_strings lw_split_command(lw_arena *arena, const char *text);

/// Adds the commands in a line such as `cd x && cmake -E env A=1 dxc ... > log`. `start` gives the
/// folder and the platform.
bool lw_commands_in_line(lw_arena *arena, const char *line, lw_command start, lw_commands *commands,
                         lw_problem *problem);
/// The same for a line that is already split into `start.words`.
bool lw_commands_in_words(lw_arena *arena, lw_command start, lw_commands *commands,
                          lw_problem *problem);

/// The value that the line gives an environment variable for this command, or NULL.
const char *lw_command_variable(const lw_command *command, const char *name);
/// A program's name in lower case, without its folder or a suffix such as `.exe`.
const char *lw_program_name(lw_arena *arena, const char *word);

#endif
