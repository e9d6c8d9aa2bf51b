# find_package(lanewise) gives the targets lanewise::program and, unless it came from a wheel,
# lanewise::lanewise. It also gives:
#
#   lanewise_check(TARGET [ALL] FILES shader... [OPTIONS option...] [BASELINE file] [FAIL_ON severity])
#
# Each file is a step of its own, which runs again only when something that it read has changed. The
# target merges their results, prints them and fails as `lanewise check` would.

cmake_policy(VERSION 3.20...3.25)

include("${CMAKE_CURRENT_LIST_DIR}/lanewise-targets.cmake" OPTIONAL)
if(NOT TARGET lanewise::program)
  find_program(LANEWISE_PROGRAM lanewise HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" REQUIRED)
  add_executable(lanewise::program IMPORTED)
  set_target_properties(lanewise::program PROPERTIES IMPORTED_LOCATION "${LANEWISE_PROGRAM}")
endif()

function(lanewise_check target)
  cmake_parse_arguments(PARSE_ARGV 1 given ALL "BASELINE;FAIL_ON" "FILES;OPTIONS")
  if(given_UNPARSED_ARGUMENTS OR NOT given_FILES)
    message(FATAL_ERROR "usage: lanewise_check(TARGET [ALL] FILES ... [OPTIONS ...] [BASELINE file] [FAIL_ON severity])")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.results")
  set(results)
  set(merging)
  set(all)
  file(MAKE_DIRECTORY "${folder}")
  foreach(shader IN LISTS given_FILES)
    get_filename_component(path "${shader}" ABSOLUTE)
    string(MD5 name "${path}")
    add_custom_command(
      OUTPUT "${folder}/${name}.json"
      COMMAND lanewise::program check ${given_OPTIONS} --fail-on never --format json -j 1
              -o "${folder}/${name}.json" --depfile "${folder}/${name}.d" "${path}"
      DEPENDS "${path}" lanewise::program
      DEPFILE "${folder}/${name}.d"
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMENT "Checking ${shader}"
      VERBATIM)
    list(APPEND results "${folder}/${name}.json")
  endforeach()
  list(JOIN results "\n" lines)
  file(WRITE "${folder}/list.txt" "${lines}\n")
  if(given_BASELINE)
    list(APPEND merging --baseline "${given_BASELINE}")
  endif()
  if(given_FAIL_ON)
    list(APPEND merging --fail-on "${given_FAIL_ON}")
  endif()
  if(given_ALL)
    set(all ALL)
  endif()
  add_custom_target(${target} ${all}
    COMMAND lanewise::program merge ${merging} "@${folder}/list.txt"
    DEPENDS ${results}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    VERBATIM)
endfunction()
