cmake_minimum_required(VERSION 3.21)
project(objrush_examples LANGUAGES C CXX)
find_package(objrush 0.1 REQUIRED)

add_executable(load load.c)
target_link_libraries(load PRIVATE objrush::objrush)

add_executable(upload upload.cpp)
target_compile_features(upload PRIVATE cxx_std_17)
target_link_libraries(upload PRIVATE objrush::static)
