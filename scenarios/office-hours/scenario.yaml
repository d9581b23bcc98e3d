# Are the pods there when the office opens, also on the Monday after the clocks go forward?
name: office-hours
start: 2027-03-26T00:00:00Z # a Friday; Berlin goes from UTC+1 to UTC+2 on Sunday
duration: 4d
manifests: [manifests.yaml]

workloads:
  intranet:
    # People work from 08:00 to 18:00 in Berlin: from 07:00 UTC on Friday, and from 06:00 UTC on Monday.
    load: {steps: [[0s, 0], [7h, 120], [17h, 0], [3d6h, 120], [3d16h, 0]]}
    capacity: 40
    lifecycle: {start: 10s, ready: 30s}

expect:
  - intranet.replicas == 0 at 2027-03-26T06:44:00Z
  - intranet.ready == 4 at 2027-03-26T06:50:00Z
  - intranet.replicas == 0 during 2027-03-26T17:05:00Z..2027-03-29T05:44:00Z
  - intranet.ready == 4 at 2027-03-29T05:50:00Z
  - intranet.replicas == 0 at 2027-03-29T16:05:00Z
  - intranet.unserved == 0

variants:
  # The same hours, worked out in UTC in the winter.
  hours-in-utc:
    set:
      "scaledobject/intranet:spec.triggers[0].metadata":
        {timezone: Etc/UTC, start: 45 6 * * 1-5, end: 0 17 * * 1-5, desiredReplicas: "4"}
    expect:
      - intranet.ready == 4 at 2027-03-26T06:50:00Z
      - intranet.replicas == 0 at 2027-03-29T06:44:00Z
      - intranet.longestOverload > 45m
      - findings.AsleepUnderLoad == 1
