// Code that a program loads as it runs: a cubin, a fat binary or PTX, in memory or in a file.

#include "runtime/cudart/calls.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

// The image may be at any alignment, so its headers are copied out.
static size_t elf_size(const char *image)
{
    Elf64_Ehdr file;
    Elf64_Shdr section;
    memcpy(&file, image, sizeof file);
    size_t size = larger(file.e_shoff + (size_t)file.e_shnum * file.e_shentsize,
                         file.e_phoff + (size_t)file.e_phnum * file.e_phentsize);
    for (size_t i = 0; i < file.e_shnum; i++) {
        memcpy(&section, image + file.e_shoff + i * file.e_shentsize, sizeof section);
        // CUDA has section types of its own that take no room, and the headers come after those.
        if (section.sh_type == SHT_PROGBITS)
            size = larger(size, section.sh_offset + section.sh_size);
    }
    return size;
}

// The caller gives no size, so it comes from the image's own headers.
static rt_error load_image(rt_module **library, const char *image)
{
    if (!image)
        return RT_InvalidValue;
    if (!strncmp(image, RT_FAT_WRAPPER_MAGIC, 4))
        image = (const char *)((const rt_fat_wrapper *)image)->binary;
    size_t size = strlen(image);
    if (!strncmp(image, ELFMAG, SELFMAG))
        size = elf_size(image);
    if (!strncmp(image, RT_FAT_MAGIC, 4)) {
        rt_fat_header header;
        memcpy(&header, image, sizeof header);
        size = header.header_bytes + header.body_bytes;
    }
    return rt_open_module(library, LW_CODE_IMAGE, image, size);
}

// lanewise reads the file itself, along with what Triton keeps beside it.
static rt_error load_file(rt_module **library, const char *path)
{
    if (!path)
        return RT_InvalidValue;
    char *whole = realpath(path, NULL);
    rt_error error = whole && !access(whole, R_OK)
                         ? rt_open_module(library, LW_CODE_PATH, whole, strlen(whole))
                         : RT_FileNotFound;
    free(whole);
    return error;
}

// The options for the JIT compiler, which follow these parameters, are not used.
RT_API(cudaLibraryLoadData, rt_module **library, const void *code)
{
    return RT_CALL(load_image(library, code));
}

RT_API(cudaLibraryLoadFromFile, rt_module **library, const char *path)
{
    return RT_CALL(load_file(library, path));
}

RT_API(cudaLibraryUnload, rt_module *library)
{
    return RT_CALL(rt_close_module(library));
}

RT_API(cudaLibraryGetKernel, const void **kernel, rt_module *library, const char *name)
{
    return RT_CALL(rt_kernel_named(library, name, kernel));
}

RT_API(cudaLibraryGetGlobal, void **address, size_t *size, rt_module *library, const char *name)
{
    return RT_CALL(rt_variable_named(library, name, LW_MEMORY_VARIABLE, address, size));
}

RT_API(cudaLibraryGetManaged, void **address, size_t *size, rt_module *library, const char *name)
{
    return RT_CALL(rt_variable_named(library, name, LW_MEMORY_MANAGED_VARIABLE, address, size));
}
