# Included by tests/gpu, whose variables it uses.
string(REGEX MATCHALL "--preload;[^;]+" preloads "${launch_options}")
list(REMOVE_ITEM preloads --preload)
list(JOIN preloads : preloads)
string(JOIN | rank_environment ${gpu_test_environment} HWLOC_COMPONENTS=-pci LD_PRELOAD=${preloads})

add_test(NAME gpu.bench COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/test_gpu.py)
set_tests_properties(gpu.bench PROPERTIES LABELS gpu PROCESSORS 2 TIMEOUT 300 ENVIRONMENT
  "MPIEXEC=${MPIEXEC_EXECUTABLE};BENCH=$<TARGET_FILE:coll-bench>;RANK_ENVIRONMENT=${rank_environment}")
add_dependencies(gpu_tests coll-bench)
