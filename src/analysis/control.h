// Finds control dependence on divergent branches.
#ifndef LW_ANALYSIS_CONTROL_H
#define LW_ANALYSIS_CONTROL_H

#include "analysis/facts.h"

void lw_find_control(lw_facts *facts);

#endif
