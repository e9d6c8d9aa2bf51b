// Changes the layout of a `__shared__` array, so that a column no longer falls in one bank. Padding
// edits only the declaration. A swizzle takes no more memory, and edits every subscript.

#include "fixes/fixes.h"

#include "fixes/edits.h"
#include "gpu/memory.h"
#include "source/definitions.h"
#include "source/functions.h"

enum {
    ROW_OF_BANKS = LW_BANKS * LW_BANK_BYTES
};

// The expression in the subscript number `index` after a name. It is empty if there is none.
static lw_span subscript_of(const lw_source *source, uint32_t name, uint32_t index)
{
    uint32_t open = name + 1;
    while (index-- && lw_token_is(source, open, "["))
        open = lw_token_skip_group(source, open);
    uint32_t close = lw_token_is(source, open, "[") ? lw_token_partner(source, open) : LW_NONE;
    return close == LW_NONE || close == open + 1 ? (lw_span){0}
                                                 : (lw_span){source, open + 1, close - 1};
}

bool lw_find_tile(lw_arena *arena, lw_file_line at, const char *name, lw_tile *tile)
{
    const lw_source *source = at.file->source;
    lw_shared_array array = lw_find_shared_array(source, name, at.line);
    if (!array.rank)
        return false;
    *tile = (lw_tile){.file = at.file, .name = name, .array = array, .is_subscripted = true};
    uint32_t scope = lw_open_brace(source, array.name),
             end = scope == LW_NONE ? source->tokens.count : lw_token_partner(source, scope);
    lw_ids uses = lw_uses_of(source, name);
    for (const uint32_t *use = uses.items; use < uses.items + uses.count; use++) {
        bool is_in_scope = *use > array.name && *use < end;
        if ((!is_in_scope && !lw_token_at(source, *use)->in_directive) ||
            lw_token_is(source, *use - 1, "."))
            continue;
        LW_PUSH(arena, tile->uses, *use);
        tile->is_subscripted &= subscript_of(source, *use, array.rank - 1).source != NULL;
        uint32_t before = *use - 1 - lw_token_is(source, *use - 1, "(");
        tile->is_addressed |=
            lw_token_is(source, before, "&") && !lw_token_is(source, before - 1, "&");
    }
    return true;
}

static void add_tile_names(lw_arena *arena, lw_span span, uint32_t line, bool expands,
                           lw_strings *names)
{
    for (uint32_t token = span.first; span.source && token <= span.last; token++) {
        if (lw_token_at(span.source, token)->kind != LW_TOKEN_WORD)
            continue;
        const char *word = lw_token_text(arena, span.source, token);
        if (lw_find_shared_array(span.source, word, line).rank && !lw_strings_contain(names, word))
            LW_PUSH(arena, *names, word);
        lw_spans bodies = {0};
        if (expands)
            lw_find_definitions(arena, span.source, word, &bodies);
        for (uint32_t i = 0; i < bodies.count; i++)
            add_tile_names(arena, bodies.items[i], line, false, names);
    }
}

lw_strings lw_tiles_on(lw_arena *arena, lw_file_line at)
{
    lw_strings names = {0};
    add_tile_names(arena, lw_find_statements(at.file->source, at.line), at.line, true, &names);
    return names;
}

// The elements of a template's tile are taken to fill a bank each.
static uint32_t elements_in(const lw_tile *tile, uint32_t bytes)
{
    uint32_t each = tile->array.element_bytes ? tile->array.element_bytes : LW_BANK_BYTES;
    return (bytes + each - 1) / each;
}

lw_fix lw_pad_tile(lw_arena *arena, const lw_tile *tile, uint32_t bytes)
{
    uint32_t elements = elements_in(tile, bytes);
    lw_fix fix = {.kind = "pad",
                  .title = lw_format(arena, "pad each row of `%s` by %u element%s", tile->name,
                                     elements, lw_plural(elements))};
    lw_span length = subscript_of(tile->file->source, tile->array.name, tile->array.rank - 1);
    if (tile->array.rank > 1 && length.source)
        lw_wrap_operand(&(lw_editor){arena, tile->file, &fix.edits}, length, "",
                        lw_format(arena, " + %u", elements));
    return fix;
}

// A swizzle writes the expression a second time.
static bool can_repeat(lw_span span)
{
    for (uint32_t token = span.first; token <= span.last; token++)
        if (lw_token_is_one_of(span.source, token, "= atomicAdd atomicInc") ||
            (lw_token_is_one_of(span.source, token, "+ -") &&
             lw_token_is_one_of(span.source, token + 1, "+ -")))
            return false;
    return lw_is_on_one_line(span);
}

// A swizzle exchanges the pieces within each run of this many. The run is a power of two, and must
// divide the row, so that no piece leaves it.
static uint32_t pieces_exchanged(const lw_tile *tile, uint32_t piece)
{
    uint32_t count = elements_in(tile, ROW_OF_BANKS) / piece, length = tile->array.row_length;
    if (!tile->array.is_static)
        return count;
    while (count > 1 && (!length || length % (count * piece)))
        count /= 2;
    return count;
}

// An array with one subscript has no rows of its own, so each pass through the banks counts as one.
static const char *spell_mask(lw_arena *arena, const lw_tile *tile, const char *row, uint32_t piece)
{
    if (tile->array.rank == 1)
        row = lw_format(arena, "(%s >> %d)", row, __builtin_ctz(elements_in(tile, ROW_OF_BANKS)));
    const char *mask = lw_format(arena, "(%s & %u)", row, pieces_exchanged(tile, piece) - 1);
    return piece == 1 ? mask : lw_format(arena, "(%s * %u)", mask, piece);
}

lw_fix lw_swizzle_tile(lw_arena *arena, const lw_tile *tile, uint32_t bytes)
{
    const lw_source *source = tile->file->source;
    uint32_t piece = elements_in(tile, bytes), rank = tile->array.rank,
             each = tile->array.element_bytes;
    if (!tile->is_subscripted || each & (each - 1) || pieces_exchanged(tile, piece) < 2)
        return (lw_fix){0};
    lw_fix fix = {.kind = "swizzle",
                  .title = lw_format(arena, "swizzle `%s`, as `%s ^ %s`", tile->name,
                                     rank == 1 ? "index" : "column",
                                     spell_mask(arena, tile, rank == 1 ? "index" : "row", piece)),
                  .assumes =
                      tile->array.is_static
                          ? NULL
                          : lw_format(arena,
                                      "every launch gives `%s` a multiple of %d bytes, and nothing "
                                      "else uses that memory",
                                      tile->name, ROW_OF_BANKS)};
    for (const uint32_t *use = tile->uses.items; use < tile->uses.items + tile->uses.count; use++) {
        lw_span column = subscript_of(source, *use, rank - 1),
                row = rank == 1 ? column : subscript_of(source, *use, rank - 2);
        if (!row.source || !can_repeat(row))
            return (lw_fix){0};
        lw_wrap_operand(
            &(lw_editor){arena, tile->file, &fix.edits}, column, "",
            lw_format(arena, " ^ %s", spell_mask(arena, tile, lw_operand_text(arena, row), piece)));
    }
    return fix;
}
