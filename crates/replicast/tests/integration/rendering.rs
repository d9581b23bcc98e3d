//! Numbers, documents and charts: they read well, keep peaks, and keep users' text as text.

use proptest::prelude::*;
use replicast_model::{Duration, Time};
use replicast_report::chart::{Chart, Ink, Panel, Stroke, Timeline};
use replicast_report::human::{self, Clock};
use replicast_report::{Doc, Table, Text, Tone, csv_line};
use replicast_study::{Curve, Unit};

use crate::run_results::{SPIKE, manifests};
use crate::support::{Folder, cases};

fn timeline(end: Time, curve: &Curve) -> Chart {
    let panel = Panel::new("load", Unit::Number).line("line", Ink::Blue, Stroke::Solid, curve);
    Timeline::new("chart", Clock::default(), end, vec![panel]).into()
}

#[test]
fn numbers_read_as_people_write_them() {
    assert_eq!(
        [0.0, 0.012_34, 4.5, 99.96, -1_234_567.8].map(human::number),
        ["0", "0.0123", "4.5", "100", "-1,234,568"]
    );
    assert_eq!(
        [0.0, 1e-9, 0.000_52, 0.123, 0.999_99, 1.0].map(human::share),
        ["0%", "<0.001%", "0.052%", "12.3%", ">99.9%", "100%"]
    );
    assert_eq!([0.0, 0.0042, 12.3, -1204.4].map(human::money), ["$0.00", "$0.0042", "$12.30", "-$1,204"]);
    let duration = |seconds| human::duration(Duration::from_secs(seconds));
    assert_eq!([0, 150, 11_111, 187_000].map(duration), ["0s", "2m30s", "3h5m", "2d4h"]);
    assert_eq!(human::list(["a", "b", "c", "d"], 2), "a, b and 2 more");
}

#[test]
fn moments_are_dates_where_there_is_a_start() {
    let (from, until) = (Time::from_secs(3615), Time::from_secs(7200));
    assert_eq!(Clock::default().span(from, until), "1h15s to 2h");
    let clock = |start: &str| Clock { start: Some(start.parse().unwrap()) };
    assert_eq!(clock("2026-11-27T09:00:00+01:00").span(from, until), "2026-11-27 09:00:15 to 10:00");
    assert_eq!(clock("2026-11-27T22:00:00Z").span(from, until), "2026-11-27 23:00:15 to 2026-11-28 00:00");
}

#[test]
fn a_cell_is_never_a_formula() {
    let line = csv_line(["=1+1", " @SUM(A1)", "-2+3", "-2.5", "a,\"b\""]);
    assert_eq!(String::from_utf8(line).unwrap(), "'=1+1,' @SUM(A1),'-2+3,-2.5,\"a,\"\"b\"\"\"\n");
}

#[test]
fn markup_in_text_stays_text() {
    let name = "</script> a&b *x* [y](z) a|b `c` \x1b[31m";
    let mut table = Table::new(["name", "count"]);
    table.row([name, "12"]).row([Text::new().code(name), "3".into()]);
    let mut doc = Doc::new();
    doc.title(name).verdict(Tone::Bad, name).paragraph("- not a list").table(table).code("yaml", "a: ```");
    insta::assert_snapshot!(format!("{}\n{}", doc.to_terminal(80, false), doc.to_markdown()));
    let page = doc.to_html();
    assert!(!page.contains("</script>") && !page.contains("a&b") && !page.contains('\x1b'), "{page}");
}

#[test]
fn names_stay_text_in_every_file_of_a_run() {
    let scenario = format!("name: '</script><b>a&b'{}", SPIKE.replace("general", "'=1+1'").replace("1h", "12m"));
    let folder = Folder::with(&[("app.yaml", &manifests("web")), ("spike.yaml", &scenario)]);
    let markdown = folder.run(&["run", "spike.yaml", "--out", "out", "--format", "markdown"]).text();
    assert!(markdown.starts_with("## &lt;/script&gt;&lt;b&gt;a&amp;b: 12m"), "{markdown}");
    for file in [folder.read("out/report.html"), folder.read("out/timeline.svg")] {
        assert!(!file.contains("<b>a") && !file.contains("a&b") && file.matches("</script>").count() <= 1);
    }
    assert!(folder.read("out/timeline.csv").lines().next().unwrap().ends_with(",'=1+1.nodes,'=1+1.target"));
}

proptest! {
    #![proptest_config(cases(16))]

    #[test]
    fn thinning_keeps_a_peak_and_a_dip_of_one_step(peak in 0..10_000_i64, dip in 10_000..20_000_i64) {
        let value = |step| if step == peak { 100.0 } else if step == dip { 0.0 } else { 40.0 + (step % 7) as f64 };
        let curve: Curve = (0..20_000).map(|step| (Time::from_secs(step), value(step))).collect();
        let svg = timeline(Time::from_secs(20_000), &curve).svg();
        let points = svg.split("points=\"").last().unwrap().split('"').next().unwrap().split_whitespace();
        let heights: Vec<i32> = points.map(|point| point.split_once(',').unwrap().1.parse().unwrap()).collect();
        prop_assert!(heights.len() < 4000);
        // The axis runs from 0 to 100, so the line spans the whole panel.
        prop_assert_eq!(heights.iter().max().unwrap() - heights.iter().min().unwrap(), 200);
    }

    #[test]
    fn any_values_can_be_drawn(values in prop::collection::vec(prop::num::f64::ANY, 0..8), end in 1..4_000_000_000_i64) {
        let curve: Curve = (0..).map(|index| Time::from_millis(end * index / 8)).zip(values).collect();
        let mut doc = Doc::new();
        doc.chart(timeline(Time::from_millis(end), &curve));
        prop_assert!(doc.to_html().len() < 100_000);
    }

    #[test]
    fn a_curve_gives_the_value_that_was_set_last(steps in prop::collection::vec((0..3_i64, 0..3_u8), 1..30)) {
        let times = steps.iter().scan(0, |time, (gap, _)| { *time += gap; Some(Time::from_secs(*time)) });
        let steps: Vec<_> = times.zip(steps.iter().map(|(_, value)| f64::from(*value))).collect();
        let (curve, times): (Curve, Vec<_>) = (steps.iter().copied().collect(), (0..70).map(Time::from_secs).collect());
        for (time, value) in times.iter().zip(curve.at_each(&times)) {
            let set = steps.iter().rev().find(|(from, _)| from <= time).map_or(0.0, |(_, value)| *value);
            prop_assert_eq!((curve.at(*time), value), (set, set));
        }
    }
}
