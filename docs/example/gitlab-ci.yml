render:
  stage: build
  image: {name: alpine/helm, entrypoint: [""]}
  script:
    - helm template chart > manifests.yaml
  artifacts:
    paths: [manifests.yaml]

autoscaling:
  stage: test
  image: rust:1.95
  variables:
    CARGO_INSTALL_ROOT: $CI_PROJECT_DIR/.tools
  cache:
    paths: [.tools]
  script:
    # Set REPLICAST_REPOSITORY to the URL that you take replicast from.
    - cargo install --locked --git "$REPLICAST_REPOSITORY" replicast
    - .tools/bin/replicast test scenarios -f manifests.yaml --baseline baselines --junit junit.xml --out reports
  artifacts:
    when: always
    paths: [reports]
    reports:
      junit: junit.xml
