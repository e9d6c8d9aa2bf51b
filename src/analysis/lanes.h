// Exact evaluation of thread-id arithmetic over one group, at one wave size.
//
// Each value has a form:  base + table[lane] + modulus * k.  The table is the part that is known
// to differ between lanes. The last term is the rest, whose k is unknown; uniformity.c decides in
// which scopes it is the same for all lanes. With a modulus of 0 the value is exact.
#ifndef LW_ANALYSIS_LANES_H
#define LW_ANALYSIS_LANES_H

#include "analysis/conditions.h"

typedef enum lw_scope {
    LW_QUAD,
    LW_WAVE,
    LW_GROUP,
    LW_DRAW,
    LW_SCOPE_COUNT,
} lw_scope;

/// A set of scopes, one bit each.
typedef uint8_t lw_scopes;

enum {
    LW_ALL_SCOPES = (1 << LW_SCOPE_COUNT) - 1,
    LW_MOST_LANES = 2048,
    LW_ZERO_TABLE = 0, // the table of zeros
};

typedef struct lw_form {
    int64_t base;
    uint32_t modulus;
    uint32_t table;
    uint32_t scaled_by;     // an unknown factor between neighbouring lanes' values, or LW_NONE
    lw_scopes separable;    // in these, the rest depends only on the residuals of the sources
    bool per_quad;          // the rest is one value per quad, whatever the sources are
    bool uses_spec_default; // it uses the default of a specialisation constant
    bool evaluated;
} lw_form;

/// A set of the group's lanes.
typedef struct lw_mask {
    uint64_t words[LW_MOST_LANES / 64];
} lw_mask;

typedef struct lw_mask_info {
    lw_mask lanes;
    lw_scopes single_lane; // scopes in which no two of its lanes meet
    bool empty;
} lw_mask_info;

typedef struct lw_table {
    const int64_t *values; // the first is 0
    uint64_t divisor;      // of them all
    lw_scopes differs_in;  // scopes in which they differ
    bool distinct;         // no two lanes of a wave share a value
    uint32_t cached_mask;  // and the spread among those lanes
    lw_scopes cached_differs_in;
} lw_table;

typedef struct lw_lanes {
    const lw_ssa *ssa;
    uint32_t wave, shape[3];
    uint32_t count; // the lanes of a group, or of one wave in a stage that has no groups
    lw_form *forms; // by node
    LW_VEC(lw_table) tables;
    lw_map table_ids;
    LW_VEC(lw_mask_info) masks; // the first is every lane
    lw_map mask_ids;
    uint32_t *block_masks; // the lanes that can be active in each block
} lw_lanes;

static inline bool lw_mask_has(const lw_mask *mask, uint32_t lane)
{
    return mask->words[lane / 64] >> lane % 64 & 1;
}

static inline void lw_mask_remove(lw_mask *mask, uint32_t lane)
{
    mask->words[lane / 64] &= ~(UINT64_C(1) << lane % 64);
}

/// The known part of a value in one lane.
static inline int64_t lw_form_at(const lw_lanes *lanes, const lw_form *form, uint32_t lane)
{
    return (int64_t)((uint64_t)form->base +
                     (uint64_t)lanes->tables.items[form->table].values[lane]);
}

static inline const lw_mask_info *lw_active_lanes(const lw_lanes *lanes, uint32_t block)
{
    return &lanes->masks.items[lanes->block_masks[block]];
}

/// The scopes in which two of the mask's lanes (all lanes, if it is NULL) have different values.
/// With no values, every lane counts as different.
lw_scopes lw_scopes_that_differ(const lw_lanes *lanes, const int64_t *values, const lw_mask *mask);
/// The same for a table, among the lanes that can be active in a block.
lw_scopes lw_table_differs_in(lw_lanes *lanes, uint32_t table, uint32_t block);
#endif
