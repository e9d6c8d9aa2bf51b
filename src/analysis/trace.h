// Traces a divergent value back to the source of its divergence.
#ifndef LW_ANALYSIS_TRACE_H
#define LW_ANALYSIS_TRACE_H

#include "analysis/facts.h"

/// The chain of nodes from that source to `node`. A terminator in the chain is a branch that
/// decides the value of the next node. The middle of a very long chain is left out.
lw_ids lw_trace(lw_arena *arena, lw_facts *facts, uint32_t node, lw_scope scope);

#endif
