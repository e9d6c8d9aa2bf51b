// Says what the conditions on each line became.
#ifndef LW_ANNOTATE_CONTROL_H
#define LW_ANNOTATE_CONTROL_H

#include "annotate/annotator.h"

void lw_annotate_control(lw_annotator *a);

#endif
