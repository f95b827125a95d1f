# The package's component `nccl`. NCCL itself is loaded when it is first used.

include(${CMAKE_CURRENT_LIST_DIR}/forgery-cuda.cmake)
if(TARGET forgery::cuda)
  include(${CMAKE_CURRENT_LIST_DIR}/ForgeryNcclTargets.cmake)
endif()
