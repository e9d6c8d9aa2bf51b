// Chooses the code to analyse in an input that has some for several architectures.
//
// The files of one library may each have been built for different ones, so the choice is made for
// each kernel: the pieces of code are taken from the best to the worst, and a kernel belongs to the
// first that has it. As in a driver, PTX comes after all the machine code that fits.

#include "input/cuda.h"

#include "gpu/occupancy.h"
#include "gpu/target.h"
#include "toolchain/cuda.h"

#include <stdlib.h>
#include <string.h>

enum {
    OLDEST_ARCHITECTURE = 75,
    MOST_NAMED = 5,
    // A piece's rank is one of these, plus a number that grows with its architecture.
    COMPILED_FROM_PTX = 1 << 12,
    FOR_ANOTHER_MACHINE = 1 << 13, // usable only if the user named no target
    FOR_THE_MACHINE = 1 << 14,
};

/// A cubin, a module of PTX, or a listing's section.
typedef struct piece {
    uint32_t architecture;
    bool specific;  // it runs on that architecture alone, as sm_90a's code does
    uint32_t rank;  // higher is better; 0 if it cannot be used
    uint32_t index; // its position in the input
    lw_strings symbols;
} piece;

typedef LW_VEC(piece) pieces;

typedef struct chooser {
    lw_loader *loader;
    lw_arena *arena;
    lw_cuda_module known; // the start of each module, with the rank of the piece at hand
    uint32_t target;      // the architecture that the user named, or 0
    lw_map *best_ranks;   // by symbol
} chooser;

static chooser begin(lw_loader *l, lw_cuda_module known)
{
    lw_map *best_ranks = lw_copy(l->arena, &(lw_map){.arena = l->arena}, 1, sizeof *best_ranks);
    known.best_ranks = best_ranks;
    return (chooser){l, l->arena, known, known.target.number, best_ranks};
}

static uint32_t rank_within(const chooser *c, const piece *p)
{
    // A driver prefers specific code, but a user who names sm_90 means that rather than sm_90a.
    bool wants_specific = !c->target || c->loader->input->is_for_driver ||
                          lw_ends_with_any_case(c->known.target.name, "a");
    return LW_MIN(p->architecture, COMPILED_FROM_PTX / 2 - 1) * 2 + (p->specific == wants_specific);
}

static void add_machine_code(const chooser *c, pieces *all, piece p)
{
    bool runs = lw_code_runs_on(p.architecture, p.specific,
                                c->target ? c->target : LW_DEFAULT_ARCHITECTURE);
    if (p.architecture >= OLDEST_ARCHITECTURE && (runs || !c->target))
        p.rank = (runs ? FOR_THE_MACHINE : FOR_ANOTHER_MACHINE) + rank_within(c, &p);
    LW_PUSH(c->arena, *all, p);
}

static int compare_pieces(const void *left, const void *right)
{
    const piece *a = left, *b = right;
    return a->rank != b->rank ? (a->rank < b->rank) - (a->rank > b->rank)
                              : (a->index > b->index) - (a->index < b->index);
}

// The compiler's own functions differ between architectures, and come only with their callers.
static bool is_unclaimed(const chooser *c, const char *symbol)
{
    return !lw_starts_with(symbol, "__") && lw_map_get_string(c->best_ranks, symbol) == LW_NONE;
}

// Gives the piece the kernels that no better one has, and returns whether it is worth loading. For
// a running program only the best piece is, as in CUDA's driver.
static bool claim(chooser *c, const piece *p, uint32_t best_rank)
{
    bool wanted = p->rank == best_rank;
    if (!p->rank || (c->loader->input->is_for_driver && !wanted))
        return false;
    c->known.rank = p->rank;
    for (uint32_t i = 0; i < p->symbols.count; i++)
        wanted |= lw_map_intern_string(c->best_ranks, p->symbols.items[i], p->rank) == p->rank &&
                  !lw_starts_with(p->symbols.items[i], "__");
    return wanted;
}

static const char *name_of(lw_arena *arena, const piece *p)
{
    return lw_format(arena, "sm_%u%s", p->architecture, p->specific ? "a" : "");
}

static void add_name(lw_arena *arena, lw_strings *names, const char *name)
{
    if (!lw_strings_contain(names, name))
        LW_PUSH(arena, *names, name);
}

static const char *join(lw_arena *arena, const lw_strings *names)
{
    lw_text list = {.arena = arena};
    for (uint32_t i = 0; i < names->count; i++)
        lw_text_printf(&list, "%s%s", i ? ", " : "", names->items[i]);
    return lw_text_string(&list);
}

// Names the first few kernels that no usable piece has. NULL if there are none.
static const char *name_left_out(const chooser *c, const pieces *all)
{
    lw_strings names = {0};
    for (uint32_t i = 0; !c->loader->input->is_for_driver && i < all->count; i++)
        for (uint32_t k = 0; k < all->items[i].symbols.count && names.count <= MOST_NAMED; k++) {
            const char *symbol = all->items[i].symbols.items[k];
            if (is_unclaimed(c, symbol))
                add_name(c->arena, &names,
                         lw_format(c->arena, "`%.100s`", lw_demangle(c->arena, symbol).name));
        }
    if (names.count > MOST_NAMED)
        LW_LAST(names) = "and more";
    return names.count ? join(c->arena, &names) : NULL;
}

// `present` names the architectures of all the machine code, and `used` those that were analysed.
static void explain_choice(chooser *c, const pieces *all, const lw_strings *present,
                           const lw_strings *used, bool used_ptx)
{
    lw_arena *arena = c->arena;
    if (!present->count || c->loader->problem->status != LW_OK)
        return;
    const char *list = join(arena, present), *left_out = name_left_out(c, all);
    if (!used->count && !used_ptx && c->target)
        lw_problem_set(c->loader->problem, LW_BAD_INPUT,
                       "it has code for %s, and none of that runs on sm_%u", list, c->target);
    else if (!used->count && !used_ptx)
        lw_problem_set(c->loader->problem, LW_UNSUPPORTED,
                       "its code is for %s, and lanewise reads sm_%d and later", list,
                       OLDEST_ARCHITECTURE);
    else if (left_out && !c->target)
        lw_problem_set(c->loader->problem, LW_UNSUPPORTED,
                       "the only code for %s is older than sm_%d, which lanewise cannot read",
                       left_out, OLDEST_ARCHITECTURE);
    else if (left_out)
        lw_note_assumption(c->loader->notes,
                           lw_format(arena,
                                     "it has no code for %s that can run on sm_%u; choose another "
                                     "architecture with --target",
                                     left_out, c->target));
    if (used->count == 1 && present->count > 1)
        lw_note_assumption(
            c->loader->notes,
            lw_format(arena,
                      "it has code for %s, and only %s was analysed; choose another with --target",
                      list, used->items[0]));
    else if (used->count > 1)
        lw_note_assumption(c->loader->notes,
                           lw_format(arena,
                                     "it has code for %s, and each kernel was analysed for only "
                                     "one of those; choose one with --target",
                                     list));
}

// Returns the names of the architectures, in the input's order, and sorts the pieces by rank.
static lw_strings begin_choice(chooser *c, pieces *all)
{
    lw_strings present = {0};
    for (uint32_t i = 0; i < all->count; i++)
        add_name(c->arena, &present, name_of(c->arena, &all->items[i]));
    lw_sort(all->items, all->count, sizeof *all->items, compare_pieces);
    return present;
}

static piece describe_ptx(const chooser *c, const char *ptx, uint32_t index)
{
    const char *target = lw_ptx_directive(ptx, ".target");
    char *suffix = "";
    piece p = {.index = index};
    if (target && lw_starts_with(target, "sm_"))
        p.architecture = (uint32_t)strtoul(target + strlen("sm_"), &suffix, 10);
    p.specific = *suffix == 'a';
    bool fits = *suffix == 'a' || *suffix == 'f'
                    ? lw_code_runs_on(p.architecture, p.specific, c->target)
                    : p.architecture <= c->target;
    if (p.architecture && (fits || !c->target))
        p.rank = COMPILED_FROM_PTX + rank_within(c, &p);
    for (const char *at = ptx; (at = strstr(at, ".entry "));) {
        at += strlen(".entry ");
        LW_PUSH(c->arena, p.symbols, lw_strndup(c->arena, at, strcspn(at, "( \t\r\n")));
    }
    return p;
}

// Returns whether any was compiled. `has_code` says whether some machine code was loaded.
static bool load_embedded_ptx(chooser *c, const lw_tool *cuobjdump, lw_bytes container,
                              bool has_code)
{
    lw_parts parts = {0};
    pieces all = {0};
    bool used = false;
    if (!lw_extract(c->arena, c->loader->compilers, cuobjdump, container, true, &parts,
                    c->loader->problem))
        return false;
    for (uint32_t i = 0; i < parts.count; i++)
        LW_PUSH(c->arena, all, describe_ptx(c, parts.items[i].data, i));
    lw_sort(all.items, all.count, sizeof *all.items, compare_pieces);
    for (uint32_t i = 0; i < all.count && c->loader->problem->status == LW_OK; i++) {
        if (!claim(c, &all.items[i], has_code ? 0 : all.items[0].rank))
            continue;
        lw_add_ptx(c->loader, c->known, parts.items[all.items[i].index], NULL);
        used = true;
    }
    if (used)
        lw_note_assumption(c->loader->notes,
                           lw_format(c->arena,
                                     "%s no machine code for the target, so ptxas compiled the "
                                     "PTX; a driver may compile it differently",
                                     has_code ? "some of it has" : "it has"));
    return used;
}

void lw_add_binary(lw_loader *l, lw_cuda_module known, lw_bytes bytes, bool is_cubin)
{
    chooser state = begin(l, known), *c = &state;
    lw_parts parts = {0};
    lw_tool cuobjdump = {0};
    if (is_cubin)
        LW_PUSH(c->arena, parts, bytes);
    else if (!lw_need_tool(c->loader, LW_CUOBJDUMP, &cuobjdump) ||
             !lw_extract(c->arena, c->loader->compilers, &cuobjdump, bytes, false, &parts,
                         c->loader->problem))
        return;
    lw_cubin *cubins = LW_NEW(c->arena, lw_cubin, parts.count);
    pieces all = {0};
    for (uint32_t i = 0; i < parts.count; i++) {
        if (!lw_cubin_read(c->arena, parts.items[i], &cubins[i], c->loader->problem))
            return;
        piece p = {cubins[i].architecture, cubins[i].specific, .index = i};
        for (uint32_t k = 0; k < cubins[i].functions.count; k++)
            LW_PUSH(c->arena, p.symbols, cubins[i].functions.items[k].symbol);
        if (lw_has_wanted_code(c->loader, &cubins[i]))
            add_machine_code(c, &all, p);
    }
    lw_strings present = begin_choice(c, &all), used = {0};
    for (uint32_t i = 0; i < all.count && c->loader->problem->status == LW_OK; i++) {
        const piece *p = &all.items[i];
        if (!claim(c, p, all.items[0].rank))
            continue;
        lw_add_cubin(c->loader, c->known, parts.items[p->index], &cubins[p->index]);
        add_name(c->arena, &used, name_of(c->arena, p));
    }
    bool used_ptx = !is_cubin && !(c->loader->input->is_for_driver && used.count) &&
                    c->loader->problem->status == LW_OK &&
                    load_embedded_ptx(c, &cuobjdump, bytes, used.count);
    explain_choice(c, &all, &present, &used, used_ptx);
}

const uint32_t *lw_choose_sections(lw_loader *l, lw_cuda_target target, const lw_listing *listing)
{
    chooser state = begin(l, (lw_cuda_module){.target = target}), *c = &state;
    pieces all = {0};
    for (uint32_t i = 0; i < listing->sections.count; i++) {
        const lw_section *section = &listing->sections.items[i];
        piece p = {section->architecture, section->specific, .index = i};
        if (section->symbol)
            LW_PUSH(c->arena, p.symbols, section->symbol);
        if (section->architecture)
            add_machine_code(c, &all, p);
    }
    lw_strings present = begin_choice(c, &all), used = {0};
    uint32_t *architectures = LW_NEW(c->arena, uint32_t, listing->sections.count);
    for (uint32_t i = 0; i < all.count; i++) {
        const piece *p = &all.items[i];
        if (!claim(c, p, all.items[0].rank))
            continue;
        architectures[p->index] = p->architecture;
        add_name(c->arena, &used, name_of(c->arena, p));
    }
    // What comes before the first heading is read as the best of the rest.
    for (uint32_t i = 0; used.count && i < listing->sections.count; i++)
        if (!listing->sections.items[i].architecture)
            architectures[i] = all.items[0].architecture;
    explain_choice(c, &all, &present, &used, false);
    return all.count ? architectures : NULL;
}
