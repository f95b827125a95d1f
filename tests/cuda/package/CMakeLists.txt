# An application that links the installed forgery::cuda, and names nothing in it.
cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)

find_package(forgery CONFIG REQUIRED COMPONENTS cuda)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE forgery::cuda)
