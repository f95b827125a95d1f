# One source, built for each instruction set. runtime.cpp chooses among them when a device is opened.

set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512 avx512_bf16)
  set(avx2_flags -mavx2 -mfma -mbmi2)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  set(avx512_bf16_flags ${avx512_flags} -mavx512bf16)
endif()

target_sources(forgery PRIVATE cpu/runtime.cpp)
foreach(set IN LISTS instruction_sets)
  add_library(forgery_${set} OBJECT cpu/kernels.cpp)
  target_include_directories(forgery_${set} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(forgery_${set} PRIVATE FORGERY_INSTALLER=install_${set})
  # Units hold floats or pairs of bf16 in the same memory, hence no strict aliasing.
  target_compile_options(forgery_${set} PRIVATE ${FORGERY_OPTIMIZE} ${${set}_flags} -ffp-contract=fast -fno-math-errno
                         -fno-strict-aliasing -fvisibility=hidden $<$<CXX_COMPILER_ID:GNU>:-fno-unswitch-loops>)
  target_sources(forgery PRIVATE $<TARGET_OBJECTS:forgery_${set}>)
endforeach()
