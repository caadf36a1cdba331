# pip installs no system packages, so all that are missing are named at once.
set(missing "")
foreach(pair
    boost/math/special_functions.hpp=libboost-math-dev CLI/CLI.hpp=libcli11-dev
    oneapi/dnnl/dnnl.hpp=libdnnl-dev fmt/format.h=libfmt-dev minizip/unzip.h=libminizip-dev
    xxhash.h=libxxhash-dev nlohmann/json.hpp=nlohmann-json3-dev zlib.h=zlib1g-dev)
  string(REPLACE "=" ";" pair ${pair})
  list(POP_FRONT pair header package)
  unset(found)
  find_path(found ${header} NO_CACHE)
  if(NOT found)
    string(APPEND missing " ${package}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "Building opconform needs these packages, or your system's equivalents:\n"
    "  apt-get install${missing}")
endif()
