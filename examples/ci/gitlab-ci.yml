# Copy to .gitlab-ci.yml. The runners need opconform on PATH.
stages: [build, test, report]

variables:
  DEVICE: build/libacme.so

# Built once, since the merge refuses shards whose plugins differ by a byte.
build:
  stage: build
  script:
    - cmake -S . -B build && cmake --build build
  artifacts:
    paths: [build/libacme.*]

shard:
  stage: test
  parallel: 4
  script:
    # GitLab counts from 1.
    - opconform run --device "$DEVICE" --shard "$((CI_NODE_INDEX - 1))/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [shards/*/report.json]

merge:
  stage: report
  when: always # Also after a shard has failed.
  script:
    - opconform report shards/*/report.json --require conformance/required.json --out merged || status=$?
    - cat merged/summary.md
    # To accept a change, commit merged/report.json as the baseline.
    - opconform diff conformance/baseline.json merged/report.json
    - exit "${status:-0}"
  artifacts:
    when: always
    expose_as: conformance
    paths: [merged/]
    reports:
      junit: merged/junit.xml
