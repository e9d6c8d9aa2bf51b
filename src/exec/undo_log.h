// The observer that saves what a run overwrites in its allocations, so that it can be put back.
#ifndef LW_EXEC_UNDO_LOG_H
#define LW_EXEC_UNDO_LOG_H

#include "exec/observer.h"

typedef struct lw_undo_log lw_undo_log;

lw_undo_log *lw_undo_log_new(lw_arena *arena);
lw_observer lw_undo_log_observer(lw_undo_log *log);
void lw_undo_writes(const lw_undo_log *log);

#endif
