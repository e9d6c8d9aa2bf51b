// The numbers that the cycle model takes from a card.
#ifndef LW_GPU_CARD_H
#define LW_GPU_CARD_H

#include "base/text.h"

typedef enum lw_figure {
#define LW_FIGURE(name, ...) LW_FIGURE_##name,
#include "gpu/figures.def"
    LW_FIGURES
} lw_figure;

typedef struct lw_figure_info {
    const char *name, *meaning;
    double least, most;
    size_t offset; // in a card
} lw_figure_info;

extern const lw_figure_info lw_figures[LW_FIGURES];

typedef struct lw_card {
    const char *name, *title;
    const char *checked; // how far the model was from measurements of it, or NULL
#define LW_FIGURE(name, ...) double name;
#include "gpu/figures.def"
    const char *sources[LW_FIGURES];
    const char *taken_from[LW_FIGURES]; // the title of the card that the source is about
} lw_card;

static inline double *lw_card_figure(lw_card *card, lw_figure figure)
{
    return (double *)((char *)card + lw_figures[figure].offset);
}

lw_strings lw_card_names(lw_arena *arena);
/// Case, spaces, hyphens and "RTX" make no difference.
bool lw_card_named(const char *name, lw_card *card);
/// The card that stands for an architecture.
bool lw_card_for(uint32_t architecture, lw_card *card);

/// For a known architecture that has no card: the nearest card's figures, with that architecture.
void lw_card_near(uint32_t architecture, lw_card *card);

#endif
