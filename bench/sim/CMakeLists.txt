# Whatever links this pays simulated time for its local copies.
add_library(charged_copies OBJECT charged_copies.c)
target_link_options(charged_copies INTERFACE LINKER:--wrap=memcpy,--wrap=memmove)
target_link_libraries(coll_cli PRIVATE charged_copies)
target_link_libraries(coll-bench PRIVATE charged_copies)

add_executable(coll-sim-timer timer.c clock.c)
target_link_libraries(coll-sim-timer PRIVATE coll charged_copies)

add_executable(coll-sim-exchange exchange_timer.c clock.c)
target_link_libraries(coll-sim-exchange PRIVATE coll charged_copies)

add_executable(coll-sim-multicast multicast_timer.c clock.c)
target_link_libraries(coll-sim-multicast PRIVATE coll charged_copies)
