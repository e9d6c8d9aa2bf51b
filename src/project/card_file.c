#include "project/card_file.h"

#include "gpu/occupancy.h"
#include "os/json_file.h"

#include <math.h>

enum {
    VERSION = 1
};

// A figure is a number, or a number and its source.
static bool read_figure(lw_arena *arena, const char *key, const json_t *value, lw_card *card,
                        lw_problem *problem)
{
    const char *names[LW_FIGURES];
    lw_figure which = LW_FIGURES;
    for (lw_figure i = 0; i < LW_FIGURES; i++)
        which = lw_equal(names[i] = lw_figures[i].name, key) ? i : which;
    if (which == LW_FIGURES)
        return LW_FAIL(problem, LW_BAD_USAGE, "a card has no figure `%s`%s", key,
                       lw_suggest(arena, key, names, LW_FIGURES));
    const lw_figure_info *info = &lw_figures[which];
    const json_t *given = json_is_array(value) ? json_array_get(value, 0) : value;
    double number = json_number_value(given);
    if (!json_is_number(given) || number < info->least || number > info->most)
        return LW_FAIL(problem, LW_BAD_USAGE, "`%s` should be a number from %g to %g", key,
                       info->least, info->most);
    if (which <= LW_FIGURE_sms && number != floor(number))
        return LW_FAIL(problem, LW_BAD_USAGE, "`%s` should be a whole number", key);
    *lw_card_figure(card, which) = number;
    return true;
}

static bool read_card(lw_arena *arena, const char *path, json_t *root, lw_card *card,
                      lw_problem *problem)
{
    const json_t *version = json_object_get(root, "version"),
                 *title = json_object_get(root, "title");
    const char *like = json_string_value(json_object_get(root, "like")), *key = NULL;
    lw_strings names = lw_card_names(arena);
    json_t *value = NULL;
    if (version && json_integer_value(version) != VERSION)
        return LW_FAIL(problem, LW_UNSUPPORTED,
                       "its `version` is not %d, the only one that this lanewise reads", VERSION);
    if (!like || !lw_card_named(like, card))
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "a card's file needs `like`, the card that its other figures come from%s",
                       lw_suggest(arena, like ? like : "", names.items, names.count));
    lw_card base = *card;
    json_object_foreach (root, key, value) {
        if (!lw_is_one_of(key, "version like title") &&
            !read_figure(arena, key, value, card, problem))
            return false;
    }
    // The other card's memory clock does not go with a new peak or width.
    if (!json_object_get(root, "dram_mhz") &&
        (card->dram_gbs != base.dram_gbs || card->dram_bits != base.dram_bits))
        card->dram_mhz = 0;
    card->name = lw_strdup(arena, path);
    card->title = json_is_string(title) ? lw_strdup(arena, json_string_value(title)) : card->name;
    card->checked = NULL;
    return lw_architecture_of((uint32_t)card->architecture) ||
           LW_FAIL(problem, LW_UNSUPPORTED, "lanewise does not know the architecture sm_%g",
                   card->architecture);
}

bool lw_card_read(lw_arena *arena, const char *path, lw_card *card, lw_problem *problem)
{
    json_t *root = lw_read_json(arena, path, problem);
    bool good = root && read_card(arena, path, root, card, problem);
    problem->file = good ? problem->file : path;
    json_decref(root);
    return good;
}

// lanewise's own text needs no escapes.
const char *lw_card_json(lw_arena *arena, lw_card card)
{
    lw_text text = {.arena = arena};
    lw_text_printf(&text, "{\n  \"version\": %d,\n  \"like\": \"%s\",\n  \"title\": \"%s\"",
                   VERSION, card.name, card.title);
    for (lw_figure i = 0; i < LW_FIGURES; i++)
        lw_text_printf(&text, ",\n  \"%s\": [%g, \"%s%s\", \"%s\"]", lw_figures[i].name,
                       *lw_card_figure(&card, i),
                       lw_equal(card.taken_from[i], card.title)
                           ? ""
                           : lw_format(arena, "as for the %s: ", card.taken_from[i]),
                       card.sources[i], lw_figures[i].meaning);
    lw_text_put(&text, "\n}\n");
    return lw_text_string(&text);
}
