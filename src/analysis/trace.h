// Traces a divergent value back to its source.
#ifndef LW_ANALYSIS_TRACE_H
#define LW_ANALYSIS_TRACE_H

#include "analysis/facts.h"

/// The nodes by which divergence reaches `node`, from its source onward. A terminator among them
/// is a branch that decides the next node's value. A very long path loses its middle.
lw_ids lw_trace(lw_arena *arena, lw_facts *facts, uint32_t node, lw_scope scope);

#endif
