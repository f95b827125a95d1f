# Settings for the project's own targets. None of them reaches an application.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Options are structs with designated initializers, where leaving a field out is the point.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")
if(FORGERY_WERROR)
  set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
endif()
if(FORGERY_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${FORGERY_SANITIZE};-fno-sanitize-recover=all;-g1>")
  add_link_options(-fsanitize=${FORGERY_SANITIZE})
endif()

# The library is optimized even inside an application's Debug build. Sanitized code compiles far sooner with less.
set(FORGERY_OPTIMIZE -O3)
set(FORGERY_OPTIMIZE_LIGHTLY -O1)
if(FORGERY_SANITIZE)
  set(FORGERY_OPTIMIZE -O1)
  set(FORGERY_OPTIMIZE_LIGHTLY -O0)
endif()
