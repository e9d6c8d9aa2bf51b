// Corrects the lines of branches that test a bare variable, such as `switch (kind)` and `if
// (flag)`. glslang gives those the line of the statement before.
#ifndef LW_SOURCE_BARE_TESTS_H
#define LW_SOURCE_BARE_TESTS_H

#include "ir/ir.h"
#include "source/source.h"

/// Corrects them in a module that was compiled from GLSL. `sources` has the text of each
/// of the module's files, or NULL.
void lw_place_bare_tests(lw_module *module, const lw_source *const *sources);

#endif
