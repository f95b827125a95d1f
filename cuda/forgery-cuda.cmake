# The package's component `cuda`. Only the CUDA runtime is linked; cuBLASLt and cuDNN are loaded when a GPU is opened.

find_package(CUDAToolkit 13 QUIET)
if(TARGET CUDA::cudart_static)
  include(${CMAKE_CURRENT_LIST_DIR}/ForgeryCudaTargets.cmake)
elseif(forgery_FIND_REQUIRED_cuda)
  message(WARNING "forgery::cuda needs the CUDA Toolkit 13, which was not found. Set CUDAToolkit_ROOT.")
endif()
