// What a page shows beyond the other forms of a report: whole source files, and the lanes of one
// run of each instruction.

#include "driver/page.h"

#include "exec/trace.h"

enum {
    MOST_INSTRUCTIONS = 2000000 // of a block
};

// It comes before the launch, whose writes would change the data. A fault is the launch's to
// report.
lw_example *lw_find_examples(lw_arena *arena, lw_dispatch *dispatch)
{
    lw_problem ignored = {.arena = arena};
    lw_example *examples = LW_NEW(arena, lw_example, dispatch->module->insns.count);
    lw_tracer *tracer = lw_tracer_open(dispatch, LW_TRACE_ALL, &ignored);
    if (!tracer)
        return examples;
    lw_tracer_keep_examples(tracer, examples);
    uint64_t count = (uint64_t)dispatch->grid[0] * dispatch->grid[1] * dispatch->grid[2],
             blocks[] = {0, count / 2, count - 1};
    lw_block_trace trace;
    for (size_t i = 0; i < (lw_tracer_needs_order(tracer) ? 1 : LW_MIN(LW_COUNT(blocks), count));
         i++)
        if (!lw_trace_block(tracer, arena, blocks[i],
                            (lw_trace_limits){.instructions = MOST_INSTRUCTIONS}, &trace, &ignored))
            break;
    lw_tracer_close(tracer);
    return examples;
}

// A file with no excerpt is a binary, or was not found.
static void keep_source(lw_run *run, lw_map *seen, const char *path, const char *excerpt)
{
    lw_report *report = run->report;
    if (!path || !excerpt || lw_map_get_string(seen, path) != LW_NONE)
        return;
    lw_map_intern_string(seen, path, 0);
    const lw_source_file *file =
        lw_files_open(run->files, &run->arena, path, &(lw_problem){.arena = &run->arena});
    if (file && file->quotable)
        LW_PUSH(&report->arena, report->sources,
                (lw_quoted_file){path, lw_strdup(&report->arena, file->source->text)});
}

void lw_keep_sources(lw_run *run)
{
    const lw_report *r = run->report;
    lw_map seen = {.arena = &run->arena};
    for (uint32_t i = 0; i < r->findings.count; i++) {
        const lw_finding *f = &r->findings.items[i];
        keep_source(run, &seen, f->place.file, f->place.excerpt);
        for (uint32_t k = 0; k < f->evidence.count; k++)
            keep_source(run, &seen, f->evidence.items[k].place.file,
                        f->evidence.items[k].place.excerpt);
    }
    for (uint32_t i = 0; i < r->annotations.count; i++) {
        const lw_annotation *a = &r->annotations.items[i];
        for (uint32_t k = 0; k < a->lines.count; k++)
            keep_source(run, &seen, a->lines.items[k].file, a->lines.items[k].text);
    }
    for (uint32_t i = 0; i < r->launches.count; i++) {
        const lw_profile *p = &r->launches.items[i];
        for (uint32_t k = 0; k < p->lines.count; k++)
            keep_source(run, &seen, p->lines.items[k].file, p->lines.items[k].text);
    }
}
