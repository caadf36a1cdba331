if(OPCONFORM_SANITIZE)
  foreach(language C CXX)
    string(APPEND CMAKE_${language}_FLAGS
      " -fsanitize=${OPCONFORM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1"
      " -fdebug-prefix-map=${PROJECT_SOURCE_DIR}=.")
  endforeach()
  # An index past a vector's end often stays within its capacity, where ASan cannot see it.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # These two compare type information by address, which hidden symbols defeat.
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fno-sanitize=vptr,function>")
endif()

function(opconform_leave_unsanitized target)
  if(OPCONFORM_SANITIZE)
    target_compile_options(${target} PRIVATE -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
  endif()
endfunction()
