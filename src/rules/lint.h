// Runs the rules on one entry point.
#ifndef LW_RULES_LINT_H
#define LW_RULES_LINT_H

#include "analysis/marks.h"
#include "gpu/target.h"
#include "result/result.h"
#include "source/types.h"

enum {
#define LW_RULE(name) LW_RULE_##name,
#include "rules/rules.def"
    LW_RULE_COUNT
};

/// What the configuration says of a rule.
typedef struct lw_rule_setting {
    bool off;
    lw_severity severity;
} lw_rule_setting;

typedef struct lw_lint {
    lw_arena *arena;
    lw_facts *facts;
    lw_known_file input;
    const lw_known_file *files; // those of the module, by id, and then any others that it came from
    uint32_t file_count;
    const lw_kernel *kernel;            // the resources of machine code; NULL for a shader
    lw_source_list sources_and_headers; // of AMD's code: those files, and all that they include
    bool source_is_code;                // the lines are those of a listing
    bool bindings_are_users; // the module's numbers were not made up by a compile of our own
    lw_mark_rules mark_rules;
    lw_vendor vendor;
    lw_severity level;
    bool possible;
    const lw_rule_setting *settings; // by rule, or NULL

    lw_findings findings;
    bool stride_needs_shape;      // some stride might be settled by the block's shape
    lw_strings stride_parameters; // the parameters of a kernel that some stride is a multiple of
    lw_verdict_counts verdicts;
    uint32_t rule; // that is running
    lw_map seen;
} lw_lint;

void lw_lint_run(lw_lint *lint);

/// The position of the rule in rules.def, or LW_NONE.
uint32_t lw_rule_index(const char *name);
/// "unknown rule `x`", with the nearest name.
const char *lw_rule_complaint(lw_arena *arena, const char *name);

#endif
