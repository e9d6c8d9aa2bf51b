#include "rules/rule.h"

const lw_rule lw_rule_data_race = {
    .name = "data-race",
    .severity = LW_SEVERITY_ERROR,
};
