// Which macros switch on the code that `#if` hides.
#ifndef LW_SOURCE_GUARDS_H
#define LW_SOURCE_GUARDS_H

#include "source/source.h"

/// Each is a set of macros, given as NAME or NAME=VALUE.
typedef LW_VEC(lw_strings) lw_macro_guards;

/// The distinct sets of macros that the conditions around `tokens`, which are in order, ask for.
/// It reads only simple conditions, so each set is a guess that a preprocessor has to confirm.
lw_macro_guards lw_find_guards(lw_arena *arena, const lw_source *source, const lw_ids *tokens);

#endif
