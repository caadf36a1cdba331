# Read by ctest, with the variables that opconform_add_conformance_tests() wrote.
execute_process(COMMAND "${program}" list ops ${device_arguments}
  OUTPUT_VARIABLE listing RESULT_VARIABLE status ERROR_QUIET)
string(REGEX REPLACE " [^\n]*\n" ";" ops "${listing}")

if(NOT status EQUAL 0 OR ops STREQUAL "")
  # A device that will not load must not leave the suite empty and green. This run says why.
  add_test("${prefix}.loads" "${program}" run ${device_arguments} --out "${reports}/loads")
  return()
endif()

foreach(op ${ops})
  add_test("${prefix}.${op}" "${program}" run ${device_arguments} --op "${op}"
    --out "${reports}/${op}" ${run_arguments})
  set_tests_properties("${prefix}.${op}" PROPERTIES RESOURCE_LOCK "${lock}" LABELS conformance)
endforeach()
