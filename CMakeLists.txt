cmake_minimum_required(VERSION 3.20)
project(lanewise VERSION 0.1.0 LANGUAGES C)

option(LANEWISE_STRICT "Treat warnings as errors" OFF)
option(LANEWISE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LANEWISE_TESTS "Build the unit tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET jansson libuv libxxhash)
find_path(SPIRV_HEADERS spirv/unified1/spirv.h REQUIRED)

add_compile_definitions(_POSIX_C_SOURCE=200809L _DEFAULT_SOURCE)
add_compile_options(
  -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
  -Wundef -Wformat=2 -Wno-format-nonliteral -Wno-overlength-strings)
if(LANEWISE_STRICT)
  add_compile_options(-Werror)
endif()
if(LANEWISE_SANITIZE)
  add_compile_definitions(LW_SANITIZED)
  add_compile_options(-fno-omit-frame-pointer)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
endif()

function(embed name folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*)
  add_custom_command(
    OUTPUT generated/${name}.inc
    COMMAND ${CMAKE_COMMAND} -D FOLDER=${PROJECT_SOURCE_DIR}/${folder}
            -D OUTPUT=generated/${name}.inc -P ${PROJECT_SOURCE_DIR}/cmake/embed_files.cmake
    DEPENDS ${files} cmake/embed_files.cmake
    VERBATIM)
  set(embedded ${embedded} generated/${name}.inc PARENT_SCOPE)
endfunction()
embed(rule_files docs/rules)
embed(page_files src/page)
embed(lab_files src/lab/kernels)
add_custom_target(embedded DEPENDS ${embedded})

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(cli|cudart)/[^/]*$|/slang_worker\\.c$|/toolchain/radv/")
# The interpreter gives the same bits on every processor, and changes the rounding mode as it runs.
add_compile_options(-ffp-contract=off -fno-math-errno)
set_source_files_properties(src/exec/portable.c src/exec/avx2.c PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<BOOL:${LANEWISE_SANITIZE}>>:-O3>;-fno-trapping-math")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_definitions(LW_HAS_AVX2)
  set_property(SOURCE src/exec/avx2.c APPEND PROPERTY COMPILE_OPTIONS -mavx2 -mfma -mbmi -mtune=haswell)
else()
  list(FILTER core_sources EXCLUDE REGEX "/avx2\\.c$")
endif()
add_library(core OBJECT ${core_sources})
add_dependencies(core embedded)
target_include_directories(core PUBLIC include src PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_include_directories(core SYSTEM PUBLIC ${SPIRV_HEADERS})
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES supc++ m) # supc++ for its demangler
target_compile_options(core PUBLIC ${sanitizers})
target_link_options(core PUBLIC ${sanitizers})
target_compile_definitions(core PRIVATE
  LW_VERSION_STRING="${PROJECT_VERSION}"
  LW_BUILD_DIR="${PROJECT_BINARY_DIR}"
  LW_TOOLS_DIR="${PROJECT_SOURCE_DIR}/.tools")

# The public interface and nothing else.
add_library(library SHARED)
target_link_libraries(library PRIVATE core)
target_include_directories(library INTERFACE include)
set_target_properties(library PROPERTIES OUTPUT_NAME lanewise VERSION ${PROJECT_VERSION} SOVERSION 0)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(lanewise ${cli_sources})
target_link_libraries(lanewise PRIVATE core)
file(STRINGS scripts/cuda-wheels.txt wheels)
list(JOIN wheels " " wheels)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/cuda-wheels.txt)
target_compile_definitions(lanewise PRIVATE LW_CUDA_WHEELS="${wheels}")

# Never sanitised: nearly all of the process is Slang.
add_executable(lanewise-slang-worker src/toolchain/slang_worker.c)
target_link_libraries(lanewise-slang-worker PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(lanewise lanewise-slang-worker)

# The stand-ins that `profile` puts into a user's program, so they are never sanitised either.
file(GLOB cudart_sources CONFIGURE_DEPENDS src/cudart/*.c)
list(FILTER cudart_sources EXCLUDE REGEX "/driver\\.c$")
add_library(cudart SHARED ${cudart_sources})
add_library(cuda SHARED src/cudart/driver.c)
target_link_options(cudart PRIVATE -Wl,--default-symver -Wl,-Bsymbolic)
foreach(name cudart cuda)
  target_include_directories(${name} PRIVATE src)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS} pthread)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY runtime)
  add_dependencies(lanewise ${name})
endforeach()
set_target_properties(cudart PROPERTIES SUFFIX .so.13)
set_target_properties(cuda PROPERTIES SUFFIX .so.1)

# Only this program loads a Vulkan driver. Without Vulkan's headers, lanewise says how to get it.
find_path(VULKAN_HEADERS vulkan/vulkan_core.h)
find_program(GLSLANG NAMES glslang glslangValidator)
if(VULKAN_HEADERS AND GLSLANG)
  foreach(stage vert frag)
    set(partner ${PROJECT_SOURCE_DIR}/src/toolchain/radv/partner.${stage})
    add_custom_command(
      OUTPUT generated/partner_${stage}.inc
      COMMAND ${GLSLANG} --quiet -V -x -o generated/partner_${stage}.inc ${partner}
      DEPENDS ${partner}
      VERBATIM)
  endforeach()
  add_custom_target(partners DEPENDS generated/partner_vert.inc generated/partner_frag.inc)
  file(GLOB radv_sources CONFIGURE_DEPENDS src/toolchain/radv/*.c)
  add_executable(lanewise-radv-worker ${radv_sources})
  target_include_directories(lanewise-radv-worker PRIVATE include src ${PROJECT_BINARY_DIR}/generated)
  target_include_directories(lanewise-radv-worker SYSTEM PRIVATE ${VULKAN_HEADERS} ${SPIRV_HEADERS})
  target_link_libraries(lanewise-radv-worker PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(lanewise-radv-worker partners)
  add_dependencies(lanewise lanewise-radv-worker)
endif()

if(LANEWISE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
