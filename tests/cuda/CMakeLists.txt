# The tests in this folder are compiled once, and linked both to the emulator and to the real back end.

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_library(forgery_cuda_tests OBJECT ${sources})
set_target_properties(forgery_cuda_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(forgery_cuda_tests PUBLIC forgery_test_main forgery_cuda_host)

add_library(forgery_cuda_emulator OBJECT emulator/kernels.cpp emulator/threads.cpp emulator/hazards.cpp
            emulator/runtime.cpp emulator/cublas_lt.cpp emulator/cudnn.cpp)
target_link_libraries(forgery_cuda_emulator PUBLIC forgery_cuda_host)
set_source_files_properties(emulator/kernels.cpp PROPERTIES COMPILE_OPTIONS "-O1;-fno-strict-aliasing;-Wno-unknown-pragmas")
set_source_files_properties(emulator/threads.cpp emulator/hazards.cpp
                            PROPERTIES COMPILE_OPTIONS "-O1;-fno-sanitize=all;-fcf-protection=none")
set_source_files_properties(emulator/runtime.cpp emulator/cublas_lt.cpp emulator/cudnn.cpp PROPERTIES COMPILE_OPTIONS -O0)
# hazards.cpp has the hooks that GCC calls, and no other sanitizer can share a file with this one.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT FORGERY_SANITIZE)
  target_compile_definitions(forgery_cuda_emulator PUBLIC FORGERY_WATCH_HAZARDS)
  set_property(SOURCE emulator/kernels.cpp APPEND PROPERTY COMPILE_OPTIONS -fsanitize=thread
               --param=tsan-instrument-func-entry-exit=0)
endif()

add_executable(test_cuda_emulated emulator/faults_test.cpp)
target_link_libraries(test_cuda_emulated PRIVATE forgery_test_main forgery_cuda_tests forgery_cuda_emulator forgery_cuda_host
                      ${CMAKE_DL_LIBS})
target_link_options(test_cuda_emulated PRIVATE LINKER:--export-dynamic)
foreach(suite IN ITEMS kernels networks runtime faults)
  add_test(NAME cuda_emulated_${suite} COMMAND test_cuda_emulated --test-suite=${suite})
  set_tests_properties(cuda_emulated_${suite} PROPERTIES LABELS cuda-emulated)
endforeach()

if(TARGET forgery_cuda)
  add_executable(test_cuda real/libraries_test.cpp $<TARGET_OBJECTS:forgery_cuda_tests>)
  target_link_libraries(test_cuda PRIVATE forgery_test_main forgery::cuda)
  target_include_directories(test_cuda PRIVATE ${PROJECT_SOURCE_DIR}/cuda)
  target_include_directories(test_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${FORGERY_CUDNN_INCLUDE})
  add_test(NAME cuda_libraries COMMAND test_cuda --test-suite=libraries)
  add_test(NAME cuda_package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check.sh ${PROJECT_BINARY_DIR})
  add_test(NAME cuda_on_gpu COMMAND test_cuda --test-suite-exclude=libraries)
  set_tests_properties(cuda_on_gpu PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "no NVIDIA driver|could not find a GPU")
endif()
