// Explains a buffer descriptor, and says what is wrong with it.
#ifndef LW_CALCULATORS_DESCRIPTOR_REVIEW_H
#define LW_CALCULATORS_DESCRIPTOR_REVIEW_H

#include "gpu/descriptor.h"

/// What a field's bits stand for, or NULL if they stand for themselves.
const char *lw_descriptor_meaning(lw_arena *arena, const lw_descriptor *d, const char *field);

typedef struct lw_descriptor_fault {
    bool is_error;
    const char *field, *message; // the first may be NULL
} lw_descriptor_fault;

/// A descriptor, and all that is said of it.
typedef struct lw_descriptor_review {
    lw_descriptor descriptor;
    uint32_t known_words; // a bit for each word that is known
    uint32_t wave, frame;
    bool for_scratch;

    uint64_t addresses[64];
    lw_descriptor_layout layout;
    LW_VEC(lw_descriptor_fault) faults;
    lw_strings notes;
} lw_descriptor_review;

/// Start with the first five fields set.
void lw_review_descriptor(lw_arena *arena, lw_descriptor_review *review);

#endif
