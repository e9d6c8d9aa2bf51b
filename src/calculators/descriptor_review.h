// Explains a buffer descriptor, and says what is wrong with it.
#ifndef LW_CALCULATORS_DESCRIPTOR_REVIEW_H
#define LW_CALCULATORS_DESCRIPTOR_REVIEW_H

#include "gpu/descriptor.h"

/// Says what a field's value means, such as "16 lanes". Returns NULL for a plain number.
const char *lw_descriptor_meaning(lw_arena *arena, const lw_descriptor *d, const char *field);

typedef struct lw_descriptor_fault {
    bool is_error;
    const char *field; // the field at fault, or NULL
    const char *message;
} lw_descriptor_fault;

/// A descriptor to be reviewed, and how it is used.
typedef struct lw_descriptor_question {
    lw_descriptor descriptor;
    uint32_t known_words; // a bit for each of the four words that the user gave
    uint32_t wave;        // lanes in a wave
    uint32_t frame;       // bytes of scratch for each lane
    bool for_scratch;     // review it as a scratch descriptor even if ADD_TID_ENABLE is clear
} lw_descriptor_question;

/// A descriptor, where it sends each lane, and what is wrong with it.
typedef struct lw_descriptor_review {
    lw_descriptor descriptor; // with word 1 as a driver would set it, if that word was not known
    uint32_t known_words;     // a bit for each of the four words that the user gave
    uint32_t wave;            // lanes in a wave
    uint32_t frame;           // bytes of scratch for each lane
    bool for_scratch;

    uint64_t addresses[64]; // where each lane's access goes
    lw_descriptor_layout layout;
    LW_VEC(lw_descriptor_fault) faults;
    lw_strings notes;
} lw_descriptor_review;

lw_descriptor_review lw_review_descriptor(lw_arena *arena, const lw_descriptor_question *question);

#endif
