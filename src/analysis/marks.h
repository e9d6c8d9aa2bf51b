// Follows a NonUniform mark, which is NonUniformResourceIndex in HLSL and nonuniformEXT in GLSL,
// from where it was written to the access that needs it. Compilers can lose it on the way.
#ifndef LW_ANALYSIS_MARKS_H
#define LW_ANALYSIS_MARKS_H

#include "analysis/addresses.h"

/// The language and target, which decide how far a mark propagates.
typedef enum lw_mark_rules {
    LW_MARKS_OF_SPIRV,       // the module's decorations are what a driver gets, as with GLSL
    LW_MARKS_OF_DXIL,        // HLSL for Direct3D
    LW_MARKS_OF_VULKAN_HLSL, // HLSL that is compiled to SPIR-V, and perhaps to DXIL too
    LW_MARKS_OF_SLANG,
} lw_mark_rules;

typedef enum lw_mark_fate {
    LW_MARK_ARRIVES,           // the access is marked
    LW_MARK_MISSING,           // no mark was written
    LW_MARK_LOST_IN_VARIABLE,  // the marked value is stored in a variable
    LW_MARK_LOST_IN_CALL,      // the index or the resource is passed or returned
    LW_MARK_LOST_IN_OPERATION, // something is computed from the marked value
    LW_MARK_LOST_IN_VECTOR,    // the index is one component of a marked vector
    LW_MARK_LOST_IN_SAMPLER,   // the texture is combined with a sampler, and the pair has no mark
    LW_MARK_LOST_IN_MODULE,    // the compiler left the access's own operand undecorated
    LW_MARK_FATE_COUNT
} lw_mark_fate;

typedef struct lw_mark_path {
    lw_mark_fate fate;
    bool certain;         // no compiler or driver makes up for the loss
    uint32_t mark;        // the MARK that was lost
    const char *variable; // the name of the variable in which the mark was lost, or NULL
} lw_mark_path;

/// Follows the mark of one of the descriptor subscripts of `access`.
lw_mark_path lw_follow_mark(lw_facts *facts, lw_mark_rules rules, const lw_subscript *subscript,
                            uint32_t access);

#endif
