name: replicast test
description: Check autoscaling scenarios against Kubernetes manifests, and mark what fails
inputs:
  scenarios:
    description: Scenario files, folders or globs, one a line
    default: scenarios
  manifests:
    description: Rendered manifests, one path a line, in place of those that the scenarios name
    default: ""
  baseline:
    description: The folder of saved baselines
    default: ""
  runs:
    description: In how many runs, with other seeds and controller offsets, each expectation must hold
    default: "1"
  junit:
    description: A file to write JUnit XML to
    default: ""
  reports:
    description: The folder for the reports of failing scenarios
    default: replicast-reports
runs:
  using: composite
  steps:
    - id: source
      name: Identify the source
      shell: bash
      working-directory: ${{ github.action_path }}
      run: echo "digest=$(find Cargo.toml Cargo.lock crates -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/replicast
        key: replicast-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      name: Build replicast
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path crates/replicast --root "$RUNNER_TEMP/replicast"
    - name: Check the scenarios
      shell: bash
      # Inputs reach the script as variables, so that none is ever read as shell code.
      env:
        SCENARIOS: ${{ inputs.scenarios }}
        MANIFESTS: ${{ inputs.manifests }}
        BASELINE: ${{ inputs.baseline }}
        RUNS: ${{ inputs.runs }}
        JUNIT: ${{ inputs.junit }}
        REPORTS: ${{ inputs.reports }}
      run: |
        summary="$RUNNER_TEMP/replicast-summary.md"
        args=(--runs="$RUNS" --markdown="$summary" ${BASELINE:+"--baseline=$BASELINE"} ${JUNIT:+"--junit=$JUNIT"} ${REPORTS:+"--out=$REPORTS"})
        while IFS= read -r path; do args+=(${path:+"--filename=$path"}); done <<< "$MANIFESTS"
        args+=(--)
        while IFS= read -r path; do args+=(${path:+"$path"}); done <<< "$SCENARIOS"
        rm -f "$summary"
        status=0
        "$RUNNER_TEMP/replicast/bin/replicast" test "${args[@]}" || status=$?
        if [ -f "$summary" ]; then cat "$summary" >> "$GITHUB_STEP_SUMMARY"; fi
        exit "$status"
