//! Properties of the parsers of quantities, durations, paths and documents.

use proptest::prelude::*;
use replicast_input::{Document, FieldPath, Setting, to_yaml};
use replicast_model::{Duration, Quantity};
use serde_json::{Value, json};

use crate::scenario_files::*;
use crate::support::cases;

/// Trees of the scalars that YAML 1.1 is apt to misread.
fn tree() -> impl Strategy<Value = Value> {
    let text = "(yes|no|on|off|y|~|null|0o7|010|1e3|1_0|1:30|[ -~]{0,8})".prop_map(Value::from);
    let leaf = prop_oneof![text, any::<bool>().prop_map(Value::from), any::<i32>().prop_map(Value::from)];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map("[a-z]{1,3}", inner, 0..3).prop_map(|map| json!(map)),
        ]
    })
}

proptest! {
    #![proptest_config(cases(256))]

    #[test]
    fn a_quantity_reads_back_as_it_is_shown(text in "-?[0-9]{1,12}(\\.[0-9]{1,9})?(n|u|m|k|M|G|T|P|E|Ki|Mi|Gi|Ti|Pi|Ei|e-?[0-9]{1,2})?") {
        let quantity: Quantity = text.parse().unwrap();
        prop_assert_eq!(quantity.to_string().parse(), Ok(quantity));
    }

    #[test]
    fn a_quantity_has_the_value_of_its_suffix(number in 0..1_000_000_i64) {
        let read = |suffix| format!("{number}{suffix}").parse::<Quantity>().unwrap();
        prop_assert_eq!(read("m").milli().0, number);
        prop_assert_eq!(read("m").units(), (number + 999) / 1000);
        prop_assert_eq!((read("k"), read("Mi").units()), (read("e3"), number << 20));
    }

    #[test]
    fn a_duration_reads_back_as_it_is_shown(millis in -Duration::MAX.millis()..=Duration::MAX.millis()) {
        let duration = Duration::from_millis(millis);
        prop_assert_eq!(duration.to_string().parse(), Ok(duration));
    }

    #[test]
    fn a_duration_is_the_sum_of_its_parts(days in 0..999_i64, minutes in 0..999_i64, seconds in 0..999_i64) {
        let expected = Duration::from_secs(days * 86_400 + minutes * 60 + seconds);
        prop_assert_eq!(format!("{days}d{minutes}m {seconds}s").parse(), Ok(expected));
    }

    #[test]
    fn any_text_is_refused_or_read_within_bounds(text in "[-+0-9.eEkMGimsdhµ ]{0,45}") {
        if let Ok(duration) = text.parse::<Duration>() {
            prop_assert!(-Duration::MAX <= duration && duration <= Duration::MAX);
        }
        if let Ok(quantity) = text.parse::<Quantity>() {
            prop_assert_eq!(quantity.milli().0.signum(), quantity.units().signum());
        }
    }

    #[test]
    fn a_path_through_any_keys_reads_back(keys in prop::collection::vec("[a-zé/.:=\\[\\]*-]{1,6}", 1..5)) {
        let path = FieldPath::of_keys(&keys.iter().map(String::as_str).collect::<Vec<_>>());
        prop_assert_eq!(path.to_string().parse::<FieldPath>().unwrap(), path);
    }

    #[test]
    fn what_a_path_sets_it_gets(text in "[ab01é.=\"'\\\\\\[\\]]{1,10}", mut tree in tree()) {
        if let Ok(path) = text.parse::<FieldPath>() && path.set(&mut tree, json!("new")).is_ok() && !text.contains('=') {
            prop_assert_eq!(path.get(&tree), Some(&json!("new")));
        }
    }

    #[test]
    fn a_setting_reads_back_as_it_is_shown(value in tree()) {
        let setting = Setting::new("hpa/web:spec.containers[name=app].x", value);
        prop_assert_eq!(setting.to_string().parse::<Setting>().unwrap(), setting);
    }

    #[test]
    fn written_yaml_reads_back(spec in tree()) {
        let object = json!({"kind": "Thing", "spec": spec});
        let documents = Document::parse("thing.yaml".to_owned(), to_yaml(&object).unwrap()).unwrap();
        prop_assert_eq!(documents[0].tree(), &object);
    }
}

/// Every key of the format that takes a number, a duration or a name.
const FIELDS: &str = "start duration seed name manifests pods expect events[0].at events[0].every events[0].for events[0].surge \
    events[0].surge.factor events[0].surge.ramp events[0].surge.workload workloads.web workloads.web.load workloads.web.load.shift \
    workloads.web.load.repeat workloads.web.load.hold workloads.web.load.noise workloads.web.load.steps workloads.web.load.relative \
    workloads.web.cpu.base workloads.web.cpu.total workloads.web.capacity workloads.web.initialReplicas workloads.web.jobs.duration \
    workloads.web.lifecycle.ready workloads.web.containers.app cluster.version cluster.offsets.hpa cluster.metricsServer.resolution \
    cluster.nodeGroups.a.max cluster.nodeGroups.a.allocatable.cpu hpa/web:spec hpa/web:spec.maxReplicas hpa/web:spec.metrics \
    deploy/web:spec.replicas deploy/web:spec.template deploy/web:metadata.labels";

#[test]
fn any_value_for_any_key_gives_a_plan_or_an_error_with_a_place() {
    let more = "events: [{at: 1m, surge: {factor: 2}}]\ncluster: {nodeGroups: {a: {max: 3, allocatable: {cpu: 2, memory: 1Gi}}}}";
    let scenario = load(&format!("{HEAD}{STEADY}{more}"), &[]);
    let odd = prop::sample::select(vec![
        "0",
        "-1",
        "0s",
        "1ms",
        "-99d",
        "36500d",
        "1e308",
        "8Ei",
        "100%",
        "",
        "9999-12-30T00:00:00Z",
    ]);
    let values = prop_oneof![odd.prop_map(Value::from), any::<u64>().prop_map(Value::from), tree(), Just(Value::Null)];
    let setting = (prop::sample::select(FIELDS.split_whitespace().collect::<Vec<_>>()), values)
        .prop_map(|(path, value)| Setting::new(path, value));
    proptest!(cases(512), |(settings in prop::collection::vec(setting, 1..3))| {
        match scenario.with(&settings) {
            Ok(changed) => prop_assert!(changed.plan().duration > Duration::ZERO),
            Err(error) => prop_assert!(error.location().is_some() || !error.is_rejected_value(), "{error}"),
        }
    });
}

#[test]
fn a_large_file_gives_every_object_with_its_own_line() {
    let padding = "é".repeat(20_000);
    let object = |index| format!("kind: Thing\nmetadata:\n  name: t{index}\nspec:\n- {padding}\n");
    let item = |index| format!("- {}\n", object(index).trim_end().replace('\n', "\n  "));
    let stream: String = (0..40).map(|index| format!("---\n{}", object(index))).collect();
    let list = format!("apiVersion: v1\nitems:\n{}kind: List\n", (0..40).map(item).collect::<String>());
    let aliased = list.replace("Thing", "*kind").replacen("*kind", "&kind Thing", 1);
    for text in [stream, list.replace('\n', "\r\n"), list, aliased] {
        let written =
            (1..).zip(text.lines()).filter_map(|(line, text)| Some((text.split_once("name: ")?.1, Some(line))));
        let objects = Document::parse("large.yaml".to_owned(), text.clone()).unwrap();
        let read = objects.iter().map(|object| (object.name(), object.location("/metadata/name").line()));
        assert_eq!(read.collect::<Vec<_>>(), written.collect::<Vec<_>>());
    }
}

#[test]
fn keys_with_quotes_or_outer_spaces_survive_being_written() {
    for keys in [[" a", "b\n"], ["a\"b:", "\"c'"]] {
        let path = FieldPath::of_keys(&keys);
        assert_eq!(path.to_string().parse::<FieldPath>().unwrap(), path);
    }
}
