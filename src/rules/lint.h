// Runs the rules on one entry point.
#ifndef LW_RULES_LINT_H
#define LW_RULES_LINT_H

#include "analysis/hazard.h"
#include "analysis/marks.h"
#include "cost/cost.h"
#include "gpu/card.h"
#include "gpu/target.h"
#include "result/call_sites.h"
#include "source/types.h"

enum {
#define LW_RULE(name) LW_RULE_##name,
#include "rules/rules.def"
    LW_RULE_COUNT
};

/// A rule's setting in the configuration.
typedef struct lw_rule_setting {
    bool off;
    lw_severity severity;
} lw_rule_setting;

/// The inputs and the results of the rules for one entry point.
typedef struct lw_lint {
    lw_arena *arena;
    lw_facts *facts;
    lw_known_file input;        // the file that was given, which stands in where code has no line
    const lw_known_file *files; // the module's files by id, and then the others that it came from
    uint32_t file_count;
    lw_strings system_folders; // the real paths of the folders that hold libraries' headers
    const lw_kernel *kernel;   // the resources that machine code uses; NULL for a shader
    const lw_kernel *compiled; // for a shader: those of the driver's code, or NULL
    const lw_cost_model *cost; // of AMD's machine code, be it the driver's; or NULL
    lw_source_list sources_and_headers; // for AMD's code: those files, and all that they include
    bool source_is_code;                // line numbers refer to an assembly listing
    bool bindings_are_users; // the user compiled the module, so its binding numbers are real
    lw_mark_rules mark_rules;
    lw_vendor vendor;                // the vendors whose costs are reported
    const lw_card *card;             // the card that the target names; otherwise it has no name
    lw_severity level;               // the lowest severity that is shown; others get no details
    bool possible;                   // also report findings that are possible but not proven
    const lw_rule_setting *settings; // by rule, or NULL

    // The results
    lw_findings findings;
    lw_hazards hazards;           // by finding
    lw_call_paths *call_paths;    // the job's, to which the entry point's are added
    bool stride_needs_shape;      // some access could be judged if the block's shape were known
    lw_strings stride_parameters; // the kernel parameters that unknown strides are multiples of
    lw_verdict_counts verdicts;   // how many indices and conditions got each verdict

    // State of the run
    uint32_t rule;       // the index of the rule that is running
    lw_map seen;         // the keys of the findings so far, so that none is made twice
    lw_map key_findings; // from the number of a key in `seen` to its finding
    // The node that lw_lint_wants last asked for and its key's number, until it is reported
    uint32_t wanted_node, wanted_key;
} lw_lint;

/// Makes the findings and their hazards, and does not weigh them.
void lw_lint_find(lw_lint *lint);
/// The same, and then gives each finding its weight, its severity and its calls.
void lw_lint_run(lw_lint *lint);

/// The position of the rule in rules.def, or LW_NONE.
uint32_t lw_rule_index(const char *name);
/// The message for a name that is no rule's, which suggests the nearest name.
const char *lw_rule_complaint(lw_arena *arena, const char *name);

#endif
