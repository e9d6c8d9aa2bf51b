// Takes the address of an access apart: which descriptors and which indices went into it.
#ifndef LW_ANALYSIS_ADDRESSES_H
#define LW_ANALYSIS_ADDRESSES_H

#include "analysis/facts.h"

/// One run-time subscript on the way to an access.
typedef struct lw_subscript {
    uint32_t node;        // the ELEMENT or DESCRIPTOR
    uint32_t index;       // its index
    uint32_t witness;     // the node whose trace explains the verdict: usually the index
    lw_verdict verdict;   // of the index, across the wave that makes the access
    bool marked;          // it or its index has a mark somewhere, though that may be lost (marks.h)
    uint32_t handle_mark; // the last MARK of the descriptor on its way to the access, or LW_NONE
    bool handle_stored;   // the descriptor passes through a variable on that way
} lw_subscript;

enum {
    LW_MOST_SUBSCRIPTS = 16
};

typedef struct lw_subscripts {
    lw_subscript items[LW_MOST_SUBSCRIPTS];
    uint32_t count;
} lw_subscripts;

/// The subscripts that choose the descriptors which a node uses.
lw_subscripts lw_descriptor_subscripts(lw_facts *facts, uint32_t access);
/// The subscripts within the buffer or array that a LOAD, STORE, PICK or PLACE touches, outermost
/// first.
lw_subscripts lw_element_subscripts(lw_facts *facts, uint32_t access);
/// A MARK that an index is computed from, or LW_NONE.
uint32_t lw_find_mark(lw_facts *facts, uint32_t index);

typedef enum lw_array_kind {
    LW_HOLDS_CONSTANTS,
    LW_HOLDS_COPY, // of an array in read-only memory, which compilers read in place
    LW_HOLDS_VALUES,
} lw_array_kind;

/// What the private array behind a PICK holds. For a copy, `*load` is the node that made it.
lw_array_kind lw_array_contents(lw_facts *facts, uint32_t pick, uint32_t *load);

#endif
