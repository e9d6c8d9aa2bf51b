// AMD's buffer descriptors, from gfx600 to gfx12: their fields, and where they send each lane.
// See docs/reference/calculators.md. Nothing here allocates. Each function that gives an int gives
// 0 on failure.
#ifndef LANEWISE_DESCRIPTOR_H
#define LANEWISE_DESCRIPTOR_H

#include <lanewise/export.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Initialise one with lw_descriptor_init or lw_descriptor_scratch. You may then set its words.
typedef struct lw_descriptor {
    uint32_t words[4];
    const struct lw_processor *processor;
} lw_descriptor;

/// Makes a descriptor of all zeros, for a target such as "gfx1030".
LW_API int lw_descriptor_init(lw_descriptor *descriptor, const char *target);
/// Makes the descriptor for scratch memory, with a base address of 0. `wave` is 32, 64, or 0 for
/// the target's default. It fails for gfx1250 and gfx1251, which have no such descriptor.
LW_API int lw_descriptor_scratch(lw_descriptor *descriptor, const char *target, unsigned wave);

/// The names of the fields that its generation has, such as "INDEX_STRIDE"; NULL past the last.
LW_API const char *lw_descriptor_field(const lw_descriptor *descriptor, size_t index);
/// A field's bits, as they are encoded.
LW_API int lw_descriptor_get(const lw_descriptor *descriptor, const char *field, uint64_t *bits);
/// Fails if the generation has no such field, or the bits do not fit.
LW_API int lw_descriptor_set(lw_descriptor *descriptor, const char *field, uint64_t bits);

/// The address of byte `offset` of record `index` for a lane, before the instruction's scalar
/// offset.
LW_API uint64_t lw_descriptor_address(const lw_descriptor *descriptor, unsigned lane,
                                      uint32_t index, uint32_t offset);

typedef struct lw_descriptor_layout {
    unsigned line_bytes;
    unsigned lines, ideal_lines; // cache lines that the wave touches, and the fewest possible
    int overlaps;                // two lanes' frames have a byte in common
    unsigned lanes[2];           // if so, the first such pair
} lw_descriptor_layout;

/// What happens when every lane of a wave reads the first word of its own frame of `frame` bytes.
LW_API int lw_descriptor_lay_out(const lw_descriptor *descriptor, unsigned wave, uint32_t frame,
                                 lw_descriptor_layout *layout);

#ifdef __cplusplus
}
#endif

#endif
