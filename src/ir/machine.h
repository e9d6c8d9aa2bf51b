// What a reader of machine code finds out about an instruction, besides the operations that it
// computes. Only the readers look inside an instruction's text; everything else uses these fields.
#ifndef LW_IR_MACHINE_H
#define LW_IR_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

/// Instructions of one class use the same unit of an SM, at the same rate.
typedef enum lw_timing_class {
#define LW_TIMING_CLASS(name, pipe) LW_TIMING_##name,
#include "ir/timing_classes.def"
    LW_TIMING_CLASS_COUNT
} lw_timing_class;

enum {
    LW_SOURCE_SLOTS = 3 // operands that an arithmetic instruction can read from the register file
};

/// The general register that one source operand names.
typedef struct lw_source_register {
    bool present; // false for a constant, an immediate, a uniform register or RZ
    bool reuse;   // the operand reuse cache is asked to keep the value for the next instruction
    uint8_t number;
} lw_source_register;

/// An operand in constant memory whose address is an immediate.
typedef struct lw_constant_read {
    bool present;
    uint32_t bank, offset;
} lw_constant_read;

/// DEPBAR's wait until a scoreboard counts no more than some operations in flight.
typedef struct lw_counted_wait {
    bool present;
    uint8_t scoreboard;
    uint8_t allowed; // operations that may still be in flight afterwards
} lw_counted_wait;

typedef struct lw_machine_insn {
    const char *mnemonic;  // `LDG`
    const char *modifiers; // `.E.64`, or an empty string
    /// Equal for two instructions that differ at most in the label that they name.
    const char *comparison_key;
    const struct lw_amd_insn *amd; // set only by the reader of AMD's code; see amd_insn.h

    // The rest is only set for NVIDIA's code.
    lw_timing_class timing_class;
    uint32_t multiply_adds; // the size of a matrix product: M x N x K, or half if it is sparse
    lw_source_register sources[LW_SOURCE_SLOTS];
    lw_counted_wait counted_wait;
    lw_constant_read constant;
    uint32_t member_mask; // the constant mask of the PTX's `.sync` operation; 0 if it is not known
} lw_machine_insn;

enum lw_insn_properties {
    LW_INSN_SLEEPS = 1 << 0,
    LW_INSN_READS_CLOCK = 1 << 1,
    LW_INSN_READS_DRIVER_BANK = 1 << 2, // it has an operand in constant bank 0
    LW_INSN_BYPASSES_L1 = 1 << 3,
    LW_INSN_SPIRV_ATOMIC = 1 << 4, // any OpAtomic instruction, even one that only loads
    // These are for AMD's code, whose operations do not show that a pair of words is a double.
    LW_INSN_READS_DOUBLE = 1 << 5,
    LW_INSN_MAKES_DOUBLE = 1 << 6,
    LW_INSN_RESIZES_FLOAT = 1 << 7,   // it converts between a float and a double
    LW_INSN_COUNTS_LANES = 1 << 8,    // ATOMS.POPC.INC: lanes on one address make one addition
    LW_INSN_READS_ONLY = 1 << 9,      // LDG.CONSTANT: the kernel may not write what it loads
    LW_INSN_AWAITS_PHASE = 1 << 13,   // it tests an mbarrier, or waits at the cluster's barrier
    LW_INSN_COMMITS_COPIES = 1 << 14, // it closes a group of asynchronous copies
    LW_INSN_AFTER_COPIES = 1 << 15,   // it arrives at an mbarrier once its lane's copies are done
    // These say what the PTX or the cubin's records show of an instruction, and SASS does not.
    LW_INSN_SYNCS_WARP = 1 << 16,   // a NOP that is all that is left of __syncwarp
    LW_INSN_WAS_VOLATILE = 1 << 17, // a volatile load or store
    LW_INSN_WAS_ATOMIC = 1 << 18,   // an atomic load or store, or part of an emulated atomic
    LW_INSN_ACQUIRES = 1 << 19,     // a load or an atomic with acquire semantics
    LW_INSN_OF_MBARRIER = 1 << 20,  // part of an operation on an mbarrier
};

#endif
