cmake_minimum_required(VERSION 3.20)
project(lanewise VERSION 0.3.0 LANGUAGES C)

option(LANEWISE_STRICT "Treat warnings as errors" OFF)
option(LANEWISE_TESTS "Build the unit tests" OFF)
option(LANEWISE_STATIC "Link Jansson, libuv, xxHash and msgpack into the program" OFF)
option(LANEWISE_FUZZ "Build the fuzzers, which needs Clang" OFF)
set(LANEWISE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/dependencies.cmake)

add_compile_definitions(_POSIX_C_SOURCE=200809L _DEFAULT_SOURCE)
add_compile_options(
  -Wall -Wextra -Wpedantic -Wconversion -Wshadow
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
  -Wvla -Wundef -Wformat=2 -Wno-format-nonliteral -Wno-overlength-strings)
if(LANEWISE_STRICT)
  add_compile_options(-Werror)
endif()
if(LANEWISE_SANITIZE)
  add_compile_definitions(LW_SANITIZED)
  add_compile_options(-fno-omit-frame-pointer)
  set(sanitizers -fsanitize=${LANEWISE_SANITIZE} -fno-sanitize-recover=all)
  # Clang's check also refuses NULL + 0, the end of an empty array, which C2y defines and GCC allows.
  if(CMAKE_C_COMPILER_ID MATCHES Clang)
    list(APPEND sanitizers -fno-sanitize=pointer-overflow)
  endif()
endif()
if(WIN32)
  add_compile_options(-Wno-float-conversion) # which MinGW's own `isnan` sets off
  add_link_options(-static)
else()
  # What scripts/setup fetches is found through this link, so that no program holds a path of this machine.
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/.tools ${PROJECT_BINARY_DIR}/tools SYMBOLIC)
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
embed(install_files src/cli/install)
embed(rule_files docs/rules)
embed(page_files src/page)
embed(lab_files src/lab/kernels)
embed(stand_in_files src/toolchain/stand_ins)
add_custom_target(embedded DEPENDS ${embedded})

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c)
list(FILTER core_sources EXCLUDE REGEX "^src/(cli|runtime/cudart|runtime/driver|toolchain/radv)/|/slang_worker\\.c$")
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(REMOVE_ITEM core_sources src/runtime/elsewhere.c)
  # Never linked. It is compiled so that warnings and the linter see it.
  add_library(elsewhere OBJECT src/runtime/elsewhere.c)
  target_link_libraries(elsewhere PRIVATE core)
else()
  list(FILTER core_sources EXCLUDE REGEX "^src/runtime/device/|^src/os/supervisor\\.c$")
  list(APPEND core_sources src/runtime/elsewhere.c)
endif()
# The interpreter gives the same bits on every processor, and changes the rounding mode as it runs.
add_compile_options(-ffp-contract=off -fno-math-errno)
set(vectorised_sources src/exec/portable.c src/exec/avx2.c src/exec/avx512.c src/launch/fill.c)
set_property(SOURCE ${vectorised_sources} PROPERTY COMPILE_OPTIONS -fno-trapping-math)
if(NOT LANEWISE_SANITIZE)
  set_property(SOURCE ${vectorised_sources} APPEND PROPERTY COMPILE_OPTIONS -O3)
endif()
# On Windows, GCC does not align the stack for AVX.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT WIN32)
  add_compile_definitions(LW_HAS_AVX2)
  set_property(SOURCE src/exec/avx2.c APPEND PROPERTY COMPILE_OPTIONS -mavx2 -mfma -mf16c -mbmi -mtune=haswell)
  set_property(SOURCE src/exec/avx512.c APPEND PROPERTY COMPILE_OPTIONS
               -march=skylake-avx512 -mprefer-vector-width=512)
else()
  list(REMOVE_ITEM core_sources src/exec/avx2.c src/exec/avx512.c)
endif()
add_library(core OBJECT ${core_sources})
add_dependencies(core embedded)
target_include_directories(core PUBLIC include src PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(core PUBLIC dependencies supc++ m) # supc++ for its demangler
target_compile_options(core PUBLIC ${sanitizers})
target_link_options(core PUBLIC ${sanitizers})
target_compile_definitions(core PRIVATE LW_VERSION_STRING="${PROJECT_VERSION}")

# The public interface and nothing else.
if(SKBUILD)
  add_library(python_library SHARED $<TARGET_OBJECTS:core>)
  target_link_libraries(python_library PRIVATE shared_dependencies Iconv::Iconv supc++ m pthread ${CMAKE_DL_LIBS})
  set_target_properties(python_library PROPERTIES OUTPUT_NAME lanewise)
elseif(NOT LANEWISE_STATIC)
  add_library(library SHARED)
  target_link_libraries(library PRIVATE core)
  target_include_directories(library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(library PROPERTIES OUTPUT_NAME lanewise VERSION ${PROJECT_VERSION} SOVERSION 0)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(lanewise ${cli_sources})
target_link_libraries(lanewise PRIVATE core)
file(STRINGS scripts/cuda-wheels.txt cuda_wheels)
file(STRINGS scripts/slang-wheel.txt slang_wheel REGEX "^[^#]")
list(JOIN cuda_wheels " " cuda_wheels)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/cuda-wheels.txt scripts/slang-wheel.txt)
target_compile_definitions(lanewise PRIVATE LW_CUDA_WHEELS="${cuda_wheels}" LW_SLANG_WHEEL="${slang_wheel}")

# Never sanitised: nearly all of the process is Slang.
add_executable(lanewise-slang-worker src/toolchain/slang_worker.c)
target_link_libraries(lanewise-slang-worker PRIVATE ${CMAKE_DL_LIBS})
set(workers lanewise-slang-worker)

# Without glslang's library, an editor's GLSL is compiled by the program, which takes longer.
if(NOT WIN32 AND NOT LANEWISE_STATIC)
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(GLSLANG_LIBRARY QUIET IMPORTED_TARGET spirv glslang)
  endif()
  find_library(GLSLANG_LIMITS glslang-default-resource-limits)
  if(GLSLANG_LIBRARY_FOUND AND GLSLANG_LIMITS)
    enable_language(CXX)
    add_executable(lanewise-glslang-worker src/toolchain/glslang_worker.cpp)
    target_link_libraries(lanewise-glslang-worker PRIVATE ${GLSLANG_LIMITS} PkgConfig::GLSLANG_LIBRARY)
    list(APPEND workers lanewise-glslang-worker)
  endif()
endif()

# The stand-ins that `profile` puts into a user's program, so they are never sanitised either.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # One library has the calls of both the runtime and the driver, and the other only loads it.
  file(GLOB cudart_sources CONFIGURE_DEPENDS src/runtime/cudart/*.c src/runtime/driver/*.c)
  list(FILTER cudart_sources EXCLUDE REGEX "/libcuda\\.c$")
  add_library(cudart SHARED ${cudart_sources} src/gpu/tensor_map.c)
  add_library(cuda SHARED src/runtime/driver/libcuda.c)
  target_link_libraries(cuda PRIVATE cudart)
  target_link_options(cuda PRIVATE -Wl,--no-as-needed)
  set_target_properties(cuda PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  set(stand_ins cudart cuda)
  target_link_options(cudart PRIVATE -Wl,--default-symver -Wl,-Bsymbolic)
  foreach(name ${stand_ins})
    target_include_directories(${name} PRIVATE src)
    target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS} pthread)
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY runtime)
  endforeach()
  set_target_properties(cudart PROPERTIES SUFFIX .so.13)
  set_target_properties(cuda PROPERTIES SUFFIX .so.1)

  # A profiled script finds the Python package beside them.
  file(GLOB_RECURSE python_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} python/*.py python/py.typed)
  foreach(file ${python_files})
    add_custom_command(
      OUTPUT runtime/${file}
      COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/${file} runtime/${file}
      DEPENDS ${file}
      VERBATIM)
    list(APPEND copied_python runtime/${file})
  endforeach()
  add_custom_target(python DEPENDS ${copied_python})
  add_dependencies(lanewise python)
endif()

# Only this program loads a Vulkan driver. Without Vulkan's headers, lanewise says how to get it.
find_path(VULKAN_HEADERS vulkan/vulkan_core.h)
find_program(GLSLANG NAMES glslang glslangValidator)
if(VULKAN_HEADERS AND GLSLANG AND NOT WIN32)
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
  list(APPEND workers lanewise-radv-worker)
endif()
add_dependencies(lanewise ${workers} ${stand_ins})

include(cmake/install.cmake)

if(LANEWISE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(LANEWISE_TESTS OR LANEWISE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
