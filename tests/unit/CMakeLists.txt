find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

foreach(name parts logic profile fixes steps)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE core PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()

# Through the shared library, so that it also shows that the whole interface is exported.
add_executable(test_interface test_interface.c)
target_link_libraries(test_interface PRIVATE library PkgConfig::CMOCKA)
target_compile_options(test_interface PRIVATE ${sanitizers})
target_link_options(test_interface PRIVATE ${sanitizers})
add_test(NAME interface COMMAND test_interface WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# Programs that the tests in the folder above run. They go beside `lanewise`.
find_package(Vulkan REQUIRED)
foreach(name observe events)
  add_executable(${name} ${name}.c observed_run.c)
  target_link_libraries(${name} PRIVATE core)
endforeach()
add_executable(vulkan_run vulkan_run.c)
target_link_libraries(vulkan_run PRIVATE Vulkan::Vulkan)
set_target_properties(observe events vulkan_run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# tests/test_radv.py builds this itself. The target gives the linter its compile command.
add_library(fake_driver OBJECT EXCLUDE_FROM_ALL ../radv/fake_driver.c)
