// The rest of the runtime's calls. Each ends the program with its name. They are here so that a
// program which only mentions one still loads.

#include "runtime/cudart/runtime.h"

#define RT_UNSUPPORTED(name)                                                                       \
    RT_API(name, void)                                                                             \
    {                                                                                              \
        rt_unsupported(#name);                                                                     \
    }

// NOLINTBEGIN(bugprone-reserved-identifier)
#include "runtime/cudart/unsupported.def"
// NOLINTEND(bugprone-reserved-identifier)
