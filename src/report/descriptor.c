// Writes a reviewed buffer descriptor as text or JSON.

#include "report/descriptor.h"

#include "report/json_values.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_ROWS = 8,
    WORD = 4,
};

static bool is_given(const lw_descriptor_review *r, const lw_descriptor_row *row)
{
    return r->known_words >> row->first / 32 & 1;
}

static void write_fields(lw_terminal *t, const lw_descriptor_review *r)
{
    const lw_descriptor *d = &r->descriptor;
    lw_arena *arena = t->out->arena;
    const lw_descriptor_row *row = NULL;
    for (size_t i = 0; (row = lw_descriptor_row_at(d, i)); i++) {
        if (!is_given(r, row))
            continue;
        uint64_t bits = lw_descriptor_bits(d, row->name);
        const char *meaning = lw_descriptor_meaning(arena, d, row->name), *style = NULL;
        for (uint32_t k = 0; k < r->faults.count; k++)
            style = lw_equal(r->faults.items[k].field, row->name) ? LW_YELLOW : style;
        uint32_t word = row->first / 32, low = row->first % 32;
        lw_paint(t, LW_DIM, "%-14s ",
                 row->width > 32 ? "words 0 and 1"
                 : row->width == 1
                     ? lw_format(arena, "word %u [%u]", word, low)
                     : lw_format(arena, "word %u [%u:%u]", word, low + row->width - 1, low));
        lw_paint(t, style, "%c %-23s %-24s", style ? '!' : ' ', row->name,
                 lw_format(arena, row->width >= 32 ? "0x%" PRIx64 "%s%s" : "%" PRIu64 "%s%s", bits,
                           meaning ? ": " : "", meaning ? meaning : ""));
        lw_paint(t, LW_DIM, " %s", row->purpose);
        lw_text_char(t->out, '\n');
    }
}

static void write_row(lw_terminal *t, const lw_descriptor_review *r, uint64_t start)
{
    lw_paint(t, LW_BLUE, "%#12" PRIx64 " |", start);
    for (uint64_t at = start; at < start + r->layout.line_bytes; at += WORD) {
        uint32_t count = 0, owner = 0;
        for (uint32_t lane = 0; lane < r->wave; lane++) {
            owner = r->addresses[lane] - at < WORD ? lane : owner;
            count += r->addresses[lane] - at < WORD;
        }
        if (count == 1)
            lw_paint(t, NULL, " %2u", owner);
        else
            lw_paint(t, count ? LW_RED : LW_DIM, " %2s", count ? "XX" : ".");
    }
    lw_text_char(t->out, '\n');
}

static void write_lanes(lw_terminal *t, const lw_descriptor_review *r)
{
    uint64_t from = 0, line = r->layout.line_bytes;
    lw_paint(t, LW_BOLD, "Each lane reads %s.",
             r->for_scratch                         ? "the first word of its own frame"
             : lw_descriptor_stride(&r->descriptor) ? "the first word of the record with its number"
                                                    : "the word with its number");
    lw_paint(t, NULL, " A row is a cache line%s.",
             r->layout.overlaps ? ", and XX is a word that lanes share" : "");
    lw_text_char(t->out, '\n');
    for (uint32_t row = 0; row < LW_MIN(r->layout.lines, MOST_ROWS); row++) {
        uint64_t next = UINT64_MAX;
        for (uint32_t lane = 0; lane < r->wave; lane++)
            next = r->addresses[lane] >= from ? LW_MIN(next, r->addresses[lane]) : next;
        write_row(t, r, next / line * line);
        from = (next / line + 1) * line;
    }
    if (r->layout.lines > MOST_ROWS)
        lw_text_printf(t->out, "%14s and %u more\n", "...", r->layout.lines - MOST_ROWS);
    lw_paint(t, LW_BOLD, "%u lanes touch %u line%s of %u bytes", r->wave, r->layout.lines,
             lw_plural(r->layout.lines), r->layout.line_bytes);
    lw_paint(t, NULL,
             r->layout.lines == r->layout.ideal_lines && !r->layout.overlaps
                 ? ", which is the ideal."
                 : "; the ideal is %u.",
             r->layout.ideal_lines);
    lw_text_char(t->out, '\n');
}

void lw_write_descriptor(lw_terminal *t, const lw_descriptor_review *r)
{
    const lw_descriptor *d = &r->descriptor;
    lw_paint(t, LW_BOLD, "%s descriptor for %s:", r->for_scratch ? "scratch" : "buffer",
             d->processor->name);
    for (uint32_t i = 0; i < 4; i++)
        lw_text_printf(t->out, !(r->known_words >> i & 1) ? " ?" : " 0x%08x", d->words[i]);
    lw_text_put(t->out, "\n\n");
    write_fields(t, r);
    lw_text_char(t->out, '\n');
    write_lanes(t, r);
    lw_text_put(t->out, r->faults.count || r->notes.count ? "\n" : "");
    for (const lw_descriptor_fault *f = r->faults.items; f && f < r->faults.items + r->faults.count;
         f++) {
        lw_paint(t, f->is_error ? LW_RED : LW_YELLOW, f->is_error ? "error" : "warning");
        lw_text_printf(t->out, ": %s\n", f->message);
    }
    for (uint32_t i = 0; i < r->notes.count; i++)
        lw_text_printf(t->out, "note: %s\n", r->notes.items[i]);
}

const char *lw_descriptor_json(lw_arena *arena, const lw_descriptor_review *r)
{
    const lw_descriptor *d = &r->descriptor;
    json_t *words = json_array(), *fields = json_object(), *addresses = json_array(),
           *faults = json_array();
    const lw_descriptor_row *row = NULL;
    for (uint32_t i = 0; i < 4; i++)
        json_array_append_new(words,
                              !(r->known_words >> i & 1) ? json_null() : json_integer(d->words[i]));
    for (size_t i = 0; (row = lw_descriptor_row_at(d, i)); i++)
        if (is_given(r, row))
            json_object_set_new(fields, row->name,
                                json_pack("{sI ss?}", "bits",
                                          (json_int_t)lw_descriptor_bits(d, row->name), "meaning",
                                          lw_descriptor_meaning(arena, d, row->name)));
    for (uint32_t lane = 0; lane < r->wave; lane++)
        json_array_append_new(addresses, json_integer((json_int_t)r->addresses[lane]));
    for (const lw_descriptor_fault *f = r->faults.items; f && f < r->faults.items + r->faults.count;
         f++)
        json_array_append_new(faults, json_pack("{ss ss? ss}", "severity",
                                                f->is_error ? "error" : "warning", "field",
                                                f->field, "message", f->message));
    json_t *root =
        json_pack("{si ss si sb so so so si si si sb so so}", "schema", 1, "target",
                  d->processor->name, "wave", r->wave, "scratch", r->for_scratch, "words", words,
                  "fields", fields, "addresses", addresses, "line_bytes", r->layout.line_bytes,
                  "lines", r->layout.lines, "ideal_lines", r->layout.ideal_lines, "overlaps",
                  r->layout.overlaps, "problems", faults, "notes", lw_json_list(arena, &r->notes));
    lw_text text = {.arena = arena};
    lw_json_print(&text, lw_must(root), true);
    json_decref(root);
    return lw_text_string(&text);
}
