pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion>=2.4)

add_library(coll_unit_support OBJECT support/profile_text.c)
target_include_directories(coll_unit_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(coll_unit_support PUBLIC FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
target_link_libraries(coll_unit_support PUBLIC coll_portable coll_sweep PkgConfig::criterion m)

# Each test_SUBJECT.c is a program, and the test unit.SUBJECT.
file(GLOB sources CONFIGURE_DEPENDS test_*.c)
add_custom_target(unit_tests)
foreach(source ${sources})
  get_filename_component(program ${source} NAME_WE)
  string(REGEX REPLACE ^test_ unit. name ${program})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE coll_unit_support coll_portable coll_checker coll_sweep)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(unit_tests ${name})
  add_test(NAME ${name} COMMAND ${name} --jobs=1)
  # hwloc's PCI plug-in leaks, and no test needs it. HWLOC_COMPONENTS would turn it off
  # too, but makes hwloc ignore HWLOC_SYNTHETIC.
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 600 ENVIRONMENT HWLOC_PLUGINS_BLACKLIST=hwloc_pci)
endforeach()
