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
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "CUDA compiler")
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "Machine code for these GPUs, and PTX for later ones")
endif()
set(CMAKE_CUDA_FLAGS_RELEASE "-O1" CACHE STRING "Flags of release builds, for host code")

# Each folder that compiles CUDA calls this.
macro(opconform_enable_cuda)
  enable_language(CUDA)
  if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)  # CMake 3.25.1 does not know nvcc's flag.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_STANDARD_REQUIRED ON)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
endmacro()
opconform_enable_cuda()

include(TranslationUnits.cmake)
opconform_write_cuda_units(op_units ops 3 ${OPCONFORM_OP_SOURCES})
opconform_write_cuda_units(engine_units engine 1 gpu.cu multiply.cu reduce.cu scan.cu sort.cu)

# Everything but the entry point and NVIDIA's libraries, so that cuda_sim runs the very same objects.
add_library(opconform_cuda_objects OBJECT
  ${op_units} ${engine_units} engine.cpp set_up.cpp status.cpp)
opconform_expose_folder(opconform_cuda_objects devices/cuda)
opconform_compile_together(opconform_cuda_objects)
target_link_libraries(opconform_cuda_objects PUBLIC opconform_kernel_base CUDA::toolkit)
# Without contraction the GPU evaluates the same expressions as the devices that run on the host.
# cuda_sim reads the PTX in the objects, and each version of nvcc compresses it in its own way.
target_compile_options(opconform_cuda_objects PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--fmad=false;--no-compress;-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>")

opconform_add_device(cuda plugin.cpp)
target_link_libraries(cuda_device PRIVATE opconform_cuda_objects CUDA::cudart_static CUDA::cublas)
