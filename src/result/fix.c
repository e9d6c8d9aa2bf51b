#include "result/fix.h"

static bool is_same(const lw_text_edit *a, const lw_text_edit *b)
{
    return a->line == b->line && a->column == b->column && a->end_column == b->end_column &&
           lw_equal(a->text, b->text) && lw_equal(a->canonical_path, b->canonical_path);
}

// Edits that only touch count too, since their order would be in doubt.
bool lw_edits_overlap(const lw_text_edits *a, const lw_text_edits *b)
{
    for (const lw_text_edit *x = a->items; x < a->items + a->count; x++)
        for (const lw_text_edit *y = b->items; y < b->items + b->count; y++)
            if (x->line == y->line && x->column <= y->end_column && y->column <= x->end_column &&
                !is_same(x, y) && lw_equal(x->canonical_path, y->canonical_path))
                return true;
    return false;
}

void lw_append_edits(lw_arena *arena, lw_text_edits *to, const lw_text_edits *from)
{
    for (const lw_text_edit *edit = from->items; edit < from->items + from->count; edit++) {
        bool is_new = true;
        for (uint32_t i = 0; i < to->count; i++)
            is_new &= !is_same(&to->items[i], edit);
        if (is_new)
            LW_PUSH(arena, *to, *edit);
    }
}

lw_fix lw_fix_copy(lw_arena *arena, const lw_fix *fix)
{
    lw_fix copy = {.kind = lw_strdup(arena, fix->kind),
                   .title = lw_strdup(arena, fix->title),
                   .changes_rounding = fix->changes_rounding,
                   .assumes = lw_strdup(arena, fix->assumes)};
    for (uint32_t i = 0; i < fix->edits.count; i++) {
        lw_text_edit edit = fix->edits.items[i];
        edit.file = lw_strdup(arena, edit.file);
        edit.canonical_path = lw_strdup(arena, edit.canonical_path);
        edit.text = lw_strdup(arena, edit.text);
        LW_PUSH(arena, copy.edits, edit);
    }
    return copy;
}

const char *lw_describe_fix(lw_arena *arena, const lw_fix *fix)
{
    return lw_format(arena, "%s%s%s%s", fix->title,
                     fix->changes_rounding ? "; this changes rounding" : "",
                     fix->assumes ? "; this assumes that " : "", fix->assumes ? fix->assumes : "");
}
