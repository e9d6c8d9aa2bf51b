// Finds the counts of a run that depend on data that lanewise made up, and so could be different
// with the user's real data.
#ifndef LW_ANALYSIS_DEPENDENCE_H
#define LW_ANALYSIS_DEPENDENCE_H

#include "gpu/counts.h"
#include "ir/ir.h"

/// The parts of one object that were made up.
typedef struct lw_made_up {
    const bool *bytes; // by byte of a constant object: whether it was made up
    uint64_t size;     // the length of `bytes`; 0 if no byte was made up
    bool length;       // the buffer's length, which a shader can query, was made up
} lw_made_up;

/// What made-up data decides of one access.
enum lw_access_dependence {
    LW_DECIDES_ADDRESS = 1 << 0,
    LW_DECIDES_WHETHER = 1 << 1, // whether it runs
};

/// A set of buffers has one bit for each.
typedef struct lw_run_data {
    const lw_made_up *objects; // by object of the module
    const uint64_t *touched;   // by instruction: the set of buffers that it accessed
    uint64_t buffers;          // the set of buffers whose contents were made up
    uint8_t *accesses;         // by instruction: is given the bits of lw_access_dependence
} lw_run_data;

/// Sets `made_up` in each instruction's counts. Where it is in doubt, it sets the bit.
void lw_mark_dependence(const lw_module *module, const lw_entry *entry, const lw_run_data *data,
                        lw_counts *counts);

#endif
