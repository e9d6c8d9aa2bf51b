// What the files of this folder share. A dialect is a row of the table in dialects.c.
#ifndef LW_DIALECTS_DIALECT_H
#define LW_DIALECTS_DIALECT_H

#include "dialects/dialects.h"
#include "toolchain/replacements.h"

/// A shader that is being divided into parts.
typedef struct lw_shader_divider {
    lw_arena *arena;
    const lw_shader *shader;
    lw_notes *notes;
    lw_shader_parts parts;
} lw_shader_divider;

/// Independent choices. Each offers several sets of macros, of which a permutation has one.
typedef LW_VEC(lw_macro_sets) lw_choices;

struct lw_dialect {
    const char *found_in; // the languages that its files seem to be in, between spaces
    const char *language; // the one that it is compiled as
    bool (*recognise)(lw_arena *arena, const lw_shader *shader);
    void (*divide)(lw_shader_divider *d);

    // Each of these may be NULL.
    /// Adds the macros, options and includes that the engine gives to every shader.
    void (*configure)(lw_arena *arena, lw_shader *shader);
    /// Adds the choices that one of the shader's files declares.
    void (*find_choices)(lw_arena *arena, const lw_source *source, lw_choices *choices);
    bool (*guess_again)(lw_arena *arena, lw_shader_part *part, const lw_problem *rejection);
};

extern const lw_dialect lw_unity, lw_godot, lw_libretro, lw_typed_sections, lw_shadertoy,
    lw_stage_macros, lw_three_js;

// parts.c
/// Returns the new part, which is valid until the next is added.
lw_shader_part *lw_add_part(lw_shader_divider *d, const char *name, uint32_t stage);
/// Lets a part's replacements change without changing those of the one that it was copied from.
void lw_detach_copies(lw_arena *arena, lw_shader_part *part);
/// The copy that holds the line which a compiler rejected, or LW_NONE.
uint32_t lw_rejected_copy(const lw_shader_part *part, const lw_problem *rejection);
const lw_source *lw_source_in(const lw_source_set *source_set, uint32_t copy);
/// Whether `defines` has the macro that `define` names, which is NAME or NAME=VALUE.
bool lw_has_define(const lw_strings *defines, const char *define);
/// Appends to a list that may share its memory with another, unless it has that macro already.
void lw_add_define(lw_arena *arena, lw_strings *defines, const char *define);
/// Adds a line that goes before the shader, and in GLSL after its #version.
void lw_add_to_preamble(lw_arena *arena, lw_shader_part *part, const char *line);
/// The text from one token to another.
const char *lw_text_between(lw_arena *arena, const lw_source *source, uint32_t first,
                            uint32_t last);
/// Leaves the line that starts at `token` out of the part's copy.
void lw_drop_line(lw_arena *arena, lw_shader_part *part, uint32_t copy, uint32_t token);
bool lw_is_dropped(const lw_shader_part *part, uint32_t copy, uint32_t token);

// names.c
/// Whether any of the space-separated words is in the source.
bool lw_source_uses(const lw_source *source, const char *words);
/// The same for all of a shader's files.
bool lw_shader_uses(const lw_source_set *source_set, const char *words);
/// The `#` of each `#pragma NAME`.
lw_ids lw_find_pragmas(lw_arena *arena, const lw_source *source, const char *name);
/// Whether the token is the name in a declaration of a variable or a function.
bool lw_is_declared_at(const lw_source *source, uint32_t token);
/// The token that names the function in its first declaration, or LW_NONE.
uint32_t lw_find_function(const lw_source *source, const char *name);
bool lw_shader_has_function(const lw_source_set *source_set, const char *name);
/// Whether a `#define` of the macro is in any of a shader's files.
bool lw_shader_defines(const lw_source_set *source_set, const char *macro);

/// A global variable that an engine declares for its shaders.
typedef struct lw_supplied_name {
    const char *name, *declaration;
} lw_supplied_name;

/// The declarations of those of `names`, which ends at a NULL name, that the shader uses without
/// declaring them.
lw_strings lw_missing_declarations(lw_arena *arena, const lw_source_set *source_set,
                                   const lw_supplied_name *names);

// sections.c
/// Whether the line that starts at `token` opens a section. `*stage` gets the section's stage, or
/// LW_NONE if it holds no code.
typedef bool lw_section_reader(lw_arena *arena, const lw_source *source, uint32_t token,
                               uint32_t *stage);
bool lw_has_sections(lw_arena *arena, const lw_source *source, lw_section_reader *read);
/// Adds a part for each stage that has a section. All get the text before the first section.
void lw_divide_sections(lw_shader_divider *d, lw_section_reader *read);

// stages.c
/// Like lw_stage_named, with the further spellings of markers, macros and OpenGL's suffixes.
uint32_t lw_stage_spelled(lw_arena *arena, const char *word);
/// The stage in `sky.frag` or `sky.frag.glsl`, or LW_NONE.
uint32_t lw_stage_of_suffix(lw_arena *arena, const char *path);
/// The stage of a GLSL file that has one, or LW_NONE if nothing tells it.
uint32_t lw_glsl_stage(lw_arena *arena, const lw_shader *shader);

// opengl.c
/// Rewrites any version of GLSL into one that glslang compiles for Vulkan.
void lw_modernise_glsl(lw_arena *arena, lw_shader_part *part);
/// Renames the function on the rejected line. Returns false if there is none.
bool lw_rename_redefined_function(lw_arena *arena, lw_shader_part *part,
                                  const lw_problem *rejection);

// bindless.c
/// If the rejected line asks for bindless textures, rewrites them. Returns whether it does.
bool lw_index_bindless_textures(lw_arena *arena, lw_shader_part *part, const lw_problem *rejection);

// stage_macros.c
/// Defines the macros such as STAGE_FRAGMENT that name the part's stage, and that the shader tests
/// although nothing defines them.
void lw_guess_stage_macros(lw_arena *arena, lw_shader_part *part);

// variants.c
/// Defines the first set of macros of each choice that the recipe leaves open.
void lw_make_default_choices(lw_arena *arena, lw_shader *shader);

#endif
