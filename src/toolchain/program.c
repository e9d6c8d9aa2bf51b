// Builds a whole program with nvcc. It is linked to the stand-in runtime itself, since NVIDIA's
// wheels lack the link that `-cudart shared` looks for.

#include "toolchain/cuda.h"

#include "toolchain/stub.h"

static lw_strings start_arguments(lw_arena *arena, const lw_cuda_order *order)
{
    lw_strings arguments = {0};
    LW_PUSH(arena, arguments, lw_format(arena, "-arch=%s", order->architecture));
    LW_PUSH(arena, arguments, "--objdir-as-tempdir");
    bool optimised = false;
    for (uint32_t i = 0; i < order->recipe->nvcc_options.count; i++) {
        const char *option = order->recipe->nvcc_options.items[i];
        optimised |= lw_starts_with(option, "-O");
        if (!lw_names_architecture(option) && !lw_asks_for_debugging(option))
            LW_PUSH(arena, arguments, option);
    }
    if (!optimised)
        LW_PUSH(arena, arguments, "-O2");
    return arguments;
}

static bool link_objects(lw_arena *arena, lw_workshop *w, const lw_cuda_order *order,
                         const lw_parts *objects, const char *runtime, lw_bytes *program,
                         lw_problem *problem)
{
    static const char *fixed[] = {"-cudart=none", "-L.", ("-l:" LW_RUNTIME_NAME), "-o",
                                  LW_OUTPUT_NAME};
    lw_strings arguments = start_arguments(arena, order);
    lw_bytes library;
    lw_outcome outcome;
    if (!lw_workshop_clear(arena, w, problem) ||
        !lw_file_read(arena, lw_path_join(arena, runtime, LW_RUNTIME_NAME), &library, problem) ||
        !lw_file_write(lw_path_join(arena, w->folder, LW_RUNTIME_NAME), library, problem))
        return false;
    for (uint32_t i = 0; i < objects->count; i++) {
        LW_PUSH(arena, arguments, lw_format(arena, "part%u.o", i));
        if (!lw_file_write(lw_path_join(arena, w->folder, LW_LAST(arguments)), objects->items[i],
                           problem))
            return false;
    }
    lw_strings_append(arena, &arguments, &(lw_strings){fixed, LW_COUNT(fixed), 0});
    if (!lw_workshop_run(arena, w, order->tool, &arguments, false, &outcome, problem))
        return false;
    if (outcome.code)
        return LW_FAIL(problem, LW_BAD_INPUT, "the program does not link\n%.1500s",
                       lw_utf8_repair(arena, outcome.output.data,
                                      outcome.output.size - (outcome.output.size > 0)));
    return lw_workshop_output(arena, w, order->tool, program, problem);
}

bool lw_build_program(lw_arena *arena, lw_workshop *w, lw_files *files, const lw_cuda_order *order,
                      const lw_strings *sources, const char *runtime, const char *path,
                      lw_problem *problem)
{
    static const char *fixed[] = {"-c", "-lineinfo", "-Xcompiler", ("@" LW_OPTIONS_NAME)};
    lw_parts objects = {0};
    lw_bytes bytes;
    for (uint32_t i = 0; i < sources->count; i++) {
        lw_recipe recipe = *order->recipe;
        recipe.path = sources->items[i];
        // nvcc names a file's module and its static kernels after it, so each stub needs its own
        // name.
        lw_stub_order stub = {order->tool, &recipe, start_arguments(arena, order), "", i};
        lw_strings_append(arena, &stub.arguments, &(lw_strings){fixed, LW_COUNT(fixed), 0});

        if (!lw_compile_stub(arena, w, files, &stub, &bytes, problem)) {
            problem->file = problem->file ? problem->file : recipe.path;
            return false;
        }
        LW_PUSH(arena, objects, bytes);
    }
    return link_objects(arena, w, order, &objects, runtime, &bytes, problem) &&
           lw_file_write(path, bytes, problem) && lw_file_let_run(path, problem);
}
