// A kernel's resources and occupancy, and what `annotate` says of each line, as plain data.
#ifndef LW_RESULT_KERNEL_H
#define LW_RESULT_KERNEL_H

#include "base/text.h"

/// The registers and shared memory at which occupancy changes, and the warps that are then
/// resident.
typedef struct lw_kernel_cliff {
    bool exists;
    uint32_t registers, shared, warps;
} lw_kernel_cliff;

/// The instructions that load from one buffer or image.
typedef struct lw_binding_loads {
    const char *name;      // NULL for the loads that could not be traced to a resource
    uint32_t set, binding; // or LW_NONE
    uint32_t scalar, vector;
} lw_binding_loads;

/// A scalar argument that a launch proves constant.
typedef struct lw_launch_value {
    const char *name, *value;
} lw_launch_value;

/// A launch in the source, with what is proven of it and not replaced by the user's options.
typedef struct lw_launch_site {
    const char *file, *canonical_path;
    uint32_t line;               // 0 if it is not known
    uint32_t column, end_column; // of `<<<...>>>`, or else of the line's code
    const char *excerpt;         // the text of that line, or NULL
    uint32_t grid[3], block[3];  // 0 along an axis that is not proven
    uint32_t dynamic_shared;     // bytes
    bool shared_is_known;
    LW_VEC(lw_launch_value) arguments;
} lw_launch_site;

typedef LW_VEC(lw_launch_site) lw_launch_sites;

typedef struct lw_kernel {
    const char *file, *name, *signature, *symbol;
    uint32_t architecture;
    bool is_kernel;                 // false for a device function
    uint32_t instructions, unknown; // all its instructions, and those that lanewise does not know
    uint32_t spill_stores, spill_loads; // instructions
    uint32_t registers;                 // 0 if not known
    bool sized;                         // `shared` and `stack` are known
    uint32_t shared, dynamic_shared, stack;
    uint32_t threads;
    bool threads_assumed;
    bool is_numba;
    uint32_t triton_warps, triton_stages; // num_warps and num_stages; 0 unless Triton compiled it
    lw_launch_sites launches;             // the distinct ones in the source
    const lw_launch_site *launch;         // the one among them that is being judged, or NULL

    uint32_t most_warps;          // the most warps that an SM holds; 0 if occupancy is not known
    uint32_t blocks, warps;       // resident on one SM
    const char *limiter;          // the resource that limits them, as a static string
    lw_kernel_cliff above, below; // the nearest cliffs to higher and to lower occupancy

    // For AMD's code, whose registers are VGPRs, and whose warps are the waves of one SIMD
    const char *processor; // a static string; NULL for NVIDIA's code
    uint32_t wave, scalar_registers;
    bool is_shader; // it is a shader that RADV compiled
    LW_VEC(lw_binding_loads) loads;
} lw_kernel;

/// How a line's conditions were compiled. This is a scale from the cheapest to the costliest, so
/// kinds may be compared.
typedef enum lw_control_kind {
    LW_CONTROL_NONE,
    LW_CONTROL_MINMAX,
    LW_CONTROL_SELECT,
    LW_CONTROL_PREDICATED,
    LW_CONTROL_UNIFORM,
    LW_CONTROL_POSSIBLE,
    LW_CONTROL_DIVERGENT,
    LW_CONTROL_WATERFALL, // a loop that takes a wave's different values in turn
    LW_CONTROL_COUNT
} lw_control_kind;

/// A kind of memory access on a line. Its strings are static, and are the values that JSON has.
typedef struct lw_access {
    const char *kind, *space; // "load", "global"
    const char *pattern;  // "uniform", "strided", "irregular", "scaled", "divergent", "possible"
    const char *path;     // "scalar" or "vector"
    int64_t stride;       // bytes between neighbouring lanes, where the pattern is "strided"
    uint32_t count;       // the number of such instructions on the line
    lw_strings resources; // the resources that they access; these are in the annotation's arena
} lw_access;

/// A wait on a scoreboard, and one of the instructions that it is for.
typedef struct lw_wait {
    uint32_t scoreboard;
    uint32_t instruction; // the awaited instruction's index in the annotation, or LW_NONE
    bool for_sources;     // the wait is for that to read its sources, and not to write its result
    const char *counter;  // for AMD, the counter in place of a scoreboard; a static string
} lw_wait;

typedef struct lw_annotated_instruction {
    const char *display_text, *gloss;                  // the assembly, and an explanation of it
    const char *mnemonic, *modifiers, *comparison_key; // as in lw_machine_insn; NULL in SPIR-V
    const char *function;                              // NULL in the entry point
    uint32_t address;
    uint32_t line;   // an index into the annotation's lines
    uint32_t target; // the address of the instruction that it may branch to, or LW_NONE
    bool scheduled;  // `stall` and `waits` are known
    bool branches;
    uint32_t stall;
    LW_VEC(lw_wait) waits;
} lw_annotated_instruction;

typedef struct lw_annotated_line {
    const char *file;
    uint32_t line;    // 0 where the code has none
    const char *text; // NULL if the source is not available
    lw_control_kind control;
    const char *mechanism; // how AMD's code branches here, "exec" or "scalar"; otherwise NULL
    LW_VEC(lw_access) accesses;
    lw_strings notes;
    lw_ids instructions; // empty for a line that is shown only as context
} lw_annotated_line;

/// A value where a line defines or uses it.
typedef struct lw_named_value {
    const char *file, *name;
    uint32_t line;
    bool defines;
    uint32_t rank;       // 0 for uniform, 1 for possibly divergent, 2 for divergent
    const char *verdict; // the words that follow its name in a sentence
    lw_strings why;
} lw_named_value;

/// One entry point.
typedef struct lw_annotation {
    lw_kernel kernel; // for a shader, only the file and the name are set
    bool machine_code;
    bool lines_are_code; // the source is the listing itself
    LW_VEC(lw_annotated_line) lines;
    LW_VEC(lw_annotated_instruction) instructions; // in the order of their addresses
    uint32_t controls[LW_CONTROL_COUNT];           // instructions of each kind
    LW_VEC(lw_named_value) values;                 // only for an editor
} lw_annotation;

typedef LW_VEC(lw_kernel) lw_kernels;
typedef LW_VEC(lw_annotation) lw_annotations;

/// As JSON spells it; NULL for none.
const char *lw_control_name(lw_control_kind control);
lw_kernel lw_kernel_copy(lw_arena *arena, const lw_kernel *kernel);
/// What a launch proves, as in "16 blocks of 4x64 threads, width = 4096". NULL if nothing.
const char *lw_describe_launch(lw_arena *arena, const lw_launch_site *launch);

/// The conditional branches.
uint32_t lw_branch_count(const lw_annotation *annotation);
/// Whether two kernels are the same instructions on the same registers.
bool lw_same_code(const lw_annotation *a, const lw_annotation *b);

#endif
