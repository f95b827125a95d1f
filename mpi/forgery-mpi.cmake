# The package's component `mpi`.

find_package(MPI QUIET COMPONENTS CXX)
if(TARGET MPI::MPI_CXX)
  include(${CMAKE_CURRENT_LIST_DIR}/ForgeryMpiTargets.cmake)
elseif(forgery_FIND_REQUIRED_mpi)
  message(WARNING "forgery::mpi needs MPI, which was not found. On Debian, install libopenmpi-dev.")
endif()
