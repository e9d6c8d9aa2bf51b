// The parts of the buffer descriptor code that lanewise uses but does not export.
#ifndef LW_GPU_DESCRIPTOR_H
#define LW_GPU_DESCRIPTOR_H

#include "gpu/amd.h"

#include <lanewise/descriptor.h>

typedef struct lw_descriptor_row {
    const char *name;
    uint32_t first, width; // the field's bits, within the descriptor's 128
    lw_generation since, until;
    const char *purpose;
} lw_descriptor_row;

/// Field number `index` of the descriptor's generation, or NULL past the last.
const lw_descriptor_row *lw_descriptor_row_at(const lw_descriptor *d, size_t index);
/// 0 for a field that its generation lacks.
uint64_t lw_descriptor_bits(const lw_descriptor *d, const char *field);

/// False if a gfx1250 descriptor uses swizzling or stride scaling. LLVM gives the positions of
/// those fields, but not their meaning.
bool lw_descriptor_has_known_layout(const lw_descriptor *d);
/// These three decode their fields: the first two into bytes, and the third into lanes.
uint32_t lw_descriptor_stride(const lw_descriptor *d);
uint32_t lw_descriptor_element(const lw_descriptor *d);
uint32_t lw_descriptor_index_stride(const lw_descriptor *d);
/// Sets what a driver sets in word 1 of a scratch descriptor.
void lw_descriptor_swizzle(lw_descriptor *d);
/// The number of distinct cache lines that are touched by reading 4 bytes at each address.
uint32_t lw_count_lines(const uint64_t *addresses, uint32_t count, uint32_t line_bytes);

#endif
