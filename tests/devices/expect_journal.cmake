# Runs PROGRAM on DEVICE with ARGUMENTS, into the folder OUT. The journal must match the regular
# expression WANTED, and must not match UNWANTED.
separate_arguments(words UNIX_COMMAND "${ARGUMENTS}")
file(REMOVE_RECURSE ${OUT})
execute_process(COMMAND ${PROGRAM} run --device ${DEVICE} --out ${OUT} --journal all ${words}
  OUTPUT_VARIABLE output ERROR_VARIABLE output)
if(EXISTS ${OUT}/cases.jsonl)
  file(READ ${OUT}/cases.jsonl journal)
endif()
if(NOT journal MATCHES "${WANTED}")
  message(FATAL_ERROR "no case matches ${WANTED}\n${output}")
endif()
if(journal MATCHES "${UNWANTED}")
  message(FATAL_ERROR "${OUT}/cases.jsonl has ${CMAKE_MATCH_0}")
endif()
