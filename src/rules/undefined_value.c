// Only a run can tell whether an undefined value matters, so this rule's findings come from
// `profile`: see races/undefined.c. Its row here gives it a name for waivers and configurations.

#include "rules/rule.h"

const lw_rule lw_rule_undefined_value = {
    .name = "undefined-value",
    .severity = LW_SEVERITY_ERROR,
};
