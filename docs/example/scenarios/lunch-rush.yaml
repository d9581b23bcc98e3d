# Does the menu service get through the lunch rush?
duration: 3h

workloads:
  menu:
    load:
      ramp: [[30m, 150], [50m, 1000], [90m, 1000], [2h, 150]]
    cpu: {base: 20m, perLoad: 5m}

expect:
  - menu.unserved < 0.1%
  - menu.ready >= 3
  - cost <= baseline * 1.05
