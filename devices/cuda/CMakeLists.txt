if(NOT OPCONFORM_WITH_CUDA)
  message(STATUS "The cuda device is left out: OPCONFORM_WITH_CUDA is off")
  return()
endif()
# Version 12 brought C++20 and cuBLAS's 64-bit interface.
find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cublas)
  message(STATUS "The cuda device is left out: no CUDA Toolkit 12 or later with nvcc and cuBLAS")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 90)  # Machine code, and PTX for later GPUs.
endif()
set(CMAKE_CUDA_FLAGS_RELEASE "-O1" CACHE STRING "Flags of release builds, for host code")
enable_language(CUDA)
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)  # CMake 3.25.1 does not know nvcc's flag.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

include(TranslationUnits.cmake)
opconform_write_cuda_units(op_units ops 3 ${OPCONFORM_OP_SOURCES})
opconform_write_cuda_units(engine_units engine 1 gpu.cu multiply.cu reduce.cu scan.cu sort.cu)
opconform_add_device(cuda ${op_units} ${engine_units} engine.cpp plugin.cpp status.cpp)
opconform_expose_folder(cuda_device devices/cuda)
opconform_compile_together(cuda_device)
target_link_libraries(cuda_device PRIVATE opconform_kernel_base CUDA::cudart_static CUDA::cublas)
set_target_properties(cuda_device PROPERTIES
  CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON CUDA_RUNTIME_LIBRARY Static
  CUDA_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
# Without contraction the GPU evaluates the same expressions as the devices that run on the host.
target_compile_options(cuda_device PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--fmad=false;-Xcompiler=-Wall,-Wextra>")
