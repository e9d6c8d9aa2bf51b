// The functions and structures of HLSL or Slang source, and which of them use which.
#ifndef LW_SOURCE_OUTLINE_H
#define LW_SOURCE_OUTLINE_H

#include "base/map.h"
#include "source/source.h"

/// The kinds of semantics, as bits.
enum {
    LW_SEMANTIC_ANY = 1 << 0,
    LW_SEMANTIC_TARGET = 1 << 1, // SV_Target, SV_Depth, SV_Coverage or SV_StencilRef
    LW_SEMANTIC_POSITION = 1 << 2,
    LW_SEMANTIC_VERTEX_ID = 1 << 3,
    LW_SEMANTIC_THREAD_ID = 1 << 4,
    // A semantic is in the tokens themselves, and not only in a structure that they name.
    LW_SEMANTIC_WRITTEN = 1 << 5,
};

/// The definition of a function. Positions in it are token indices.
typedef struct lw_definition {
    uint32_t start;     // the first token of the declaration, including any attributes
    uint32_t name;      // the function's name
    uint32_t open;      // the `(` before the parameters
    uint32_t body, end; // the `{` and `}` of the body
    const char *prefix; // the enclosing namespaces, as in `a::b::`
    uint32_t symbol;    // an index into lw_outline.symbols
} lw_definition;

/// All the functions, or all the types, that have one name.
typedef struct lw_symbol {
    lw_ids ranges; // the first and the end token of each definition, in pairs
} lw_symbol;

typedef struct lw_outline {
    lw_arena *arena;
    const lw_source *source;
    LW_VEC(lw_definition) functions; // the functions that are not members of a type
    LW_VEC(lw_symbol) symbols;       // the first stands for global variables' initial values
    lw_map function_ids, type_ids;   // from names to symbols
    lw_map structs;                  // from a structure's name to the kinds of its semantics
    lw_ids marked_methods; // the name tokens of methods that an attribute makes entry points
    bool unclosed;         // a brace is never closed
} lw_outline;

/// `source` should be preprocessed.
lw_outline lw_outline_of(lw_arena *arena, const lw_source *source);
/// The semantics written in a range of tokens, and those of the structures that it names.
uint32_t lw_semantics_in(const lw_outline *outline, uint32_t first, uint32_t end);
/// By symbol, whether a global variable or one of `roots` uses it, directly or through others. A
/// root does not count as using itself.
bool *lw_find_used(const lw_outline *outline, const lw_ids *roots);
/// Compares in any letter case, as HLSL does for attributes and semantics.
bool lw_token_is_any_case(const lw_source *source, uint32_t token, const char *word);

#endif
