// Finds the entry points of HLSL and Slang source, and the stage of a GLSL file.
#ifndef LW_SOURCE_ENTRY_POINTS_H
#define LW_SOURCE_ENTRY_POINTS_H

#include "ir/ir.h"
#include "source/source.h"

typedef struct lw_entry_point {
    const char *name;
    uint32_t stage; // lw_stage, or LW_NONE if nothing tells
    uint32_t wave;  // from [WaveSize], or 0
} lw_entry_point;

typedef LW_VEC(lw_entry_point) lw_entry_points;

typedef struct lw_entry_search {
    const char *name; // of the one function to return if it exists, or NULL for all
    uint32_t stage;   // that the user gave or the file's name suggests, or LW_NONE
    bool stage_is_given;
    lw_strings doubtful; // gets the functions that may be entry points, but are not returned
    lw_strings
        unread; // gets those of stages that lanewise does not know, such as a work graph's nodes
} lw_entry_search;

/// `source` should be preprocessed.
lw_entry_points lw_find_entry_points(lw_arena *arena, const lw_source *source,
                                     lw_entry_search *search);

/// The stage that a word names in any of the usual spellings (`ps`, `frag`, `pixel`, `ps_6_6`), or
/// LW_NONE.
uint32_t lw_stage_named(const char *word);
/// The stage in a name such as `sky.frag`, `sky.frag.glsl`, `sky_ps.hlsl` or `SkyPS.hlsl`, or
/// LW_NONE.
uint32_t lw_stage_of_file(lw_arena *arena, const char *name);
/// From `#pragma shader_stage`, else `file_stage`, else the built-in variables that it uses.
uint32_t lw_glsl_stage(lw_arena *arena, const lw_source *source, uint32_t file_stage);

#endif
