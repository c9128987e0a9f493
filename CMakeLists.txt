cmake_minimum_required(VERSION 3.21)
project(adnet_ros)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)
find_package(vision_msgs QUIET)

# The ROS wheels export include folders that existed only where they were built.
get_directory_property(targets IMPORTED_TARGETS)
foreach(target IN LISTS targets)
  get_property(folders TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  list(FILTER folders EXCLUDE REGEX "^/opt/python/cp")
  set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${folders})
endforeach()

if(NOT vision_msgs_FOUND)
  message(STATUS "vision_msgs not found: generating the subset in compat/vision_msgs")
  add_subdirectory(compat/vision_msgs)
endif()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES builtin_interfaces std_msgs)

# rosidl has already installed a Python package of this name: add our modules to it.
install(DIRECTORY ${PROJECT_NAME} DESTINATION ${PYTHON_INSTALL_DIR}
  PATTERN ${PROJECT_NAME}/__init__.py EXCLUDE PATTERN __pycache__ EXCLUDE
  REGEX "/${PROJECT_NAME}/definitions(/|$)" EXCLUDE)
# In a checkout these are links, which would dangle once installed.
set(definitions ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/definitions)
install(DIRECTORY msg/ DESTINATION ${definitions}/${PROJECT_NAME})
install(DIRECTORY compat/vision_msgs/msg/ DESTINATION ${definitions}/vision_msgs)

foreach(name adnet camera_node follower_node locator_node overlay_node refiner_node tracker_node)
  install(PROGRAMS scripts/run_in_venv DESTINATION lib/${PROJECT_NAME} RENAME ${name})
endforeach()
install(PROGRAMS scripts/setup_venv DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
install(FILES pyproject.toml DESTINATION share/${PROJECT_NAME})

find_package(launch_testing_ament_cmake QUIET)
if(BUILD_TESTING AND launch_testing_ament_cmake_FOUND)
  add_launch_test(test/launching/test_launch_files.py TIMEOUT 240)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
