# What `cmake --install` and a wheel hold. lanewise finds its helpers from its own place, so either
# can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(SKBUILD)
  set(programs ${SKBUILD_SCRIPTS_DIR})
  set(root ${SKBUILD_DATA_DIR}/)
else()
  set(programs ${CMAKE_INSTALL_BINDIR})
endif()
set(data ${root}${CMAKE_INSTALL_DATADIR})

install(TARGETS lanewise EXPORT exported DESTINATION ${programs})
install(TARGETS ${workers} DESTINATION ${root}libexec/lanewise)
if(stand_ins)
  install(TARGETS ${stand_ins} DESTINATION ${root}libexec/lanewise/runtime)
  install(DIRECTORY python DESTINATION ${root}libexec/lanewise/runtime PATTERN __pycache__ EXCLUDE)
endif()
install(FILES LICENSE README.md CHANGELOG.md DESTINATION ${data}/doc/lanewise)
install(DIRECTORY docs DESTINATION ${data}/doc/lanewise)

# The licences of what is linked in have to travel with it.
if(LANEWISE_STATIC)
  foreach(package libjansson-dev libuv1-dev libxxhash-dev libmsgpack-dev libmsgpack-c-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${data}/doc/lanewise/${package} OPTIONAL)
  endforeach()
endif()

function(generate what file folder)
  set(made ${PROJECT_BINARY_DIR}/generated/${what}.txt)
  add_custom_command(OUTPUT ${made} COMMAND lanewise generate ${what} > ${made} DEPENDS lanewise VERBATIM)
  add_custom_target(generate_${what} ALL DEPENDS ${made})
  install(FILES ${made} DESTINATION ${data}/${folder} RENAME ${file})
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  generate(man lanewise.1 man/man1)
  generate(bash lanewise bash-completion/completions)
  generate(zsh _lanewise zsh/site-functions)
  generate(fish lanewise.fish fish/vendor_completions.d)
endif()

if(SKBUILD)
  install(TARGETS python_library DESTINATION lanewise) # in the Python package
elseif(TARGET library)
  set(package ${CMAKE_INSTALL_LIBDIR}/cmake/lanewise)
  set_target_properties(library PROPERTIES EXPORT_NAME lanewise)
  set_target_properties(lanewise PROPERTIES EXPORT_NAME program)
  install(TARGETS library EXPORT exported INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY include/lanewise TYPE INCLUDE)
  install(EXPORT exported NAMESPACE lanewise:: FILE lanewise-targets.cmake DESTINATION ${package})
  write_basic_package_version_file(generated/lanewise-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES cmake/lanewise-config.cmake ${PROJECT_BINARY_DIR}/generated/lanewise-config-version.cmake
    DESTINATION ${package})

  file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/lanewise.pc.in generated/lanewise.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/generated/lanewise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

# The function alone, for a wheel. CMake looks here when the environment's `bin` is on PATH.
if(SKBUILD)
  install(FILES cmake/lanewise-config.cmake DESTINATION ${data}/cmake/lanewise)
endif()
