find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp core/*.cpp backend/*.cpp models/*.cpp image/*.cpp data/*.cpp eval/*.cpp
     report/*.cpp train/*.cpp detector/*.cpp)
add_library(forgery ${sources})
add_library(forgery::forgery ALIAS forgery)
set_target_properties(forgery PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(forgery PUBLIC cxx_std_20)
target_compile_options(forgery PRIVATE ${FORGERY_OPTIMIZE} -fno-math-errno -fno-semantic-interposition)
target_compile_definitions(forgery PRIVATE EIGEN_NO_DEBUG)
target_include_directories(forgery PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(forgery PUBLIC Eigen3::Eigen Threads::Threads)
# Header-only, so an installed package need not find it again.
target_include_directories(forgery SYSTEM PRIVATE
                           $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)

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

# These only queue kernels or handle text. More optimization would double their build time and gain nothing.
set_property(SOURCE backend/profile.cpp data/manifest_layouts.cpp models/make_network.cpp models/model_file.cpp
                    train/benchmark.cpp train/checkpoint.cpp train/trainer.cpp train/validation.cpp
             APPEND PROPERTY COMPILE_OPTIONS -O1)
