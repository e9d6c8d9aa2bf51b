# The target `dependencies`: Jansson, libuv, xxHash, msgpack, iconv and SPIR-V's headers.

add_library(dependencies INTERFACE)
# For a wheel's library, the first four as shared libraries, since Debian's archives cannot go into one.
add_library(shared_dependencies INTERFACE)

function(need variable package)
  if(NOT ${variable})
    message(FATAL_ERROR "lanewise needs ${package}. On Debian or Ubuntu:\n"
      "  apt-get install gcc g++ libjansson-dev libuv1-dev libxxhash-dev libmsgpack-dev spirv-headers")
  endif()
endfunction()

function(use package header)
  list(TRANSFORM ARGN PREPEND lib OUTPUT_VARIABLE archives)
  list(TRANSFORM archives APPEND .a)
  if(NOT LANEWISE_STATIC)
    set(archives)
  endif()
  find_path(${package}_HEADERS ${header})
  find_library(${package}_LIBRARY NAMES ${archives} ${ARGN})
  need(${package}_HEADERS ${package})
  need(${package}_LIBRARY ${package})
  target_include_directories(dependencies SYSTEM INTERFACE ${${package}_HEADERS})
  target_link_libraries(dependencies INTERFACE ${${package}_LIBRARY})
  if(SKBUILD)
    find_library(${package}_SHARED NAMES ${ARGN} REQUIRED)
    target_link_libraries(shared_dependencies INTERFACE ${${package}_SHARED})
  endif()
endfunction()

use(Jansson jansson.h jansson)
use(libuv uv.h uv uv_a)
use(xxHash xxhash.h xxhash)
use(msgpack msgpack.h msgpack-c msgpackc) # the second is its name before version 6

find_package(Iconv REQUIRED) # on Linux, part of the C library
target_link_libraries(dependencies INTERFACE Iconv::Iconv)

find_path(SPIRV_HEADERS spirv/unified1/spirv.h)
need(SPIRV_HEADERS SPIRV-Headers)
target_include_directories(dependencies SYSTEM INTERFACE ${SPIRV_HEADERS})

if(WIN32)
  target_link_libraries(dependencies INTERFACE ws2_32 iphlpapi psapi userenv dbghelp ole32 uuid)
else()
  target_link_libraries(dependencies INTERFACE pthread ${CMAKE_DL_LIBS})
endif()
