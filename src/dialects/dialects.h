// A dialect is a shading language as one engine or API has it: with markers that the engine strips,
// names that it supplies, or several stages in one file. This folder turns such a file into parts
// that a standard compiler accepts. Only the compiler's copies change, and every line keeps its
// number.
#ifndef LW_DIALECTS_DIALECTS_H
#define LW_DIALECTS_DIALECTS_H

#include "result/notes.h"
#include "source/entry_points.h"
#include "toolchain/source_set.h"

typedef struct lw_dialect lw_dialect;

/// A shader's file with all that it includes.
typedef struct lw_shader {
    const char *language;      // hlsl, slang or glsl
    const lw_dialect *dialect; // NULL for standard HLSL and Slang, and for a header
    lw_recipe recipe;          // the user's, with what the engine adds to it
    lw_source_set source_set;
    bool has_all_macros; // a command or a configuration gave them, so none is guessed
} lw_shader;

/// One entry point, with the copies and macros that it is compiled from.
typedef struct lw_shader_part {
    lw_entry_point entry;
    lw_source_set source_set;
    const char *assumption; // what to tell the user if it compiles, or NULL
    lw_bytes spirv;         // a module that has it among others, if one has been compiled already
} lw_shader_part;

typedef LW_VEC(lw_shader_part) lw_shader_parts;

/// Gathers a shader's files and finds its dialect. `language` is the one that the file's name
/// gives: hlsl, slang, glsl, or shader if that may be HLSL or GLSL.
bool lw_open_shader(lw_arena *arena, lw_files *files, const lw_recipe *recipe, const char *language,
                    lw_shader *shader, lw_problem *problem);
/// The parts of a shader that has a dialect. The recipe's entry point and profile choose among
/// them.
lw_shader_parts lw_divide_shader(lw_arena *arena, const lw_shader *shader, lw_notes *notes);
/// Where the dialect had to guess and the compiler then rejected the part, changes the guess.
/// Returns false if there is nothing else to try.
bool lw_guess_again(lw_arena *arena, const lw_shader *shader, lw_shader_part *part,
                    const lw_problem *rejection);

/// Sets of macros, each given as NAME or NAME=VALUE.
typedef LW_VEC(lw_strings) lw_macro_sets;

/// The permutations that a file itself asks for, as with Unity's `multi_compile`.
typedef struct lw_variants {
    lw_macro_sets macros; // for each, those to add to the recipe's; empty if the file asks for none
    bool is_sample;       // there are too many, so these only have each keyword at least once
} lw_variants;

/// Leaves out the choices that the recipe's own macros have made. `language` is as above.
lw_variants lw_find_variants(lw_arena *arena, lw_files *files, const lw_recipe *recipe,
                             const char *language);

/// Whether a file is a shader, when its suffix is also another language's, as `.fs` is F#'s.
bool lw_is_shader_text(const lw_source *source);

#endif
