# forgery::cuda. nvcc compiles one file, by a rule of our own: enabling CMake's CUDA language here would oblige every
# project above this one to enable it too.

if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED FORGERY_CUDA OR FORGERY_CUDA)
  find_package(CUDAToolkit 13 QUIET)
  find_path(FORGERY_CUDNN_INCLUDE cudnn_graph.h HINTS ${CUDNN_ROOT}/include ${CUDAToolkit_INCLUDE_DIRS})
  find_library(FORGERY_CUDNN_LIBRARY libcudnn.so.9 HINTS ${CUDNN_ROOT}/lib ${CUDAToolkit_LIBRARY_DIR})
endif()
set(available OFF)
if(CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cublasLt AND FORGERY_CUDNN_INCLUDE AND FORGERY_CUDNN_LIBRARY)
  set(available ON)
endif()
if(available AND PROJECT_IS_TOP_LEVEL)
  option(FORGERY_CUDA "Build forgery::cuda" ON)
else()
  option(FORGERY_CUDA "Build forgery::cuda" OFF)
endif()
if(NOT FORGERY_CUDA)
  return()
elseif(NOT available)
  message(FATAL_ERROR "FORGERY_CUDA needs the CUDA Toolkit 13 and cuDNN 9. Set CUDAToolkit_ROOT and CUDNN_ROOT.")
endif()

# The host's side, which the emulator in tests/cuda links too.
add_library(forgery_cuda_host OBJECT gpu.cpp cublas_lt.cpp cudnn.cpp)
target_include_directories(forgery_cuda_host PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_include_directories(forgery_cuda_host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${FORGERY_CUDNN_INCLUDE})
target_link_libraries(forgery_cuda_host PUBLIC forgery::forgery)
target_compile_options(forgery_cuda_host PRIVATE -O1)
if(FORGERY_SANITIZE)
  return() # sanitizers see the kernels only in the emulator
endif()

set(FORGERY_CUDA_ARCHITECTURES "" CACHE STRING "Such as 80;90. By default 90 with the tests, and otherwise 80 to 120")
set(architectures ${FORGERY_CUDA_ARCHITECTURES})
set(flags -std=c++20 -O1 --extended-lambda -Xcompiler=-fPIC -ccbin=${CMAKE_CXX_COMPILER})
if(NOT architectures AND FORGERY_BUILD_TESTS)
  set(architectures 90)
  list(APPEND flags -Xptxas=--warn-on-spills,--warn-on-local-memory-usage,--warning-as-error)
elseif(NOT architectures)
  set(architectures 80 90 100 120)
endif()
foreach(architecture IN LISTS architectures)
  list(APPEND flags -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
list(GET architectures 0 oldest) # its PTX lets the driver serve any later GPU
list(APPEND flags -gencode=arch=compute_${oldest},code=compute_${oldest})
if(FORGERY_WERROR)
  list(APPEND flags -Werror=all-warnings)
endif()
add_custom_command(OUTPUT kernels.o DEPENDS kernels.cu DEPFILE kernels.d COMMENT "Building the CUDA kernels" VERBATIM
                   COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${flags} -I${CMAKE_CURRENT_SOURCE_DIR}
                           -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -MD -MF kernels.d
                           -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o kernels.o)

# Always static, so that the linker can be made to keep the function that registers it.
add_library(forgery_cuda STATIC libraries.cpp $<TARGET_OBJECTS:forgery_cuda_host> ${CMAKE_CURRENT_BINARY_DIR}/kernels.o)
add_library(forgery::cuda ALIAS forgery_cuda)
set_target_properties(forgery_cuda PROPERTIES EXPORT_NAME cuda)
target_link_libraries(forgery_cuda PUBLIC forgery::forgery PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
target_link_options(forgery_cuda INTERFACE LINKER:--undefined=forgery_register_cuda)
target_compile_definitions(forgery_cuda PRIVATE FORGERY_CUDNN_FILE="${FORGERY_CUDNN_LIBRARY}"
                           FORGERY_CUBLAS_LT_FILE="${CUDAToolkit_LIBRARY_DIR}/libcublasLt.so.${CUDAToolkit_VERSION_MAJOR}")

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/forgery)
install(TARGETS forgery_cuda EXPORT ForgeryCudaTargets)
install(EXPORT ForgeryCudaTargets NAMESPACE forgery:: DESTINATION ${package_folder})
install(FILES forgery-cuda.cmake DESTINATION ${package_folder})
