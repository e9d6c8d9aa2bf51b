// Stands in for another version of RADV, by passing calls on to the one that is installed. Built
// with -DSHIM, it stands in for the DRM shim instead. FAKE_MESA chooses the behaviour:
//
//   picky   aborts on every name but one, which is the second that the worker tries
//   26      refuses RADV_FORCE_FAMILY, and takes the chip from the shim
//   other   offers a Navi 21, whatever is asked for
#include <assert.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#ifdef SHIM
const char *fake_shim_chip;

__attribute__((constructor)) static void choose_chip(void)
{
    fake_shim_chip = getenv("AMDGPU_GPU_ID");
    if (strcmp(fake_shim_chip, "navi21") != 0 && strcmp(fake_shim_chip, "polaris10") != 0)
        abort();
}
#else
static PFN_vkVoidFunction real(VkInstance instance, const char *name)
{
    void *library = dlopen("libvulkan_radeon.so", RTLD_NOW);
    return ((PFN_vkGetInstanceProcAddr)dlsym(library, "vk_icdGetInstanceProcAddr"))(instance, name);
}

static VkResult create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *own,
                                VkInstance *instance)
{
    const char *version = getenv("FAKE_MESA"), *family = getenv("RADV_FORCE_FAMILY"),
               **from_shim = (const char **)dlsym(dlopen(NULL, RTLD_NOW), "fake_shim_chip");
    assert(version);
    if (strcmp(version, "picky") == 0) {
        if (!family || strcmp(family, "polaris10") != 0)
            abort();
    } else if (strcmp(version, "26") == 0) {
        if (family || !from_shim)
            return VK_ERROR_INITIALIZATION_FAILED;
        family = *from_shim;
    } else {
        family = "navi21";
    }
    setenv("RADV_FORCE_FAMILY", family, 1);
    return ((PFN_vkCreateInstance)real(NULL, "vkCreateInstance"))(info, own, instance);
}

// The entry point that Vulkan's loader looks for in a driver.
PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name);

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name)
{
    return strcmp(name, "vkCreateInstance") == 0 ? (PFN_vkVoidFunction)create_instance
                                                 : real(instance, name);
}
#endif
