// Estimates the cycles that one wave of some machine code takes, with no data and no launch.
// docs/cost/model.md describes the method.
#ifndef LW_COST_COST_H
#define LW_COST_COST_H

#include "analysis/hazard.h"
#include "gpu/amd_card.h"
#include "result/cost.h"
#include "result/result.h"
#include "source/source.h"

/// The trips that the user gave to the loops whose counts are not proven.
typedef struct lw_given_trips {
    const char *text; // as the user wrote it
    uint32_t line;    // of the loop, or 0 for every loop
    uint32_t trips;
} lw_given_trips;

typedef LW_VEC(lw_given_trips) lw_given_trips_list;

/// Reads [LINE=]TRIPS.
bool lw_parse_trips(lw_arena *arena, const char *text, lw_given_trips *given, lw_problem *problem);

typedef struct lw_cost_request {
    lw_facts *facts; // of machine code
    const lw_kernel *kernel;
    const lw_known_file *files; // the module's, by id
    bool source_is_code;        // the module's lines are those of a listing
    bool has_unfollowed_calls;  // the reader met calls or jumps that leave the listing
    // The cards that the user named. One that has no name, or is the other vendor's, is not used.
    const lw_card *card;
    const lw_amd_card *amd_card;
    lw_given_trips_list trips;
} lw_cost_request;

/// Each instruction's price, and how often a wave runs it.
typedef struct lw_cost_model lw_cost_model;

lw_cost_model *lw_model_cost(lw_arena *arena, const lw_cost_request *request);
/// The result lives wholly in `arena`.
lw_static_cost *lw_summarise_cost(lw_arena *arena, const lw_cost_model *model);
/// Says which card stood in for one that lanewise lacks, or returns NULL.
const char *lw_describe_stand_in_card(lw_arena *arena, const lw_cost_model *model);
/// Whether every loop's trips are proven or given, other than a waterfall's.
bool lw_knows_trips(const lw_cost_model *model);
/// For a model of AMD's code: gives each finding that can be traced to it its cycles, and weighs it
/// by them. `facts` are those that the findings came from, which may be a shader's.
void lw_share_cycles(lw_arena *arena, const lw_cost_model *model, const lw_facts *facts,
                     const lw_hazards *hazards, lw_findings *findings);

#endif
