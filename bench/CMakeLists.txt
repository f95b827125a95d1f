if(FORGERY_SANITIZE)
  return()
endif()
find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(forgery_bench ${sources})
target_link_libraries(forgery_bench PRIVATE forgery::forgery benchmark::benchmark $<TARGET_NAME_IF_EXISTS:forgery::cuda>)
target_include_directories(forgery_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
# What is timed is compiled in the library, but for Eigen, which gets every advantage this processor has.
target_compile_options(forgery_bench PRIVATE -O0)
set_source_files_properties(eigen_bench.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-Wno-maybe-uninitialized")

add_test(NAME benchmarks COMMAND forgery_bench --benchmark_filter=^\(op/grn|layer/Meac\) --benchmark_min_time=0.001)
