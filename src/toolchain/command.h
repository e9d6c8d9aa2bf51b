// Reads a compiler's command line as recipes.
#ifndef LW_TOOLCHAIN_COMMAND_H
#define LW_TOOLCHAIN_COMMAND_H

#include "toolchain/dialects.h"
#include "toolchain/files.h"
#include "toolchain/recipe.h"

/// A command's compiler and its arguments.
typedef struct lw_invocation {
    lw_command command; // its first word is the compiler
    lw_dialect dialect;
    bool hipcc;

    // A message may repeat a response file's words, so these say which such files may be read.
    const lw_files *files; // those that reports may quote
    const char *home;      // and those under this real folder, unless it is NULL
    bool typed;            // and those that the command itself names, since the user gave it

    const char *file; // that a database says the command compiles, or NULL
    lw_strings *read; // gets the paths of the response files
} lw_invocation;

// compiler_names.c
/// Finds the compiler in a command, which may start with a wrapper that lanewise does not know, and
/// sets the invocation's first three fields.
bool lw_find_compiler(lw_arena *arena, const lw_command *command, lw_invocation *invocation);
/// Whether the command is one that only copies, prints or removes files, and the like.
bool lw_is_utility(lw_arena *arena, const lw_command *command);

// response_files.c
/// Replaces response files with their words, and adds those of variables such as NVCC_APPEND_FLAGS.
bool lw_expand_arguments(lw_arena *arena, lw_invocation *invocation, lw_problem *problem);
/// The items of one of nvcc's lists. A comma in double quotes or after a backslash separates
/// nothing.
lw_strings lw_split_list(lw_arena *arena, const char *list);

// command.c
/// Adds a recipe for each entry point or file of GPU code that the command compiles, which may be
/// none. Only what shapes the code is kept, so the command cannot make lanewise load or write
/// anything. It fails if an option that could change that code cannot be honoured.
bool lw_read_command(lw_arena *arena, lw_invocation invocation, lw_recipes *recipes,
                     lw_problem *problem);

#endif
