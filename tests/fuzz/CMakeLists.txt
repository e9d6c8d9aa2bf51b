add_library(fuzz_targets OBJECT targets.c)
target_link_libraries(fuzz_targets PUBLIC core)

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets core)
set_target_properties(fuzz_replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Every build of the tests compiles this, so that it is linted and cannot rot.
add_library(fuzz_entry OBJECT libfuzzer.c)
target_link_libraries(fuzz_entry PUBLIC core)
if(LANEWISE_FUZZ)
  target_compile_options(core PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry fuzz_targets core)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
