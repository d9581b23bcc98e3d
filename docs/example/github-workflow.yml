name: Autoscaling
on: pull_request
permissions:
  contents: read
jobs:
  scenarios:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: helm template chart > "$RUNNER_TEMP/manifests.yaml"
      # Name the repository that you take replicast from.
      - uses: your-org/replicast@main
        with:
          scenarios: scenarios
          manifests: ${{ runner.temp }}/manifests.yaml
          baseline: baselines
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: autoscaling-reports
          path: replicast-reports
