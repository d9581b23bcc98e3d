//! Each tool's export is read to the same rows.

use std::path::Path;
use std::sync::Arc;

use replicast_input::Error;
use replicast_input::trace::{Clock, DateOrder, DecimalMark, Note, Trace, TraceFile, TraceOptions, Unit};
use replicast_model::Duration;

use crate::support::Folder;

/// 2026-01-31T12:00:00Z.
const NOON: i64 = 1_769_860_800;

pub(crate) fn read(text: &str, options: &TraceOptions) -> Result<Trace, Error> {
    TraceFile::parse(Path::new("trace.csv"), text)?.series(options)
}

pub(crate) fn column(name: &str) -> TraceOptions {
    TraceOptions { column: Some(name.to_owned()).filter(|name| !name.is_empty()), ..TraceOptions::default() }
}

fn sum(pattern: &str) -> TraceOptions {
    TraceOptions { sum: Some(pattern.to_owned()), ..TraceOptions::default() }
}

/// Seconds since noon, or since the start, with each value.
fn rows(trace: &Trace) -> Vec<(i64, f64)> {
    let origin = if trace.clock == Clock::Dates { NOON } else { 0 };
    trace.table.times.iter().map(|time| time.millis() / 1000 - origin).zip(trace.table.values.iter().copied()).collect()
}

fn refusal(text: &str, options: &TraceOptions) -> String {
    read(text, options).unwrap_err().to_string()
}

#[track_caller]
fn all_read_alike(exports: &[(&str, &str)]) {
    for (name, text) in exports {
        let trace = read(text, &column(name)).unwrap_or_else(|error| panic!("{text}\n{error}"));
        assert_eq!(rows(&trace), [(0, 1.5), (60, 1500.0)], "{text}");
    }
}

#[test]
fn tables_of_monitoring_tools() {
    all_read_alike(&[
        (
            "web",
            "\u{feff}\"Time\",\"db\",\"web \"\r\n2026-01-31 12:00:00,1,1.50 req/s\r\n2026-01-31 12:01:00,2,1.5K req/s\r\n",
        ),
        (
            "web",
            "sep=;\nTime;web\n2026-01-31T13:59:00+02:00;null\n2026-01-31T14:00:00+02:00;1.5\n2026-01-31T14:01:00+02:00;1500",
        ),
        ("web", "Series;Time;Value\ndb;1769860800000;7\nweb;1769860800000;1,5\nweb;1769860860000;1.500\n"),
        (
            "m2",
            "Id,m1,m2\nStatusCode,Complete,Complete\nMessages,,\nFull label,a,b\nLabel,a,\n2026/01/31 12:00:00,1,1.5\n2026/01/31 12:01:00,2,1500",
        ),
        (
            "pod:web",
            "query,group,time,value\n\"avg:cpu{a,b}\",pod:web,2026-01-31T12:00:00.000Z,1.5\n\"avg:cpu{a,b}\",pod:db,2026-01-31T12:00:00.000Z,2\n\"avg:cpu{a,b}\",pod:web,2026-01-31T12:01:00.000Z,1500",
        ),
        (
            "200",
            "TimeSeries ID,a=\"x\",b=\"y\"\nproject_id,p,p\nresponse_code,500,200\nSat Jan 31 2026 13:00:00 GMT+0100 (CET),0,1.5\nSat Jan 31 2026 13:01:00 GMT+0100 (CET),undefined,1500",
        ),
        (
            "",
            "Start Time,1/31/2026 12:00 PM\nEnd Time,1/31/2026 1:00 PM\n\nTimeStamp,Requests (Sum)\n1/31/2026 12:00 PM,1.5\n1/31/2026 12:01 PM,\"1,500\"",
        ),
        (
            "",
            "Timestamp,User Count,Type,Name,Requests/s\n1769860800,1,GET,/,1\n1769860800,1,,Aggregated,1.5\n1769860860,1,,Aggregated,1500",
        ),
        ("cpu", "cpu,timestamp\n1500,2026-01-31T12:01:00Z\n1500m,2026-01-31T12:00:00Z\n"),
        ("b", "Time,a,Time,b\n2026-01-31 11:00,1,2026-01-31 12:00,1.5\n2026-01-31 11:01,2,2026-01-31 12:01,1500"),
    ]);
}

#[test]
fn tables_of_spreadsheets_and_people() {
    all_read_alike(&[
        ("", "Load, week 5\n\nDatum;Last\n31.01.2026 12:00;1,5\n;\n31.01.2026 12:01;1.500,0\nTotal;1.501,5\n"),
        ("", "Date\tTime\tLoad\r31/01/26\t12:00:00\t1.5\r31/01/26\t12:01:00\t1 500\r"),
        ("", "date,load\n46053.5,1.5\n46053.5006944444,1.5E+03\n"),
        ("load", "elapsed (min),load\n[min],[1/s]\n0,1.5\n1,1.5k\n"),
        ("", "0s, 1.5\n1m, 1500\n"),
        ("", "1769860800   1.5\n1769860860  1500\n"),
        ("", ",time,load\n0,31 Jan 2026 12:00,1.5\n,time,load\n1,\"Jan 31, 2026 @ 12:01:00.000\",1500\n"),
        ("load", "time,load,disk\n202601311200,1.5,202601011200\n202601311201,1500,202699999999\n"),
        ("", "Time (UTC+02:00),load\n2026-01-31 14:00,1.5\n2026-01-31 14:01,1500\n"),
        ("", "date,load\n20260131 12:00,1.5\n20260131 12:01,1500\n"),
        ("max", "x,min,max\n0,5,1.5\n60,4,1500\n"),
    ]);
}

#[test]
fn json_of_monitoring_tools() {
    let (first, second) = ("\"2026-01-31T12:00:00Z\"", "\"2026-01-31T12:01:00+00:00\"");
    let exports = [
        (
            r#"cpu{pod="web"}"#,
            r#"{"status":"success","data":{"result":[{"metric":{"__name__":"cpu","pod":"db"},"values":[[1769860800,"9"]]},{"metric":{"__name__":"cpu","pod":"web"},"values":[[1769860800,"1.5"],[1769860830,"NaN"],[1769860860,"1500"]]}]}}"#,
        ),
        ("", r#"[{"metric":{},"values":[[1769860800,"1.5"],[1769860860,"1500"]]}]"#),
        (
            "",
            r#"{"Label":"x","Datapoints":[{"Timestamp":T2,"Average":1500,"Maximum":9},{"Timestamp":T1,"Average":1.5,"Maximum":9}]}"#,
        ),
        (
            "m2",
            r#"{"MetricDataResults":[{"Id":"m1","Label":"a","Timestamps":[T1],"Values":[9]},{"Id":"m2","Label":"b","Timestamps":[T2,T1],"Values":[1500,1.5]}]}"#,
        ),
        (
            "web",
            r#"{"value":[{"name":{"value":"Requests"},"timeseries":[{"metadatavalues":[{"value":"db"}],"data":[{"timeStamp":T1,"total":9}]},{"metadatavalues":[{"value":"web"}],"data":[{"timeStamp":T1,"total":1.5},{"timeStamp":"2026-01-31T12:00:30Z"},{"timeStamp":T2,"total":1500}]}]}]}"#,
        ),
        (
            "",
            r#"{"status":"ok","series":[{"metric":"x","scope":"*","pointlist":[[1769860800000.0,1.5],[1769860830000.0,null],[1769860860000.0,1500]]}]}"#,
        ),
        (
            "pod:web",
            r#"{"data":{"attributes":{"series":[{"group_tags":["pod:db"]},{"group_tags":["pod:web"]}],"times":[1769860800000,1769860860000],"values":[[9,9],[1.5,1500]]}}}"#,
        ),
        (
            "",
            r#"{"timeSeries":[{"metric":{"type":"x"},"points":[{"interval":{"endTime":T2},"value":{"int64Value":"1500"}},{"interval":{"endTime":T1},"value":{"doubleValue":1.5}}]}]}"#,
        ),
        (
            "",
            r#"{"results":{"A":{"frames":[{"schema":{"fields":[{"type":"time"},{"name":"Value","type":"number"}]},"data":{"values":[[1769860800000,1769860860000],[1.5,1500]]}}]}}}"#,
        ),
        (
            "vus",
            "{\"type\":\"Metric\",\"data\":{},\"metric\":\"vus\"}\n{\"type\":\"Point\",\"metric\":\"vus\",\"data\":{\"time\":T1,\"value\":1.5}}\n{\"type\":\"Point\",\"metric\":\"vus\",\"data\":{\"time\":T2,\"value\":1500}}",
        ),
    ];
    for (name, text) in exports {
        all_read_alike(&[(
            name,
            &text
                .replace("T1,", &format!("{first},"))
                .replace("T1]", &format!("{first}]"))
                .replace("T1}", &format!("{first}}}"))
                .replace("T2", second),
        )]);
    }
}

#[test]
fn a_log_of_requests_is_counted_by_the_second_and_idle_seconds_are_zero() {
    let k6 = "metric_name,timestamp,metric_value,url\nhttp_reqs,1769860800,1,/a\nvus,1769860800,5,\nhttp_reqs,1769860800,1,/b\nhttp_reqs,1769860809,1,/a";
    let jmeter =
        "timeStamp,elapsed,label,responseCode\n1769860800900,80,a,200\n1769860809000,70,b,200\n1769860800100,90,a,500";
    for text in [k6, jmeter] {
        let trace = read(text, &column("")).unwrap();
        assert_eq!((rows(&trace), trace.notes), (vec![(0, 2.0), (1, 0.0), (9, 1.0)], vec![]));
    }
}

#[test]
fn units_are_recognized() {
    let cases = [
        ("x", "43%", 43.0, Unit::Percent),
        ("CPU (%)", "43", 43.0, Unit::Percent),
        ("x", "1.5 GiB", 1_610_612_736.0, Unit::Bytes),
        ("x", "202601311200", 202_601_311_200.0, Unit::Plain),
        ("pod_cpu_utilization", "25", 25.0, Unit::Percent),
        ("cpuUsageNanoCores", "25", 25.0, Unit::Nanocores),
        ("x", "1.20K req/m", 1200.0, Unit::PerMinute),
        ("x", "2 kB", 2000.0, Unit::Bytes),
        ("x", "200Mi", 209_715_200.0, Unit::Bytes),
        ("x", "9m", 0.009, Unit::Plain),
        ("x", "250 mCPU", 0.25, Unit::Cores),
        ("cpu_millicores", "250", 250.0, Unit::Millicores),
        ("x", "1.2 Mil", 1_200_000.0, Unit::Plain),
        ("x", "12 ms", 0.012, Unit::Seconds),
        ("x", "3 pods", 3.0, Unit::Plain),
        ("x", "3 messages", 3.0, Unit::Plain),
    ];
    for (name, cell, value, unit) in cases {
        let trace = read(&format!("time,{name}\n0,{cell}"), &column("")).unwrap();
        assert_eq!((trace.summary.max, trace.unit), (value, unit), "{name}: {cell}");
    }
}

#[test]
fn what_the_file_cannot_tell_is_refused_and_the_option_is_named() {
    let dates = "time,x\n01/02/2026 12:00,1\n01/02/2026 12:01,2";
    assert!(refusal(dates, &column("")).contains("--date-order"));
    let first = |order| read(dates, &TraceOptions { date_order: Some(order), ..column("") }).unwrap().first();
    assert_eq!(first(DateOrder::DayFirst) - first(DateOrder::MonthFirst), "30d".parse().unwrap());
    let over_midnight = read("time,x\n01/02/2026 23:59,1\n02/02/2026 00:00,2", &column("")).unwrap();
    assert_eq!(over_midnight.step, Duration::from_mins(1));

    let numbers = "time\tx\n0\t1,234\n60\t2,345";
    assert!(refusal(numbers, &column("")).contains("--decimal"));
    let commas = TraceOptions { decimal: Some(DecimalMark::Comma), ..column("") };
    assert_eq!(read(numbers, &commas).unwrap().summary.min, 1.234);
    assert!(refusal("time,x\n2026-01-31 12:00 IST,1", &column("")).contains("--time-zone"));
    assert!(refusal("time,a,b\n0,1,2", &column("")).contains("--column"));
}

#[test]
fn bad_cells_are_refused_with_their_line() {
    let cases = [
        ("time,x\r\n\r\n0,1\r\n60,about 2\r\n120,3\r\n", "trace.csv:4", "`about 2` in `x` is not a number"),
        ("time,x\nsoon,1\n60,2\n120,3", "trace.csv:2", "is not a time"),
        ("time,x\n2026-01-31,1\n2026-02-30,2", "trace.csv:3", "is not a time"),
        ("time,x\n0,1,5\n60,2,5", "trace.csv:2", "decimal comma"),
        ("time,x\n0,1 GiB\n60,2%", "trace.csv:3", "in the unit"),
        ("time,x\n0,900 W\n60,1 kW", "trace.csv:3", "in the unit"),
        ("time,x\n1.76986E+12,1\n1.76986E+12,2", "trace.csv:2", "rounded the times"),
        ("{\"status\":\"error\",\"error\":\"bad query\"}", "trace.csv", "bad query"),
    ];
    for (text, place, cause) in cases {
        let message = refusal(text, &column(""));
        assert!(message.contains(place) && message.contains(cause), "{text}\n{message}");
    }
}

#[test]
fn a_zone_keeps_the_repeated_hour_of_autumn_in_order() {
    let text = "time,x\n2026-10-25 01:30,1\n2026-10-25 02:00,2\n2026-10-25 02:30,3\n2026-10-25 02:00,4\n2026-10-25 02:30,5\n2026-10-25 03:00,6";
    let trace = read(text, &TraceOptions { time_zone: Some("Europe/Berlin".into()), ..column("") }).unwrap();
    assert_eq!(trace.first(), replicast_input::trace::parse_timestamp("2026-10-24T23:30:00Z").unwrap());
    assert_eq!((&*trace.table.values, trace.notes), (&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0][..], vec![]));
    assert!(read(text, &column("")).unwrap().notes.contains(&Note::Averaged(2)));
}

#[test]
fn a_gap_is_held_and_reported() {
    let trace = read("time,x\n0,1\n15,2\n30,\n45,NaN\n60,3\n75,4", &column("")).unwrap();
    let gap = Duration::from_secs(30);
    assert_eq!(rows(&trace), [(0, 1.0), (15, 2.0), (60, 3.0), (75, 4.0)]);
    assert_eq!((trace.skipped, trace.notes), (2, vec![Note::HeldGaps { count: 1, total: gap, longest: gap }]));
}

#[test]
fn pods_that_come_and_go_are_summed() {
    let text =
        "time,web-a,web-b,db\n0,0.1,,9\n60,0.1,0.2,9\n120,,0.2,9\n180,0.1,0.2,9\n240,,0.2,9\n300,,,9\n360,,0.4,9";
    let trace = read(text, &sum("web-*")).unwrap();
    assert_eq!(rows(&trace), [(0, 0.1), (60, 0.3), (120, 0.3), (180, 0.3), (240, 0.2), (360, 0.4)]);
    assert!(matches!(trace.notes[..], [Note::HeldGaps { count: 1, .. }, Note::HeldInSum(1)]), "{:?}", trace.notes);

    let staggered = read("time,pod,cpu\n0,a,1\n20,b,2\n60,a,1\n80,b,2\n120,a,1\n140,b,2", &sum("*")).unwrap();
    assert_eq!((staggered.summary.min, staggered.summary.max, staggered.step), (3.0, 3.0, Duration::from_mins(1)));
    assert!(refusal("time,pod,cpu,memory\n0,a,1,5\n0,b,2,6", &sum("*")).contains("different things"));
}

#[test]
fn each_counter_becomes_a_rate_before_the_sum() {
    let text = "time,a,b\n0,100,0\n10,120,10\n20,30,20\n30,50,30";
    let trace = read(text, &TraceOptions { counter: true, ..sum("*") }).unwrap();
    assert_eq!((rows(&trace), trace.notes), (vec![(0, 3.0), (10, 4.0), (20, 3.0)], vec![Note::Resets(1)]));
}

#[test]
fn coarse_capped_and_cumulative_traces_get_a_note() {
    let notes = |name: &str, step: i32, value: fn(f64) -> f64| {
        let lines = (0..200).map(|row| format!("{},{}\n", row * step, value(f64::from(row))));
        read(&format!("time,{name}\n{}", lines.collect::<String>()), &column("")).unwrap().notes
    };
    assert_eq!(notes("cpu", 60, |row| 2.0 + (row / 9.0).sin()), []);
    assert_eq!(notes("cpu", 60, |row| if row < 100.0 { 1.0 } else { 4.0 }), []);
    assert!(matches!(
        notes("cpu", 60, |row| (2.0 + (row / 9.0).sin()).min(2.5))[..],
        [Note::Capped { ceiling: 2.5, .. }]
    ));
    assert!(matches!(notes("load", 300, f64::sin)[..], [Note::Coarse { .. }]));
    assert_eq!(notes("requests_total", 60, |row| row * 7.0), [Note::RunningTotal]);
}

#[test]
fn columns_with_the_same_rows_share_their_times() {
    let file = TraceFile::parse(Path::new("wide.csv"), "time,a,b,c\n0,1,2,\n60,3,4,5").unwrap();
    let [a, b, c] = ["a", "b", "c"].map(|name| file.series(&column(name)).unwrap().table.times);
    assert!(Arc::ptr_eq(&a, &b) && c.len() == 1);
}

#[test]
fn what_is_not_cores_is_not_taken_for_cores_in_silence() {
    let cases = [
        ("container_cpu_usage_seconds_total", [1, 2, 3], 2, "--counter"),
        ("pod_cpu_utilization", [3, 1, 2], 2, "in percent"),
        ("Requests/s", [3, 1, 2], 0, "a rate of something else"),
        ("cpu", [900, 700, 800], 0, "millicores"),
    ];
    for (name, [a, b, c], status, words) in cases {
        let trace = format!("date,{name}\n20260301,{a}\n20260302,{b}\n20260303,{c}\n");
        let folder = Folder::with(&[("web.yaml", &crate::scenario_files::app("web")), ("cpu.csv", &trace)]);
        let ran = folder.run(&["run", "-f", "web.yaml", "--cpu", "cpu.csv"]);
        assert!(ran.status == status && ran.stderr.contains(words), "{name}: {ran:?}");
        assert_eq!(read(&trace, &column("")).unwrap().step.to_string(), "1d");
    }
}

#[test]
fn what_json_says_about_its_values_is_heeded() {
    let point = |time: &str, value: u32| {
        format!(r#"{{"interval":{{"endTime":"2026-01-31T{time}Z"}},"value":{{"doubleValue":{value}}}}}"#)
    };
    let cumulative = format!(
        r#"{{"timeSeries":[{{"metricKind":"CUMULATIVE","points":[{},{}]}}]}}"#,
        point("12:01:00", 1120),
        point("12:00:00", 1000)
    );
    assert_eq!(rows(&read(&cumulative, &column("")).unwrap()), [(0, 2.0)]);

    let counts = r#"{"unit":"Count","data":[{"timeStamp":"2026-01-31T12:00:00Z","total":600,"average":1}]}"#;
    assert!(refusal(counts, &column("")).contains("--column"));

    let twice =
        r#"[{"metric":{"pod":"a"},"values":[[0,"1"]]},{"metric":{"pod":"a","container":"app"},"values":[[0,"1"]]}]"#;
    assert_eq!(read(twice, &sum("a")).unwrap().notes, [Note::CountedTwice]);
    let once = read(twice, &TraceOptions { sum: Some("a".into()), ..column("container") }).unwrap();
    assert_eq!((once.summary.max, once.notes), (1.0, vec![]));
}

#[test]
fn delays_are_read_in_their_unit() {
    let delays = |text: &str, name| TraceFile::parse(Path::new("delays.csv"), text).unwrap().delays(name);
    let expected = [Duration::from_millis(1500), Duration::from_secs(90)];
    assert_eq!(*delays("90\n1.5\n", None).unwrap(), expected);
    assert_eq!(*delays("ready_ms\n90000\n1500\n", None).unwrap(), expected);
    assert_eq!(*delays("pod,start,ready\na,1,1m30s\nb,2,\nc,3,1.5 s\n", Some("ready")).unwrap(), expected);
    assert_eq!(*delays("pod,ready\na,\nb,90\nc,n/a\nd,1.5\nTotal,91.5\n", Some("ready")).unwrap(), expected);
    assert!(delays("ready\n1,5\n90,0\n", Some("ready")).unwrap_err().to_string().contains("decimal commas"));
    assert!(delays("ready\n5\n-1\n", None).unwrap_err().to_string().contains("delays.csv:3"));
}

#[test]
fn recorded_pods_have_a_duration_or_a_deletion() {
    let pods = |text: &str| TraceFile::parse(Path::new("jobs.csv"), text).unwrap().pods(&column(""));
    let shape = |text: &str| {
        let log = pods(text).unwrap().pods;
        log.iter()
            .map(|pod| ((pod.created - log[0].created).millis(), pod.duration.millis(), pod.cpu.0, pod.memory_bytes))
            .collect::<Vec<_>>()
    };
    let expected = [(0, 90_000, 100, 1 << 30), (60_000, 30_000, 2000, 0)];
    assert_eq!(shape("name,created,duration,cpu,memory\nb,1m,30,2,\na,0,1m30s,0.1,1Gi"), expected);
    assert_eq!(
        shape("Created;Deleted;CPU;Memory\n2026-01-31 12:00;2026-01-31 12:01:30;100m;1024Mi\n2026-01-31 12:01;;2;0"),
        expected
    );
    assert!(pods("created,deleted,cpu,memory\n60,0,1,1").unwrap_err().to_string().contains("jobs.csv:2"));
    for requests in ["500,1Gi", "1,1024", "#DIV/0!,1Gi"] {
        assert!(
            pods(&format!("created,duration,cpu,memory\n0,60,{requests}"))
                .unwrap_err()
                .to_string()
                .contains("jobs.csv:2")
        );
    }
    assert!(pods("created,duration,cpu\n0,60,1").unwrap_err().to_string().contains("no column `memory`"));
}

#[test]
fn inspect_shows_how_a_trace_was_read() {
    let text = "Time,web,db\n2026-01-31 12:00,1 GiB,1\n2026-01-31 12:01,2 GiB,\n2026-01-31 12:02,1.5 GiB,2\n2026-01-31 12:05,512 MiB,3\n";
    let folder = Folder::with(&[("memory.csv", text)]);
    let shown = |args: &[&str]| folder.run(&[&["inspect", "memory.csv"], args].concat()).text();
    insta::assert_snapshot!(
        [shown(&[]), shown(&["--column", "web"]), shown(&["--column", "web", "--format", "json"])].join("\n")
    );

    folder.write("memory.csv", format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(folder.run(&["inspect", "memory.csv", "--column", "db", "--format", "json"]).json()["mean"], 2.0);
}
