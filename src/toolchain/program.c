// Builds a whole program with nvcc, from sources, object files and libraries.
//
// nvcc pastes its arguments into shell commands, so what it links is copied under plain names, or
// named in a response file. The program is linked to the stand-in runtime itself, since NVIDIA's
// wheels lack the link that `-cudart shared` looks for.

#include "toolchain/program.h"

#include "toolchain/stub.h"

#include <string.h>

#define LINKER_OPTIONS_NAME "lanewise.linker"

/// A file that the linker gets a copy of.
typedef struct link_input {
    const char *suffix;
    lw_bytes bytes;
} link_input;

typedef struct builder {
    lw_arena *arena;
    lw_compiler_pool *compilers;
    const lw_cuda_request *request;
    lw_problem *problem;
    lw_strings folders; // from -L
    LW_VEC(link_input) inputs;
    lw_text linker_options;
} builder;

lw_part_kind lw_part_kind_of(const char *word)
{
    const char *suffix = lw_path_suffix(word);
    if (lw_starts_with(word, "-l"))
        return LW_PART_LIBRARY_NAME;
    if (lw_starts_with(word, "-L"))
        return LW_PART_LIBRARY_FOLDER;
    if (lw_is_one_of(suffix, ".cu .CU"))
        return LW_PART_CUDA;
    if (lw_is_one_of(suffix, ".cpp .cc .cxx .C"))
        return LW_PART_CXX;
    if (lw_equal(suffix, ".c"))
        return LW_PART_C;
    if (lw_is_one_of(suffix, ".o .a"))
        return LW_PART_OBJECTS;
    if (lw_equal(suffix, ".so") || strstr(lw_path_name(word), ".so."))
        return LW_PART_SHARED_LIBRARY;
    return LW_PART_UNKNOWN;
}

static lw_strings start_arguments(lw_arena *arena, const lw_cuda_request *request)
{
    lw_strings arguments = {0};
    LW_PUSH(arena, arguments, lw_format(arena, "-arch=%s", request->architecture));
    LW_PUSH(arena, arguments, "--objdir-as-tempdir");
    bool optimised = false;
    for (uint32_t i = 0; i < request->recipe->nvcc_options.count; i++) {
        const char *option = request->recipe->nvcc_options.items[i];
        optimised |= lw_starts_with(option, "-O");
        if (!lw_names_architecture(option) && !lw_asks_for_debugging(option))
            LW_PUSH(arena, arguments, option);
    }
    if (!optimised)
        LW_PUSH(arena, arguments, "-O2");
    return arguments;
}

// `language` is a value of nvcc's -x.
static bool compile_as(builder *b, const char *path, const char *language, lw_problem *problem)
{
    const char *fixed[] = {"-c", "-lineinfo", "-x", language, "-Xcompiler", ("@" LW_OPTIONS_NAME)};
    lw_recipe recipe = *b->request->recipe;
    recipe.path = path;
    // nvcc names a file's module and its static kernels after it, so each stub needs its own name.
    lw_stub_request stub = {b->request->tool, &recipe, start_arguments(b->arena, b->request), "",
                            .number = b->inputs.count};
    lw_strings_append(b->arena, &stub.arguments, &(lw_strings){fixed, LW_COUNT(fixed), 0});
    link_input object = {.suffix = ".o"};
    if (!lw_compile_stub(b->arena, b->compilers, &stub, &object.bytes, problem)) {
        problem->file = problem->file ? problem->file : path;
        return false;
    }
    LW_PUSH(b->arena, b->inputs, object);
    return true;
}

// Builds often give nvcc `-x cu` for a C or C++ file that holds kernels, so CUDA is tried second.
static bool compile_host_source(builder *b, const char *path, const char *language)
{
    lw_problem as_host = {.arena = b->arena}, as_cuda = {.arena = b->arena};
    if (compile_as(b, path, language, &as_host) || compile_as(b, path, "cu", &as_cuda))
        return true;
    const lw_source_file *file = lw_files_open(b->compilers->files, b->arena, path, &as_host);
    bool is_cuda =
        file && (strstr(file->source->text, "__global__") || strstr(file->source->text, "<<<"));
    *b->problem = is_cuda ? as_cuda : as_host;
    return false;
}

static bool add_objects(builder *b, const char *path)
{
    link_input input = {.suffix = lw_path_suffix(path)};
    if (!lw_file_read(b->arena, path, &input.bytes, b->problem)) {
        b->problem->file = path;
        return false;
    }
    LW_PUSH(b->arena, b->inputs, input);
    return true;
}

// The host's compiler reads the file, in the place of the value of one -Xlinker.
static void add_linker_option(builder *b, const char *flag, const char *value)
{
    lw_text_put(&b->linker_options, b->linker_options.size ? "-Xlinker " : "");
    lw_text_put(&b->linker_options, flag);
    for (; *value; value++)
        lw_text_printf(&b->linker_options, strchr(" \t\n\r\f\v\"'\\", *value) ? "\\%c" : "%c",
                       *value);
    lw_text_char(&b->linker_options, '\n');
}

// It stays where it is, and the program looks for it there when it starts.
static bool add_shared_library(builder *b, const char *path)
{
    const char *folder = lw_file_real_path(b->arena, lw_path_folder(b->arena, path));
    if (!folder || lw_file_info_of(path).kind != LW_REGULAR)
        return LW_FAIL(b->problem, LW_BAD_USAGE, "the library %s does not exist", path);
    add_linker_option(b, "", lw_path_join(b->arena, folder, lw_path_name(path)));
    add_linker_option(b, "-rpath=", folder);
    return true;
}

// A library in one of the user's folders is taken as a file, since the device linker has to see the
// kernels in it. Any other is left for the linker to find.
static bool add_named_library(builder *b, const char *name)
{
    if (lw_is_one_of(name, "cuda cudart cudart_static cudadevrt"))
        return true;
    const char *files[] = {*name == ':' ? name + 1 : lw_format(b->arena, "lib%s.so", name),
                           *name == ':' ? name + 1 : lw_format(b->arena, "lib%s.a", name)};
    for (uint32_t i = 0; i < b->folders.count; i++) {
        for (size_t k = 0; k < LW_COUNT(files); k++) {
            const char *path = lw_path_join(b->arena, b->folders.items[i], files[k]);
            if (lw_file_info_of(path).kind == LW_REGULAR)
                return lw_part_kind_of(path) == LW_PART_OBJECTS ? add_objects(b, path)
                                                                : add_shared_library(b, path);
        }
    }
    add_linker_option(b, "-l", name);
    return true;
}

static bool add_part(builder *b, const char *word)
{
    switch (lw_part_kind_of(word)) {
    case LW_PART_CUDA:
        return compile_as(b, word, "cu", b->problem);
    case LW_PART_CXX:
        return compile_host_source(b, word, "c++");
    case LW_PART_C:
        return compile_host_source(b, word, "c");
    case LW_PART_OBJECTS:
        return add_objects(b, word);
    case LW_PART_SHARED_LIBRARY:
        return add_shared_library(b, word);
    case LW_PART_LIBRARY_NAME:
        return add_named_library(b, word + strlen("-l"));
    default:
        return true;
    }
}

static bool put_file(const builder *b, const char *name, lw_bytes bytes)
{
    return lw_file_write(lw_path_join(b->arena, b->compilers->folder, name), bytes, b->problem);
}

// The device runtime is left out, since lanewise cannot run launches from a kernel.
static bool link_program(builder *b, const char *runtime, lw_bytes *program)
{
    static const char *fixed[] = {"-cudart=shared", "-cudadevrt=none",         "-L.",
                                  "-Xlinker",       ("@" LINKER_OPTIONS_NAME), "-o",
                                  LW_OUTPUT_NAME};
    lw_arena *arena = b->arena;
    lw_strings arguments = start_arguments(arena, b->request);
    lw_bytes library;
    lw_outcome outcome;
    // nvcc adds these itself only for its static runtime, and programs rely on that.
    add_linker_option(b, "-l", "rt");
    add_linker_option(b, "-l", "pthread");
    add_linker_option(b, "-l", "dl");
    if (!lw_compiler_pool_clear(arena, b->compilers, b->problem) ||
        !lw_file_read(arena, lw_path_join(arena, runtime, LW_RUNTIME_NAME), &library, b->problem) ||
        !put_file(b, "libcudart.so", library) ||
        !put_file(b, LINKER_OPTIONS_NAME, lw_text_bytes(&b->linker_options)))
        return false;
    for (uint32_t i = 0; i < b->inputs.count; i++) {
        LW_PUSH(arena, arguments, lw_format(arena, "part%u%s", i, b->inputs.items[i].suffix));
        if (!put_file(b, LW_LAST(arguments), b->inputs.items[i].bytes))
            return false;
    }
    lw_strings_append(arena, &arguments, &(lw_strings){fixed, LW_COUNT(fixed), 0});
    if (!lw_compiler_pool_run(arena, b->compilers, b->request->tool, &arguments, false, &outcome,
                              b->problem))
        return false;
    if (outcome.code && strstr(outcome.output.data, "__cudaCDP"))
        return LW_FAIL(b->problem, LW_UNSUPPORTED, LW_NO_DEVICE_RUNTIME);
    if (outcome.code)
        return LW_FAIL(b->problem, LW_BAD_INPUT, "the program does not link\n%.1500s",
                       lw_valid_utf8(arena, outcome.output.data,
                                     outcome.output.size - (outcome.output.size > 0)));
    return lw_compiler_pool_output(arena, b->compilers, b->request->tool, program, b->problem);
}

bool lw_build_program(lw_arena *arena, lw_compiler_pool *compilers, const lw_cuda_request *request,
                      const lw_strings *parts, const char *runtime, const char *path,
                      lw_problem *problem)
{
    builder b = {arena, compilers, request, problem, .linker_options.arena = arena};
    for (uint32_t i = 0; i < parts->count; i++)
        if (lw_part_kind_of(parts->items[i]) == LW_PART_LIBRARY_FOLDER)
            LW_PUSH(arena, b.folders, parts->items[i] + strlen("-L"));
    for (uint32_t i = 0; i < parts->count; i++)
        if (!add_part(&b, parts->items[i]))
            return false;
    lw_bytes program;
    return link_program(&b, runtime, &program) && lw_file_write(path, program, problem) &&
           lw_file_make_executable(path, problem);
}
