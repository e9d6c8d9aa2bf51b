// Finds the subscripts in the address of a shader's access: those that choose a descriptor, and
// those that choose an element.
#ifndef LW_ANALYSIS_ADDRESSES_H
#define LW_ANALYSIS_ADDRESSES_H

#include "analysis/facts.h"

/// A subscript whose index is not a constant. A "mark" is NonUniformResourceIndex or nonuniformEXT.
typedef struct lw_subscript {
    uint32_t node;        // the ELEMENT or DESCRIPTOR node
    uint32_t index;       // the node of the index
    uint32_t witness;     // the node whose trace explains the verdict, which is usually the index
    lw_verdict verdict;   // whether the index differs across the wave that makes the access
    bool marked;          // the index or descriptor has a mark, though it may be lost (marks.h)
    uint32_t handle_mark; // the last MARK on the descriptor before the access, or LW_NONE
    bool handle_stored;   // the descriptor passes through a variable before the access
} lw_subscript;

enum {
    LW_MOST_SUBSCRIPTS = 16
};

typedef struct lw_subscripts {
    lw_subscript items[LW_MOST_SUBSCRIPTS];
    uint32_t count;
} lw_subscripts;

/// The subscripts that choose the descriptors of an access.
lw_subscripts lw_descriptor_subscripts(lw_facts *facts, uint32_t access);
/// The subscripts within the buffer or array that a LOAD, STORE, PICK or PLACE touches, outermost
/// first.
lw_subscripts lw_element_subscripts(lw_facts *facts, uint32_t access);
/// A MARK that an index is computed from, or LW_NONE.
uint32_t lw_find_mark(lw_facts *facts, uint32_t index);

typedef enum lw_array_kind {
    LW_HOLDS_CONSTANTS,
    LW_HOLDS_COPY,   // it copies an array in read-only memory, which compilers read in place
    LW_HOLDS_VALUES, // its elements are computed at run time
} lw_array_kind;

/// What the private array that a PICK reads holds. For a copy, `*load` is the load of the original.
lw_array_kind lw_array_contents(lw_facts *facts, uint32_t pick, uint32_t *load);

#endif
