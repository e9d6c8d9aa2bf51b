// What lanewise itself needs of buffer descriptors, beyond the public interface.
#ifndef LW_GPU_DESCRIPTOR_H
#define LW_GPU_DESCRIPTOR_H

#include "gpu/amd.h"

#include <lanewise/descriptor.h>

typedef struct lw_descriptor_row {
    const char *name;
    uint32_t first, width;
    lw_generation since, until;
    const char *purpose;
} lw_descriptor_row;

/// NULL past the last that its generation has.
const lw_descriptor_row *lw_descriptor_row_at(const lw_descriptor *d, size_t index);
/// 0 for a field that its generation lacks.
uint64_t lw_descriptor_bits(const lw_descriptor *d, const char *field);
/// These three are decoded, into bytes or lanes.
/// False for the swizzle and the stride's scale of gfx1250, of which LLVM gives only the places.
bool lw_descriptor_has_known_layout(const lw_descriptor *d);
uint32_t lw_descriptor_stride(const lw_descriptor *d);
uint32_t lw_descriptor_element(const lw_descriptor *d);
uint32_t lw_descriptor_index_stride(const lw_descriptor *d);
/// Sets what a driver sets in word 1 of a scratch descriptor.
void lw_descriptor_swizzle(lw_descriptor *d);
/// Distinct lines among a word at each address.
uint32_t lw_count_lines(const uint64_t *addresses, uint32_t count, uint32_t line_bytes);

#endif
