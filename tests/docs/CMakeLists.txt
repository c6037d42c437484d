find_package(Python3 REQUIRED COMPONENTS Interpreter)

list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND --include= OUTPUT_VARIABLE includes)
get_directory_property(link_options LINK_OPTIONS)
add_test(NAME docs.compile
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compile.py --cc ${CMAKE_C_COMPILER}
          ${includes} -- $<TARGET_FILE:coll> ${MPI_C_LIBRARIES} ${link_options})
add_test(NAME docs.layers COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/layers.py)
