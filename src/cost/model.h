// What the parts of the cost model share. cost.c runs them in the order in which they come here.
//
// The model works on the SSA view, whose graph is one lane's. A wave runs all that any of its lanes
// does, so a path is a set of blocks, which holds both sides of a divergent branch.
#ifndef LW_COST_MODEL_H
#define LW_COST_MODEL_H

#include "cost/cost.h"
#include "gpu/memory.h"
#include "ir/amd_insn.h"

enum {
    LW_COST_COUNTERS = LW_AMD_COUNTERS // NVIDIA's scoreboards are fewer
};

/// Products of trip counts stop here, so that they stay finite.
#define LW_MOST_RUNS 1e100

/// What one run of an instruction takes.
typedef struct lw_price {
    lw_unit_cycles units;
    double issue; // cycles until the wave can issue its next instruction

    // For an instruction whose result comes later
    lw_cost_unit unit; // the one that serves it
    double service;    // the cycles that it takes there, if no other wave is in the way
    double latency;    // the cycles from then until it is done
    double ideal;      // its cycles on that unit if its lanes' addresses were at their best
    uint16_t raises;   // a bit for each counter that counts it until it is done

    uint16_t awaits;                   // a bit for each counter that it waits on before it issues
    uint8_t allowed[LW_COST_COUNTERS]; // how many may still be in flight after that

    bool is_known;      // the reader knows the instruction
    bool has_addresses; // each lane gives it an address
    bool is_assumed;    // the analysis could not prove how those addresses lie
} lw_price;

/// An instruction in one inlined call.
typedef struct lw_cost_step {
    uint32_t insn, context;
    uint32_t block;
    uint32_t waterfall; // a loop that runs it in every trip, though its block is outside; or 0
    lw_price price;
    double runs;          // on the longest path
    double runs_if_taken; // the same, if that path went through its block
    double waited;        // the cycles for which the wave waits for it there
} lw_cost_step;

typedef struct lw_loop_trips {
    double most, fewest;
    // For a proven count: the block whose test ends the loop, and the times that it runs. Blocks
    // after it run once less. `tests` is 0 if that is not known.
    uint32_t test;
    double tests;
    lw_trips_basis basis;
    bool is_waterfall;
    uint32_t step; // the one whose place stands for the loop; LW_NONE if it has no instructions
} lw_loop_trips;

/// Which successors of a block a wave runs. This is a scale, from the fewest to the most.
typedef enum lw_fork {
    LW_FORK_CHEAPEST, // one, since the others are a compiler's paths for unusual operands
    LW_FORK_ONE,
    LW_FORK_ONE_OR_ALL,
    LW_FORK_ALL,
} lw_fork;

struct lw_cost_model {
    lw_arena *arena;
    lw_cost_request request;
    lw_facts *facts;
    const lw_ssa *ssa;
    const lw_processor *processor; // NULL for NVIDIA's code
    lw_card card;                  // only the one for the code's vendor is set
    lw_amd_card amd_card;
    double resident; // the waves on one SIMD or scheduler; 0 if that is not known

    LW_VEC(lw_cost_step) steps; // in the order of their blocks
    uint32_t *first_steps;      // by block, and one more for the end
    lw_map nodes;               // from a context and an operation to its node, for each access
    lw_fork *forks;             // by block
    lw_loop_trips *trips;       // by loop
    // The facts with run-time sizes taken to be large, where that gives some access a pattern.
    lw_facts *with_large_sizes;

    lw_path_cost shortest, longest;
};

static inline const lw_insn *lw_step_insn(const lw_cost_model *model, const lw_cost_step *step)
{
    return &model->ssa->module->insns.items[step->insn];
}

// steps.c
/// Fills in `steps`, `first_steps`, `nodes` and `forks`.
void lw_list_steps(lw_cost_model *model);
/// The node of one of a step's operations on memory or tensor memory, or LW_NONE if the analysis
/// has none.
uint32_t lw_step_node(const lw_cost_model *model, const lw_cost_step *step, const lw_op *op);
/// The step's place in the user's source, or else in a listing. Its line is 0 if it has neither.
lw_location lw_step_location(const lw_cost_model *model, const lw_cost_step *step);

// trips.c
/// Fills in `trips`, and marks the steps that a waterfall loop serves.
void lw_find_trips(lw_cost_model *model);

// addresses.c
/// The offsets at which one wave's lanes make an access.
typedef struct lw_wave_addresses {
    int64_t offsets[LW_AMD_MOST_LANES];
    uint64_t active; // a bit for each lane
} lw_wave_addresses;

enum {
    LW_MOST_SAMPLES = 32
};

/// Some waves and iterations of one access.
typedef struct lw_address_samples {
    uint32_t count;  // 0 if nothing is known of the addresses
    bool is_assumed; // they rest on a run-time size being large, or a mask changing nothing
    lw_wave_addresses items[LW_MOST_SAMPLES];
} lw_address_samples;

/// Fills in `with_large_sizes`.
void lw_prepare_addresses(lw_cost_model *model);
/// `address` is a source of the node `access`. If that is LW_NONE, the lanes share one address.
void lw_sample_addresses(const lw_cost_model *model, uint32_t access, uint32_t address,
                         lw_address_samples *samples);
/// The bytes that each lane moves in a LOAD, a STORE or an ATOMIC.
uint32_t lw_bytes_per_lane(const lw_cost_model *model, const lw_cost_step *step, const lw_op *op);
/// The memory that such an operation touches.
lw_space lw_space_of_access(const lw_cost_model *model, const lw_op *op);
/// The blocks of `block_bytes` that the lanes touch, as a count and the least that would do.
lw_sectors lw_count_touched(const lw_wave_addresses *wave, uint32_t bytes, uint32_t block_bytes);
/// The most lanes that have one address.
uint32_t lw_most_on_one_address(const lw_wave_addresses *wave);

// amd_prices.c and nvidia_prices.c
void lw_price_amd_steps(lw_cost_model *model);
/// The cycles of the scalar cache that a load of so many bytes takes.
double lw_price_scalar_load(const lw_amd_card *card, uint32_t bytes);
void lw_price_nvidia_steps(lw_cost_model *model);

// paths.c
typedef enum lw_path_kind {
    LW_SHORTEST_PATH,
    LW_LONGEST_PATH,
} lw_path_kind;

static inline double lw_trips_on(const lw_cost_model *model, uint32_t loop, lw_path_kind kind)
{
    return kind == LW_LONGEST_PATH ? model->trips[loop].most : model->trips[loop].fewest;
}

/// By block: whether the wave runs it.
const bool *lw_find_path(const lw_cost_model *model, lw_path_kind kind, const double *runs);
/// By step: the times that the wave runs it, if its block is on the path.
const double *lw_count_runs(const lw_cost_model *model, lw_path_kind kind);
/// The sums over a path, without its waits.
lw_path_cost lw_add_up_path(const lw_cost_model *model, const bool *path, const double *runs);

// waits.c
/// Sets a path's lifetime and its waiting. `waited` gets the cycles of waiting for each step.
void lw_follow_waits(const lw_cost_model *model, const bool *path, lw_path_kind kind,
                     lw_path_cost *cost, double *waited);

// cost.c
/// The cycles between one wave's end and the next's, given those of its busiest unit.
double lw_cycles_with_waits(const lw_cost_model *model, double cycles, double lifetime);

// summary.c
#define LW_LDS_RESOURCE "(LDS)"
#define LW_SCRATCH_RESOURCE "(scratch)"
/// The name of the buffer, image or memory that a step accesses, or NULL.
const char *lw_step_resource(const lw_cost_model *model, const lw_cost_step *step);

#endif
