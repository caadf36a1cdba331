cmake_minimum_required(VERSION 3.25)
project(@NAME@ LANGUAGES NONE)

# On another machine, point CMAKE_PREFIX_PATH at its opconform.
find_package(opconform REQUIRED HINTS [[@PREFIX@]])
set(PYTHON python3 CACHE STRING "An interpreter that has NumPy")

enable_testing()
opconform_add_conformance_tests(DEVICE device.py NAME @NAME@ PYTHON ${PYTHON})
