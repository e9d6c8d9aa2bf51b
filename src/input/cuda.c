// The `load` functions of CUDA's languages: source, PTX, cubins, fat binaries and listings.

#include "input/cuda.h"

#include "gpu/occupancy.h"
#include "gpu/target.h"

static uint32_t guess_architecture(const lw_loader *l, const char *text)
{
    uint32_t guess = lw_guess_sass_architecture(text);
    guess = guess ? guess : LW_DEFAULT_ARCHITECTURE;
    lw_note_assumption(l->notes, lw_format(l->arena,
                                           "the listing names no architecture, so it was read as "
                                           "sm_%u; give the real one with --target",
                                           guess));
    return guess;
}

static void read_triton_launch(const lw_loader *l, lw_cuda_module *known)
{
    known->triton = lw_read_triton_kernel(l);
    known->ptx = known->triton ? known->triton->ptx : NULL;
}

static bool begin(const lw_loader *l, lw_cuda_module *known)
{
    const uint32_t *block = l->input->lowering.block;
    *known = (lw_cuda_module){.is_fresh = l->input->was_just_built};
    if ((double)block[0] * block[1] * block[2] > LW_LARGEST_BLOCK)
        return LW_FAIL(l->problem, LW_BAD_USAGE, "a CUDA block can have at most %d threads",
                       LW_LARGEST_BLOCK);
    return lw_find_cuda_target(l->arena, l->input, &known->target, l->problem);
}

void lw_load_cuda_source(lw_loader *l)
{
    lw_cuda_module known;
    if (!begin(l, &known))
        return;
    known.is_fresh = true;
    lw_compile_and_add(l, known, known.target.name, NULL);
}

void lw_load_ptx(lw_loader *l)
{
    lw_cuda_module known;
    lw_bytes text;
    if (!begin(l, &known) || !lw_read_input_text(l, &text))
        return;
    read_triton_launch(l, &known);
    lw_add_ptx(l, known, text, l->input->recipe.path);
}

void lw_load_cubin(lw_loader *l)
{
    lw_cuda_module known;
    lw_bytes bytes;
    if (!begin(l, &known) || !lw_read_input(l, &bytes))
        return;
    read_triton_launch(l, &known);
    lw_add_binary(l, known, bytes, true);
}

void lw_load_cuda_container(lw_loader *l)
{
    lw_cuda_module known;
    lw_bytes bytes;
    if (begin(l, &known) && lw_read_input(l, &bytes))
        lw_add_binary(l, known, bytes, false);
}

void lw_load_sass(lw_loader *l)
{
    lw_cuda_module known;
    lw_bytes text;
    lw_listing *listing = LW_NEW(l->arena, lw_listing, 1);
    if (!begin(l, &known) || !lw_read_input_text(l, &text) ||
        !lw_listing_parse(l->arena, text.data, listing, l->problem))
        return;
    known.listing = listing;
    known.architectures = lw_choose_sections(l, known.target, listing);
    if (!known.architectures) {
        uint32_t one = known.target.number ? known.target.number : guess_architecture(l, text.data),
                 *all = LW_NEW(l->arena, uint32_t, listing->sections.count);
        for (uint32_t i = 0; i < listing->sections.count; i++)
            all[i] = one;
        known.architectures = all;
    }
    lw_add_module(l, &lw_cuda_module_kind, &known, sizeof known);
}
