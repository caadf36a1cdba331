# The interpreter needs no CUDA, so its tests are in every build, the sanitized one too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ptx/*.cpp)
add_library(opconform_ptx STATIC EXCLUDE_FROM_ALL ${sources})
opconform_expose_folder(opconform_ptx devices/cuda_sim/ptx)
opconform_compile_together(opconform_ptx)
target_compile_options(opconform_ptx PRIVATE -frounding-math)

if(NOT TARGET opconform_cuda_objects)
  return()
endif()
find_package(CUDAToolkit REQUIRED QUIET)

# Takes the place of NVIDIA's runtime and cuBLAS, of which only the headers are used.
add_library(opconform_simulated_gpu STATIC cublas.cpp fatbin.cpp runtime.cpp simulator.cpp)
opconform_expose_folder(opconform_simulated_gpu devices/cuda_sim)
opconform_compile_together(opconform_simulated_gpu)
target_link_libraries(opconform_simulated_gpu
  PUBLIC opconform_ptx CUDA::toolkit PRIVATE opconform_kernel_base opconform_products)

opconform_add_device(cuda_sim plugin.cpp)
target_link_libraries(cuda_sim_device PRIVATE opconform_cuda_objects opconform_simulated_gpu)
