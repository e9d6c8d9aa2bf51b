// Describes the memory accesses on each line.
#ifndef LW_ANNOTATE_MEMORY_H
#define LW_ANNOTATE_MEMORY_H

#include "annotate/annotator.h"

void lw_annotate_memory(lw_annotator *a);

#endif
