// What a run counted, by launch, line and instruction. Plain data.
#ifndef LW_RESULT_PROFILE_H
#define LW_RESULT_PROFILE_H

#include "result/estimates.h"
#include "result/kernel.h"

typedef struct lw_counted_instruction {
    const char *display_text;
    const char *mnemonic, *modifiers; // NULL in SPIR-V
    uint32_t address;
    bool is_double; // it computes with doubles, or converts to or from them
    lw_counts counts;
    lw_stalls stalls; // estimated warp cycles, for each instruction that the launch issues
    const lw_instruction_place *awaited; // what its scoreboard waits are mostly for, or NULL
    lw_example example;                  // only for an HTML page
    lw_counts certain; // the part of `counts` that comes from the certain blocks (see lw_profile)
} lw_counted_instruction;

typedef struct lw_counted_line {
    const char *file;
    uint32_t line;    // 0 where the code has none
    const char *text; // NULL if the source is not available
    lw_counts counts, certain;
    lw_stalls stalls;
    LW_VEC(lw_counted_instruction) instructions; // only those that ran
} lw_counted_line;

/// Several launches of a program together.
typedef struct lw_launch_total {
    uint64_t launches;
    lw_counts counts;
    double duration_ns; // an estimate
} lw_launch_total;

/// How much of a launch was checked for races, undefined values and warp masks.
typedef struct lw_check_coverage {
    uint64_t blocks;
    uint64_t partial;      // those of them that were stopped before their end
    uint64_t shadow_bytes; // memory that recorded their accesses
} lw_check_coverage;

typedef struct lw_profile {
    lw_kernel kernel; // for a shader, only the file and the name are set
    bool machine_code;
    uint32_t grid[3], block[3], wave;
    uint64_t blocks, blocks_run; // fewer run than there are if the launch was sampled
    /// The blocks that every sample includes, such as the grid's corners. They are not typical, so
    /// their counts are not scaled up with the rest.
    uint64_t certain_blocks;
    lw_counts certain;   // the part of `counts` that comes from those blocks
    const char *printed; // the output of the kernel's printf; NULL if none, or a program printed it
    lw_check_coverage checked;
    lw_strings assumptions;
    lw_counts counts;              // the sum over the blocks that ran
    LW_VEC(lw_counted_line) lines; // sorted by file and line
    lw_estimates estimates;
    /// In a program, the sum over the launches with this kernel and shape. All the other fields
    /// describe the first of those launches.
    lw_launch_total total;
    uint64_t first_launch;       // how many launches the program had made before that one
    const char *against_capture; // how a replay's memory compares with the capture's, or NULL
} lw_profile;

typedef LW_VEC(lw_profile) lw_profiles;

/// How a profiled program ended.
typedef struct lw_program_run {
    const char *command; // NULL if none was run
    int status, signal;
    bool stopped;     // lanewise ended it
    bool is_attached; // it is the process that lanewise runs in, so it has no exit status
    uint64_t launches, measured;
    const char *captured; // the folder that a launch was saved in, or NULL
} lw_program_run;

/// One kernel of a program, in all its shapes.
typedef struct lw_ranked_kernel {
    const lw_profile *heaviest; // the launch shape that took the most time
    uint32_t shapes;
    bool timed; // every shape has an estimated time
    lw_launch_total total;
} lw_ranked_kernel;

typedef LW_VEC(lw_ranked_kernel) lw_ranking;

/// Sorts the kernels by time, longest first, or by instructions if there are no times.
lw_ranking lw_rank_kernels(lw_arena *arena, const lw_profiles *profiles);
void lw_sort_launches(lw_profiles *profiles);

typedef struct lw_counter_info {
    const char *name;   // as JSON spells it
    const char *nsight; // Nsight Compute's name for the same counter, or NULL
    uint32_t flags;     // lw_counter_flags
} lw_counter_info;

extern const lw_counter_info lw_counter_infos[LW_COUNTERS];

/// The three counters of one kind of memory access.
typedef struct lw_access_counters {
    const char *label; // such as "global loads"
    const char *unit;  // what the cost is counted in: "sector" or "wavefront"
    lw_counter requests, cost, ideal;
    bool is_all_waste; // true for local memory, which an ideal kernel does not use
} lw_access_counters;

enum {
    LW_ACCESS_KINDS = 7
};

extern const lw_access_counters lw_access_kinds[LW_ACCESS_KINDS];

lw_example lw_example_copy(lw_arena *arena, const lw_example *example);
/// A count of the blocks that ran, scaled to the whole launch. `certain` is the part of it that is
/// from the certain blocks.
double lw_profile_estimate(const lw_profile *profile, uint64_t count, uint64_t certain);
/// A score for ranking lines, which is not a time. It adds up the sectors, wavefronts and replays
/// above their ideals, all local memory traffic, and the instructions that idle lanes amount to.
/// Each of those takes about one slot of some unit.
uint64_t lw_counts_waste(const lw_counts *counts, uint32_t wave);

#endif
