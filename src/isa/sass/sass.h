// NVIDIA machine code: listings from nvdisasm or cuobjdump, cubins, and their lowering to the IR.
#ifndef LW_ISA_SASS_SASS_H
#define LW_ISA_SASS_SASS_H

#include "ir/ir.h"

typedef struct lw_parameter {
    uint32_t offset, size;   // in bytes; the offset counts from the first parameter
    const char *name, *type; // NULL unless the source gives them; a cubin has neither
    bool known;              // the user or a launch in the source gave its value
    uint64_t bits;
} lw_parameter;

typedef LW_VEC(lw_parameter) lw_parameters;

/// What the PTX says of the instructions from an address up to the next mark.
typedef struct lw_ptx_mark {
    uint32_t address;
    uint32_t properties;  // lw_insn_properties
    uint32_t mask;        // the constant mask of a `.sync` operation, or 0
    const char *mnemonic; // how the SASS of that operation starts, or NULL
} lw_ptx_mark;

/// What a cubin records of one function.
typedef struct lw_resources {
    const char *symbol;
    lw_bytes code;
    lw_bytes literals; // constant bank 2
    uint32_t registers, shared, stack, barriers;
    uint32_t whole_stack; // stack bytes including its callees'; UINT32_MAX if they recurse
    uint32_t bound[3], required[3]; // the block's size, from __launch_bounds__ and .reqntid
    uint32_t parameter_base;        // offset of the parameters in bank 0; 0 if not recorded
    uint32_t cluster[3]; // the shape of the clusters that it must be launched in, or zeros
    lw_parameters parameters;
    lw_bytes branch_targets; // the payload of EIATTR_INDIRECT_BRANCH_TARGETS
    lw_bytes collectives;    // the addresses of its `.sync` operations, four bytes each
    bool has_ptx; // the cubin holds its PTX, and says which line each instruction is from
    LW_VEC(lw_ptx_mark) ptx_marks; // by address
    uint64_t address;              // what a pointer to it holds; 0 if linked code never takes one
} lw_resources;

/// A __device__ or __constant__ variable, or a string.
typedef struct lw_variable {
    const char *name, *symbol;
    uint64_t size;
    lw_bytes initial; // empty for zeros
    uint32_t offset;  // offset in constant bank 3; LW_NONE for a global variable
} lw_variable;

/// A place for an address of 64 bits: a variable's, a function's, or failing both, that of bank 3.
typedef struct lw_relocation {
    uint32_t bank, holder; // the constant bank (3 or 4); if that is 0, the variable that holds it
    uint64_t offset;
    uint32_t variable;    // the variable whose address is written, or LW_NONE
    const char *external; // the name of a function, the driver's or a linked one; or NULL
    uint64_t addend;
    uint32_t symbol; // its position in the table of symbols
} lw_relocation;

/// The address that a run gives to the function at a position in the table of symbols.
uint64_t lw_function_address(uint32_t index);

typedef struct lw_cubin {
    uint32_t architecture;
    uint32_t ptx_architecture; // its __CUDA_ARCH__ / 10
    bool specific;             // it runs only on that architecture, as code for sm_90a does
    bool unlinked;             // it is relocatable, so sizes and offsets are not final
    bool for_debugging;
    bool uses_heap;                 // it calls `malloc` or `free`
    LW_VEC(lw_resources) functions; // in the order of their sections; two may have one name
    lw_map function_ids;
    LW_VEC(lw_field) constants;       // the user's __constant__ variables
    lw_bytes user_bank, address_bank; // the contents of constant banks 3 and 4
    LW_VEC(lw_variable) variables;    // both __device__ and __constant__ variables
    LW_VEC(lw_relocation) relocations;
    // In linked code the driver writes addresses into the instructions. Here each gets a slot at
    // the end of bank 4 instead. This maps a function and an instruction's address to the slot's
    // offset.
    lw_map address_slots;
} lw_cubin;

/// Whether the bytes start as a cubin does.
bool lw_is_cubin(lw_bytes bytes);
bool lw_cubin_read(lw_arena *arena, lw_bytes bytes, lw_cubin *cubin, lw_problem *problem);
/// NULL if the cubin, which may be NULL, does not have it.
const lw_resources *lw_cubin_function(const lw_cubin *cubin, const char *symbol);

/// Adds what a function's records and PTX say of one of its instructions.
void lw_mark_from_ptx(const lw_resources *function, lw_insn *insn, lw_machine_insn *machine);

/// Where in bank 4 the address is that an instruction of a function names, or LW_NONE.
uint32_t lw_address_slot(const lw_cubin *cubin, const lw_resources *function, uint32_t instruction);

/// One instruction of a listing.
typedef struct lw_sass_listing_insn {
    const char *text;   // without its address, encoding or remarks
    const char *place;  // the `//## File` lines that apply to it, or NULL
    const char *remark; // what is inside `(*"..."*)`, or NULL
    uint32_t address, control;
    uint32_t line; // line number in the listing
    uint32_t section;
} lw_sass_listing_insn;

/// A kernel or a device function, with the subroutines that follow it in its section.
typedef struct lw_section {
    const char *symbol;               // NULL for bare lines
    uint32_t first, end;              // its instructions
    uint32_t architecture, registers; // 0 where the listing does not say
    bool specific;                    // it runs only on that architecture
    bool is_kernel;
    bool addressed;    // its instructions have addresses
    bool marks_spills; // spills carry a remark
    bool has_places;
} lw_section;

typedef struct lw_listing {
    LW_VEC(lw_sass_listing_insn) instructions;
    LW_VEC(lw_section) sections;
    lw_map labels;         // maps a section's number and a label to an instruction
    lw_map section_ids;    // maps an architecture and a symbol to a section
    lw_map subroutine_ids; // maps a first instruction to its position in `subroutines`
    lw_strings subroutines;
} lw_listing;

/// Whether text seems to be SASS, with or without the headers of a listing.
bool lw_is_listing(const char *text);
/// Guesses the architecture of a listing with no heading; 0 if nothing in it tells.
uint32_t lw_guess_sass_architecture(const char *text);
/// The listing points into `text`. On failure the problem has its line.
bool lw_listing_parse(lw_arena *arena, const char *text, lw_listing *listing, lw_problem *problem);
/// The outermost file and line of a section's first instruction that has one. False if none has.
bool lw_section_place(lw_arena *arena, const lw_listing *listing, const lw_section *section,
                      const char **path, uint32_t *line);

/// Whether a path is in the toolkit, wherever that is installed, or in the host's or Triton's
/// library.
bool lw_is_toolkit_header(const char *path);

typedef struct lw_sass_options {
    uint32_t architecture;
    const lw_cubin *cubin;           // or NULL
    const lw_resources *resources;   // the section's, or NULL
    const lw_parameters *parameters; // or NULL
    const char *name;                // the name of the entry point
    const char *listing_path; // where to place instructions if the listing has no source lines
    bool glosses;             // spell out each LOP3
    bool to_run; // what the driver and the machine would supply gets its value, or is unknown
    uint32_t dynamic_shared; // bytes of dynamic shared memory in that run
    bool cooperative;        // whether that run is a cooperative launch
} lw_sass_options;

typedef struct lw_sass_lowering_stats {
    uint32_t instructions, unknown; // reachable instructions, and how many of them are unknown
    uint32_t unreached;             // unreachable instructions in a listing with no headings
    lw_strings mnemonics;           // the mnemonics of the unknown instructions
    lw_ids
        pointer_targets;  // the first instruction of each function that a call by pointer may reach
    bool guessed_targets; // the targets of an indirect branch were guessed
    bool leaves_listing;  // a branch goes to a label that it does not have
} lw_sass_lowering_stats;

/// A module whose one entry point is the section, with all that it calls. NULL on failure.
lw_module *lw_sass_lower(lw_arena *arena, const lw_listing *listing, const lw_section *section,
                         const lw_sass_options *options, lw_sass_lowering_stats *stats,
                         lw_problem *problem);

/// Gives `machine` and `properties` to an instruction that was loaded from the IR's text.
void lw_sass_describe_text(lw_arena *arena, lw_insn *insn);

/// A C++ symbol as the source spells it.
typedef struct lw_signature {
    const char *whole; // `void scale<4>(float*, int)`
    const char *name;  // `scale<4>`
    const char *word;  // `scale`, without its namespace
    lw_strings types;  // the types of its parameters; empty if the symbol is not mangled
    bool is_numba;
} lw_signature;

lw_signature lw_demangle(lw_arena *arena, const char *symbol);

#endif
