find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)

# Each folder is compiled as one unit, since most of the time goes to parsing the headers that its files share.
function(forgery_compile target optimization)
  target_sources(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${folder})
  endforeach()
  target_compile_options(${target} PRIVATE ${optimization} -fno-math-errno -fno-semantic-interposition)
  target_compile_definitions(${target} PRIVATE EIGEN_NO_DEBUG)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
  target_link_libraries(${target} PUBLIC Eigen3::Eigen Threads::Threads)
  # Header-only, so an installed package need not find it again.
  target_include_directories(${target} SYSTEM PRIVATE
                             $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)
endfunction()

set(here RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS)
file(GLOB per_value ${here} core/*.cpp image/*.cpp data/*.cpp eval/*.cpp detector/*.cpp backend/reference_device.cpp
     models/input.cpp models/safetensors.cpp models/weights.cpp models/bundled.cpp)
# The rest only queues kernels or handles text. More optimization would double its build time and gain nothing.
file(GLOB per_call ${here} backend/*.cpp models/*.cpp report/*.cpp train/*.cpp)
list(REMOVE_ITEM per_call ${per_value})

add_library(forgery_per_call OBJECT)
forgery_compile(forgery_per_call ${FORGERY_OPTIMIZE_LIGHTLY} ${per_call})
add_library(forgery $<TARGET_OBJECTS:forgery_per_call>)
forgery_compile(forgery ${FORGERY_OPTIMIZE} ${per_value})
add_library(forgery::forgery ALIAS forgery)
set_target_properties(forgery PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(forgery PUBLIC cxx_std_20)

include(cpu/kernels.cmake)
include(codecs/codecs.cmake)

if(FORGERY_BUNDLE_MODELS)
  file(GLOB models CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/*.safetensors)
  foreach(model IN LISTS models)
    cmake_path(GET model STEM name)
    string(TOUPPER ${name} name)
    set_property(SOURCE models/bundled.cpp APPEND PROPERTY COMPILE_DEFINITIONS FORGERY_${name}_MODEL="${model}")
    set_property(SOURCE models/bundled.cpp APPEND PROPERTY OBJECT_DEPENDS ${model})
  endforeach()
endif()
