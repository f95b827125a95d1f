# An application outside the project, which gets forgery from an installed package or from a git URL.
cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)

if(FORGERY_URL)
  include(FetchContent)
  FetchContent_Declare(forgery GIT_REPOSITORY ${FORGERY_URL} GIT_TAG ${FORGERY_COMMIT})
  FetchContent_MakeAvailable(forgery)
else()
  find_package(forgery CONFIG REQUIRED)
endif()

add_executable(app app.cpp)
target_link_libraries(app PRIVATE forgery::forgery)

# The library is position-independent, so that it can go into a plug-in.
add_library(plugin SHARED EXCLUDE_FROM_ALL app.cpp)
target_link_libraries(plugin PRIVATE forgery::forgery)
