// Gives `switch (kind)` and `if (flag)` the lines that glslang leaves out.
#ifndef LW_SOURCE_BARE_TESTS_H
#define LW_SOURCE_BARE_TESTS_H

#include "ir/ir.h"
#include "source/source.h"

/// Moves those branches of a module from GLSL to their own places. `sources` has the text of each
/// of the module's files, or NULL.
void lw_place_bare_tests(lw_module *module, const lw_source *const *sources);

#endif
