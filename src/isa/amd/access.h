// What the lowerings of AMD's scalar and vector memory instructions share. The IR's address is the
// low word of the real one, and what is known of its registers says which memory it is in.
#ifndef LW_ISA_AMD_ACCESS_H
#define LW_ISA_AMD_ACCESS_H

#include "isa/amd/reader.h"

/// The address space of the object that a handle names.
lw_space amd_space_of(const amd_reader *r, amd_value handle);
/// Adds a load to the statistics, unless it reads LDS or scratch.
void amd_count_load(amd_reader *r, amd_value handle);
/// Whether one of the parts of the mnemonic, between its underscores, is among some words.
bool amd_mnemonic_has(const amd_instruction *in, const char *words);
/// In bits, of an access that is narrower than a word; otherwise 0.
uint32_t amd_narrow_width(const amd_instruction *in);
/// Whether a narrow load extends the sign.
bool amd_load_is_signed(const amd_instruction *in);
/// Emits the instruction's load, store or atomic. `result` takes an atomic's old value, or is NULL.
void amd_access(amd_reader *r, amd_value handle, amd_value offset, const amd_operand *data,
                const amd_operand *result);
/// A copy between memory and LDS goes through no register. Each place is a handle and an offset.
void amd_copy(amd_reader *r, const amd_value from[2], const amd_value to[2]);
/// Adds the instruction's `offset:` modifier.
amd_value amd_plus_offset(amd_reader *r, amd_value address);
/// The lanes' places lie side by side from `base`, and each takes one word or four.
amd_value amd_lane_address(amd_reader *r, amd_value base);
/// Multiplies by the size of the access, if the instruction has `scale_offset`.
amd_value amd_scaled_index(amd_reader *r, amd_value index);
/// Where no remark says, an access at a fixed place is a spill if nothing indexes the frame.
/// `index` is the part of the offset that is not the frame's own place.
void amd_access_scratch(amd_reader *r, amd_value index, const amd_operand *data);

#endif
