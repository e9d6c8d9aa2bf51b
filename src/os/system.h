// What the process knows of its surroundings.
#ifndef LW_OS_SYSTEM_H
#define LW_OS_SYSTEM_H

#include "os/threads.h"

#include "base/text.h"

#ifdef _WIN32
#define LW_PROGRAM_SUFFIX ".exe"
#define LW_LIBRARY_SUFFIX ".dll"
#else
#define LW_PROGRAM_SUFFIX ""
#define LW_LIBRARY_SUFFIX ".so"
#endif

/// For `main` alone: makes the standard streams carry plain bytes and report their errors, and
/// returns the arguments as UTF-8.
char **lw_prepare_process(lw_arena *arena, char **arguments);
/// For a signal's handler: standard input reads as ended from now on.
void lw_end_input(void);
bool lw_is_terminal(int descriptor);
/// From some moment in the past.
uint64_t lw_milliseconds(void);

/// NULL if it is unset or empty.
const char *lw_environment(lw_arena *arena, const char *name);
/// The first executable of this name on PATH, or NULL.
const char *lw_find_program(lw_arena *arena, const char *name);
/// The folder of the executable or library that this code is in, or NULL.
const char *lw_own_folder(lw_arena *arena);
/// Where lanewise keeps a user's cache, or else what it installs for them. NULL if they have no
/// home.
const char *lw_users_folder(lw_arena *arena, bool for_cache);

#endif
