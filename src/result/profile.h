// What a run counted, by launch, line and instruction. Plain data.
#ifndef LW_RESULT_PROFILE_H
#define LW_RESULT_PROFILE_H

#include "result/estimates.h"
#include "result/kernel.h"

typedef struct lw_counted_instruction {
    const char *display_text;
    const char *mnemonic, *modifiers; // NULL in SPIR-V
    uint32_t address;
    lw_counts counts;
    lw_stalls stalls;                    // estimated, for each instruction that the launch issues
    const lw_instruction_place *awaited; // what its scoreboard waits are mostly for, or NULL
    lw_example example;                  // only for a page
    lw_counts certain; // the part of `counts` that is from a sample's certain blocks
} lw_counted_instruction;

typedef struct lw_counted_line {
    const char *file;
    uint32_t line;    // 0 where the code has none
    const char *text; // NULL if the source is not to be had
    lw_counts counts, certain;
    lw_stalls stalls;
    LW_VEC(lw_counted_instruction) instructions; // that ran
} lw_counted_line;

/// Several launches of a program together.
typedef struct lw_launch_total {
    uint64_t launches;
    lw_counts counts;
    double duration_ns; // an estimate
} lw_launch_total;

typedef struct lw_profile {
    lw_kernel kernel; // of a shader, only the file and name
    bool machine_code;
    uint32_t grid[3], block[3], wave;
    uint64_t blocks, blocks_run;
    uint64_t
        certain_blocks; // that any sample would hold, such as the corners; they stand for no others
    lw_counts certain;  // the part of `counts` that is theirs
    const char *printed; // by the kernel's printf, or NULL; a program prints it itself
    lw_strings assumptions;
    lw_counts counts;              // of the blocks that ran
    LW_VEC(lw_counted_line) lines; // by file and line
    lw_estimates estimates;
    lw_launch_total
        total; // in a program, of those with this kernel and shape; the rest is the first's
    uint64_t first_launch;       // how many launches the program had made before it
    const char *against_capture; // how a replay's results compare, or NULL
} lw_profile;

typedef LW_VEC(lw_profile) lw_profiles;

/// How a program went.
typedef struct lw_program_run {
    const char *command; // NULL if none was run
    int status, signal;
    bool stopped; // by lanewise
    uint64_t launches, measured;
    const char *captured; // the folder that a launch was saved in, or NULL
} lw_program_run;

/// One kernel of a program, in all its shapes.
typedef struct lw_ranked_kernel {
    const lw_profile *heaviest;
    uint32_t shapes;
    bool timed; // in all of them
    lw_launch_total total;
} lw_ranked_kernel;

typedef LW_VEC(lw_ranked_kernel) lw_ranking;

/// The most time first, or with no times, the most instructions.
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
/// What some counts hold beyond the least that they could: the sectors, wavefronts and replays over
/// their ideals, all local traffic, and the instructions that idle lanes add up to. Each is about
/// one turn of some unit, so the sum ranks lines. It is not a time.
uint64_t lw_counts_waste(const lw_counts *counts, uint32_t wave);

#endif
