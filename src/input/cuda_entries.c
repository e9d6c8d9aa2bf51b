// Lists the kernels and device functions of a cubin or a listing.

#include "input/cuda.h"

#include "toolchain/cuda.h"

#include <string.h>

static const lw_listing *disassemble(const lw_loader *l, const lw_cuda_module *module)
{
    lw_tool nvdisasm;
    lw_bytes text = l->input->disassembly;
    if (!text.data && !(lw_need_tool(l, LW_NVDISASM, &nvdisasm) &&
                        lw_disassemble(l->arena, l->compilers, &nvdisasm, module->bytes,
                                       module->ptx_path, &text, l->problem)))
        return NULL;
    const char *placed = module->ptx_path
                             ? lw_replace(l->arena, text.data, "\".nv_debug_ptx_txt\"",
                                          lw_format(l->arena, "\"%s\"", module->ptx_path))
                             : text.data;
    lw_listing *listing = LW_NEW(l->arena, lw_listing, 1);
    if (lw_listing_parse(l->arena, placed, listing, l->problem))
        return listing;
    l->problem->message = lw_format(
        l->arena, "lanewise cannot read line %u of what nvdisasm printed", l->problem->line);
    l->problem->line = 0;
    return NULL;
}

// Leaves out the kernels that a module for a better architecture has.
static const uint32_t *cubin_architectures(lw_arena *arena, const lw_cuda_module *module,
                                           const lw_listing *listing)
{
    uint32_t *architectures = LW_NEW(arena, uint32_t, listing->sections.count);
    for (uint32_t i = 0; i < listing->sections.count; i++) {
        const char *symbol = listing->sections.items[i].symbol;
        uint32_t best =
            symbol && module->best_ranks ? lw_map_get_string(module->best_ranks, symbol) : LW_NONE;
        if (best == LW_NONE || best == module->rank)
            architectures[i] = module->cubin->architecture;
    }
    return architectures;
}

lw_signature lw_section_signature(lw_arena *arena, const lw_section *section)
{
    return lw_demangle(arena, section->symbol ? section->symbol : "(pasted code)");
}

// The compiler's and the toolkit's functions are analysed where they are called. Without lines,
// only their reserved prefix tells them from the user's.
static bool is_toolkit_function(lw_arena *arena, const lw_section *section, const char *path)
{
    if (section->is_kernel)
        return false;
    return path ? lw_is_toolkit_header(path)
                : lw_starts_with(lw_section_signature(arena, section).name, "__");
}

static lw_loaded_entry entry_of(lw_arena *arena, const lw_cuda_module *module, lw_cuda_entry data)
{
    lw_signature signature = lw_section_signature(arena, &data.section);
    return (lw_loaded_entry){.name = data.section.symbol ? signature.name : signature.whole,
                             .signature = signature.whole,
                             .symbol = data.section.symbol,
                             .can_launch = data.section.is_kernel || !module->cubin,
                             .data = lw_copy(arena, &data, 1, sizeof data)};
}

typedef struct placed_section {
    const char *path;
    uint32_t line, section;
} placed_section;

static int compare_places(const void *left, const void *right)
{
    const placed_section *a = left, *b = right;
    int order = strcmp(a->path ? a->path : "", b->path ? b->path : "");
    if (!order)
        order = (a->line > b->line) - (a->line < b->line);
    return order ? order : (a->section > b->section) - (a->section < b->section);
}

// In the order of the source, which is not the cubin's.
static const placed_section *place_sections(lw_arena *arena, const lw_listing *listing)
{
    placed_section *order = LW_NEW(arena, placed_section, listing->sections.count);
    for (uint32_t i = 0; i < listing->sections.count; i++) {
        order[i].section = i;
        lw_section_place(arena, listing, &listing->sections.items[i], &order[i].path,
                         &order[i].line);
    }
    lw_sort(order, listing->sections.count, sizeof *order, compare_places);
    return order;
}

// In a linked program, a device function is only there for the kernels that call it.
static bool lists_only_kernels(const lw_loader *l, const lw_cubin *cubin, const lw_listing *listing)
{
    if (!cubin || cubin->unlinked || l->input->recipe.entry)
        return false;
    for (uint32_t i = 0; i < listing->sections.count; i++)
        if (listing->sections.items[i].is_kernel)
            return true;
    return false;
}

lw_loaded_entries lw_list_cuda_entries(lw_loader *l, const lw_loaded_module *loaded)
{
    const lw_cuda_module *module = loaded->data;
    lw_loaded_entries entries = {0};
    if (module->cubin && !module->cubin->functions.count)
        return entries;
    const lw_listing *listing = module->cubin ? disassemble(l, module) : module->listing;
    if (!listing)
        return entries;
    const uint32_t *architectures =
        module->cubin ? cubin_architectures(l->arena, module, listing) : module->architectures;
    bool only_kernels = lists_only_kernels(l, module->cubin, listing);
    const placed_section *order = place_sections(l->arena, listing);
    for (uint32_t i = 0; i < listing->sections.count; i++) {
        const lw_section *section = &listing->sections.items[order[i].section];
        uint32_t architecture = architectures[order[i].section];
        if (section->first == section->end || (only_kernels && !section->is_kernel) ||
            !architecture || is_toolkit_function(l->arena, section, order[i].path))
            continue;
        lw_loaded_entry entry = entry_of(
            l->arena, module, (lw_cuda_entry){listing, architectures, *section, architecture});
        if (lw_choose_kernel(l, entry.name, entry.symbol))
            LW_PUSH(l->arena, entries, entry);
    }
    return entries;
}

lw_loaded_entries lw_list_callees(lw_loader *l, const lw_loaded_entry *caller, const lw_ids *starts)
{
    lw_cuda_entry data = *(const lw_cuda_entry *)caller->data;
    const lw_listing *listing = data.listing;
    lw_loaded_entries callees = {0};
    for (uint32_t i = 0; i < starts->count; i++) {
        uint32_t start = starts->items[i], home = listing->instructions.items[start].section,
                 subroutine = lw_map_get(&listing->subroutine_ids, &start, sizeof start), line = 0;
        const char *path = NULL;
        data.architecture = data.architectures[home];
        data.section = listing->sections.items[home];
        data.section.first = start;
        data.section.is_kernel = false;
        // In a whole program, a callee is a subroutine named `$kernel$function`.
        if (subroutine != LW_NONE)
            data.section.symbol = strrchr(listing->subroutines.items[subroutine], '$') + 1;
        lw_section_place(l->arena, listing, &data.section, &path, &line);
        if (!data.architecture || is_toolkit_function(l->arena, &data.section, path))
            continue;
        LW_PUSH(l->arena, callees, entry_of(l->arena, caller->module->data, data));
        LW_LAST(callees).loaded = caller->loaded;
        LW_LAST(callees).module = caller->module;
    }
    return callees;
}
