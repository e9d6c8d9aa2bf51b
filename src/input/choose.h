// Loads the one entry point that a command is to launch.
#ifndef LW_INPUT_CHOOSE_H
#define LW_INPUT_CHOOSE_H

#include "input/input.h"

typedef struct lw_choice {
    const lw_language *language; // NULL until it is known
    lw_loaded_entry entry;
    const char *no_entry; // why the file has nothing to analyse, which need not be a failure
} lw_choice;

/// Everything is made in the problem's arena. It returns false with no problem if it sets
/// `no_entry`, and fails if the input's options leave several kernels.
bool lw_load_for_launch(lw_compiler_pool *compilers, const lw_input *input, lw_notes *notes,
                        lw_choice *choice, lw_problem *problem);

#endif
