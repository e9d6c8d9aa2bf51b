// Chooses the edits that are worth a compile, from a profile's advice and its costliest lines.

#include "tune/tuner.h"

#include "gpu/memory.h"

// The share of the warps' time that makes a loop, or a line with a maths function, worth an edit.
static const double HOT_LOOP = 0.25, HOT_LINE = 0.02;
// A line has bank conflicts if it takes this many times the wavefronts that it needs.
static const double CONFLICTED = 1.2;

// The compiler unrolls a small loop by 4 unasked, which a short loop pays for, so 1 is tried too.
static const uint32_t UNROLL_FACTORS[] = {1, 4, 8, 32};

typedef struct proposer {
    const lw_tuner *tuner;
    lw_arena *arena;
    const lw_profile *profile;
    lw_changes *changes;
    const lw_kernel_source *kernel; // NULL if its definition was not found
    bool may_restrict;              // its pointers are not seen to alias
} proposer;

double lw_advised_gain(const lw_profile *profile, const char *kind)
{
    const lw_advice_list *advice = &profile->estimates.advice;
    for (uint32_t i = 0; i < advice->count; i++)
        if (lw_equal(advice->items[i].kind, kind))
            return advice->items[i].gain;
    return 0;
}

static bool is_advised(const proposer *p, const char *kind)
{
    return lw_advised_gain(p->profile, kind) >= LW_LEAST_GAIN;
}

static void propose(const proposer *p, const char *subject, lw_fix fix)
{
    for (uint32_t i = 0; i < p->changes->count; i++)
        if (lw_equal(p->changes->items[i].fix.title, fix.title))
            return;
    if (fix.edits.count)
        LW_PUSH(p->arena, *p->changes, (lw_change){.fix = fix, .subject = subject});
}

// Its file is NULL if the line is not one that may be edited.
static lw_file_line editable(const proposer *p, const char *path, uint32_t line)
{
    const lw_known_files *files = &p->tuner->files;
    for (uint32_t i = 0; line && i < files->count; i++)
        if (lw_equal(files->items[i].path, path))
            return (lw_file_line){&files->items[i], line};
    return (lw_file_line){0};
}

static lw_file_line place_of(const proposer *p, const lw_counted_line *line)
{
    return editable(p, line->file, line->line);
}

static double share_of(const proposer *p, const lw_counted_line *line)
{
    return lw_stalls_total(&line->stalls) / lw_stalls_total(&p->profile->estimates.stalls);
}

static lw_file_lines lines_where(const proposer *p,
                                 bool (*test)(const proposer *p, const lw_counted_line *line))
{
    lw_file_lines found = {0};
    for (uint32_t i = 0; i < p->profile->lines.count; i++) {
        const lw_counted_line *line = &p->profile->lines.items[i];
        if (place_of(p, line).file && test(p, line))
            LW_PUSH(p->arena, found, place_of(p, line));
    }
    return found;
}

static bool is_hot(const proposer *p, const lw_counted_line *line)
{
    return share_of(p, line) >= HOT_LINE;
}

static bool uses_doubles(const proposer *p, const lw_counted_line *line)
{
    (void)p;
    for (uint32_t i = 0; i < line->instructions.count; i++)
        if (line->instructions.items[i].is_double)
            return true;
    return false;
}

static bool uses_local_memory(const proposer *p, const lw_counted_line *line)
{
    (void)p;
    return line->counts.of[LW_COUNT_LOCAL_LOADS] || line->counts.of[LW_COUNT_LOCAL_STORES];
}

// The width of a line's widest access with bank conflicts, or 0. An access that needs n wavefronts
// at best moves n words in each lane.
static uint32_t conflicted_bytes(const lw_counted_line *line)
{
    uint64_t words = 0;
    for (uint32_t i = 0; i < line->instructions.count; i++) {
        const uint64_t *n = line->instructions.items[i].counts.of;
        if ((double)n[LW_COUNT_SHARED_WAVEFRONTS] > CONFLICTED * (double)n[LW_COUNT_SHARED_IDEAL])
            words = LW_MAX(words, (n[LW_COUNT_SHARED_IDEAL] - 1) / n[LW_COUNT_SHARED_REQUESTS] + 1);
    }
    return words > 2 ? LW_WIDEST_ACCESS : (uint32_t)words * LW_BANK_BYTES;
}

// A warp that spans two rows needs twice the padding of one that walks a column, and a wider access
// to the same tile needs its own alignment.
static void propose_layouts(const proposer *p, const lw_tile *tile, uint32_t bytes)
{
    const char *subject = lw_format(p->arena, "`%s`", tile->name);
    for (uint32_t pad = bytes; pad <= LW_WIDEST_ACCESS; pad *= 2)
        propose(p, subject, lw_pad_tile(p->arena, tile, pad));
    propose(p, subject, lw_swizzle_tile(p->arena, tile, bytes));
}

// Returns whether the line names any.
static bool propose_tiles_on(const proposer *p, const lw_counted_line *line, uint32_t bytes)
{
    lw_file_line at = place_of(p, line);
    lw_strings names = at.file ? lw_tiles_on(p->arena, at) : (lw_strings){0};
    lw_tile tile;
    for (uint32_t i = 0; i < names.count; i++)
        if (lw_find_tile(p->arena, at, names.items[i], &tile))
            propose_layouts(p, &tile, bytes);
    return names.count;
}

// An access through a pointer may be to any of the kernel's tiles.
static void propose_tiles(const proposer *p)
{
    const lw_counted_line *lines = p->profile->lines.items, *end = lines + p->profile->lines.count;
    uint32_t first = p->changes->count, unnamed = 0;
    for (const lw_counted_line *line = lines; line < end; line++)
        if (conflicted_bytes(line) && !propose_tiles_on(p, line, conflicted_bytes(line)))
            unnamed = LW_MAX(unnamed, conflicted_bytes(line));
    for (const lw_counted_line *line = lines; unnamed && line < end; line++)
        propose_tiles_on(p, line, unnamed);
    bool is_hidden = !is_advised(p, "pad") && p->profile->estimates.gain_together < LW_LEAST_GAIN;
    for (uint32_t i = first; i < p->changes->count; i++)
        p->changes->items[i].is_hidden = is_hidden;
}

static bool has_double_parameter(const proposer *p)
{
    const lw_parameters *parameters = p->tuner->unit->parameters;
    for (uint32_t i = 0; i < parameters->count; i++) {
        const char *type = parameters->items[i].type;
        if (type && lw_starts_with(type, "double") && lw_ends_with_any_case(type, "*"))
            return true;
    }
    return false;
}

// A kernel whose buffers hold doubles means to use them.
static void propose_floats(const proposer *p)
{
    lw_file_lines doubled = lines_where(p, uses_doubles), hot = lines_where(p, is_hot);
    if (has_double_parameter(p))
        return;
    const lw_source_list *sources = &p->tuner->unit->declarations;
    lw_fix literals = lw_use_floats(p->arena, sources, &doubled, false),
           variables = lw_use_floats(p->arena, sources, &doubled, true);
    propose(p, "doubles", literals);
    if (variables.edits.count > literals.edits.count)
        propose(p, "doubles", variables);
    propose(p, "functions", lw_use_intrinsics(p->arena, &hot));
}

typedef struct loop {
    const lw_known_file *file;
    uint32_t keyword;
    double share;
} loop;

static int compare_loops(const void *left, const void *right)
{
    const loop *a = left, *b = right;
    return a->share != b->share ? (a->share < b->share) - (a->share > b->share)
                                : (a->keyword > b->keyword) - (a->keyword < b->keyword);
}

// A loop that the compiler has unrolled wholly has no branch left on its first line.
static bool still_loops(const proposer *p, const loop *l)
{
    for (uint32_t i = 0; i < p->profile->lines.count; i++) {
        const lw_counted_line *line = &p->profile->lines.items[i];
        if (line->line == lw_token_at(l->file->source, l->keyword)->line &&
            place_of(p, line).file == l->file)
            return line->counts.of[LW_COUNT_BRANCHES];
    }
    return false;
}

// Loads cannot pass a loop's stores unless the pointers are restricted, so neither edit gains
// alone.
static lw_fix with_restricted_pointers(const proposer *p, lw_fix unrolling)
{
    lw_fix fix = p->may_restrict ? lw_restrict_pointers(p->arena, p->kernel) : (lw_fix){0};
    if (!fix.edits.count || !unrolling.edits.count)
        return (lw_fix){0};
    fix.title = lw_format(p->arena, "%s, and %s", fix.title, unrolling.title);
    lw_append_edits(p->arena, &fix.edits, &unrolling.edits);
    return fix;
}

static void propose_unrolling(const proposer *p)
{
    LW_VEC(loop) loops = {0};
    for (uint32_t i = 0; i < p->profile->lines.count; i++) {
        lw_file_line at = place_of(p, &p->profile->lines.items[i]);
        uint32_t keyword = at.file ? lw_loop_around(at) : LW_NONE, k = 0;
        while (k < loops.count &&
               (loops.items[k].file != at.file || loops.items[k].keyword != keyword))
            k++;
        if (k == loops.count)
            LW_PUSH(p->arena, loops, (loop){at.file, keyword, 0});
        loops.items[k].share += share_of(p, &p->profile->lines.items[i]);
    }
    lw_sort(loops.items, loops.count, sizeof *loops.items, compare_loops);
    for (const loop *l = loops.items; l < loops.items + loops.count && l->share >= HOT_LOOP; l++) {
        if (l->keyword == LW_NONE || !still_loops(p, l))
            continue;
        const char *subject = lw_format(p->arena, "%s %u", l->file->path, l->keyword);
        for (size_t i = 0; i < LW_COUNT(UNROLL_FACTORS); i++)
            propose(p, subject, lw_unroll_loop(p->arena, l->file, l->keyword, UNROLL_FACTORS[i]));
        if (is_advised(p, "batch-loads"))
            propose(p, subject,
                    with_restricted_pointers(p, lw_unroll_loop(p->arena, l->file, l->keyword, 8)));
    }
}

// An array stays in registers if every loop that indexes it is unrolled, and a parameter stays in
// constant memory if it is a grid constant.
static void propose_registers(const proposer *p)
{
    lw_file_lines lines = lines_where(p, uses_local_memory);
    lw_fix fix = {.kind = "unroll", .title = "wholly unroll the loops that use local memory"};
    for (const lw_file_line *at = lines.items; at < lines.items + lines.count; at++) {
        uint32_t keyword = lw_loop_around(*at);
        lw_fix one =
            keyword == LW_NONE ? (lw_fix){0} : lw_unroll_loop(p->arena, at->file, keyword, 0);
        if (!lw_edits_overlap(&fix.edits, &one.edits))
            lw_append_edits(p->arena, &fix.edits, &one.edits);
    }
    propose(p, "local memory", fix);
    const lw_parameters *parameters = p->tuner->unit->parameters;
    for (uint32_t i = 0; p->kernel && lines.count && i < parameters->count; i++) {
        const lw_parameter *parameter = &parameters->items[i];
        if (parameter->name && parameter->size > LW_WIDEST_ACCESS)
            propose(p, parameter->name,
                    lw_make_grid_constant(p->arena, p->kernel, parameter->name));
    }
}

// Bounds with one block let the compiler take more registers, and those with more blocks fewer.
static void propose_bounds(const proposer *p)
{
    const lw_kernel *k = &p->profile->kernel;
    uint32_t warps = (k->threads + LW_WARP_LANES - 1) / LW_WARP_LANES;
    if (is_advised(p, "local-memory") || is_advised(p, "batch-loads"))
        propose(p, "bounds", lw_bound_launch(p->arena, p->kernel, k->threads, 1));
    if (is_advised(p, "occupancy") && k->above.exists && k->above.registers < k->registers)
        propose(p, "bounds",
                lw_bound_launch(p->arena, p->kernel, k->threads, k->above.warps / warps));
}

// Whether two parameters point into one of the program's allocations. Made-up buffers never do.
static bool has_aliases(const lw_tuner *t)
{
    const lw_device_state *state = t->launch.state;
    lw_map seen = {.arena = t->arena};
    for (uint32_t i = 0; state && i < state->parameters.count; i++) {
        lw_bytes value = state->parameters.items[i];
        uint32_t allocation =
            value.size == LW_ADDRESS_BYTES
                ? lw_find_allocation(state, lw_number_at(value, 0, LW_ADDRESS_BYTES), 0)
                : LW_NONE;
        if (allocation != LW_NONE && lw_map_intern(&seen, &allocation, sizeof allocation, i) != i)
            return true;
    }
    return false;
}

static bool find_kernel(const proposer *p, lw_kernel_source *kernel)
{
    const lw_unit *unit = p->tuner->unit;
    lw_location at = lw_first_own_location(unit->module);
    lw_file_line own = editable(p, at.line ? unit->files.items[at.file].path : NULL, at.line);
    return lw_find_kernel_source(&p->tuner->files, lw_demangle(p->arena, unit->kernel->symbol).word,
                                 own, kernel);
}

void lw_propose_edits(const lw_tuner *t, const lw_profile *profile, lw_changes *changes)
{
    proposer p = {.tuner = t, .arena = t->arena, .profile = profile, .changes = changes};
    lw_kernel_source kernel;
    p.kernel = find_kernel(&p, &kernel) ? &kernel : NULL;
    p.may_restrict = p.kernel && !has_aliases(t);
    propose_tiles(&p);
    propose_floats(&p);
    propose_unrolling(&p);
    propose_registers(&p);
    if (p.may_restrict)
        propose(&p, "pointers", lw_restrict_pointers(t->arena, p.kernel));
    if (p.kernel)
        propose_bounds(&p);
    lw_propose_shapes(t, profile, p.kernel, changes);
}
