include(routes.cmake)
