# The program uses the library's internals, so it is built from the layers themselves.
add_library(coll_sweep OBJECT sweep/case.c sweep/routers.c sweep/script.c sweep/sweep.c)
target_include_directories(coll_sweep PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(coll_sweep PUBLIC coll_portable)

file(GLOB sources CONFIGURE_DEPENDS coll/*.c tune/*.c)
add_executable(coll_cli ${sources})
set_target_properties(coll_cli PROPERTIES OUTPUT_NAME coll)
target_link_libraries(coll_cli PRIVATE coll_portable coll_checker coll_runtime coll_sweep)
