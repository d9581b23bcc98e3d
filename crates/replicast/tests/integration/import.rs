//! `import`, against a mock and against the real Prometheus, both on loopback.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::support::{Folder, Ran, Server};

const TOKEN: &str = "s3cr3t-t0ken";
/// 2026-01-01T00:00:00Z.
const START: i64 = 1_767_225_600;

/// A server that answers its nth request with what `reply` says, and keeps the requests.
struct Mock {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    fn start(reply: impl Fn(usize, &str) -> Option<String> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = mock.requests.clone();
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for (index, mut stream) in listener.incoming().flatten().enumerate() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let request = lines.collect::<Vec<_>>().join("\n");
                requests.lock().unwrap().push(request.clone());
                match reply(index, &request) {
                    Some(text) => drop(stream.write_all(text.as_bytes())),
                    None => unanswered.push(stream),
                }
            }
        });
        mock
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn http(status: &str, body: &str) -> Option<String> {
    Some(format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len()))
}

/// A parameter of a request, decoded.
fn parameter(request: &str, key: &str) -> String {
    let encoded = request.split(['?', '&', ' ']).find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')).unwrap();
    let mut parts = encoded.split('%');
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |text, part| {
        format!("{text}{}{}", u8::from_str_radix(&part[..2], 16).unwrap() as char, &part[2..])
    })
}

/// One series over the range that was asked for, whose value is the seconds since `START`.
fn samples(request: &str) -> Option<String> {
    reply_with(request, |time| (time - START) as f64)
}

fn reply_with(request: &str, value: impl Fn(i64) -> f64) -> Option<String> {
    let [start, end, step] = ["start", "end", "step"].map(|key| parameter(request, key).parse::<i64>().unwrap());
    let values: Vec<_> =
        (start..=end).step_by(step as usize).map(|time| format!("[{time},\"{}\"]", value(time))).collect();
    let result = format!(r#"[{{"metric":{{}},"values":[{}]}}]"#, values.join(","));
    match values.len() {
        ..=11_000 => {
            http("200 OK", &format!(r#"{{"status":"success","data":{{"resultType":"matrix","result":{result}}}}}"#))
        }
        _ => http("400 Bad Request", "exceeded maximum resolution"),
    }
}

/// Imports from `START` to `end` into `out`, with the token, which must show nowhere.
fn import(folder: &Folder, url: &str, end: &str, more: &[&str]) -> Ran {
    let args = ["import", url, "--from", "2026-01-01", "--to", end, "--out", "out", "--token-env", "TOKEN"];
    let ran = Ran::from(folder.command(&[&args, more].concat()).env("TOKEN", TOKEN).output().unwrap());
    assert!(!ran.stdout.contains(TOKEN) && !ran.stderr.contains(TOKEN), "{ran:?}");
    assert_eq!(folder.path("out").exists(), ran.status == 0 || ran.stderr.contains("already there"));
    ran
}

fn import_a_minute(url: &str, more: &[&str]) -> Ran {
    import(&Folder::with(&[]), url, "2026-01-01T00:01:00Z", &[&["--query", "up"], more].concat())
}

fn values(csv: &str, column: usize) -> Vec<f64> {
    csv.lines().skip(1).map(|line| line.split(',').nth(column).unwrap().parse().unwrap()).collect()
}

#[test]
fn a_long_range_is_split_and_joined_again() {
    let (mock, folder) = (Mock::start(|_, request| samples(request)), Folder::with(&[]));
    let more = ["--query", "rps=up", "--header", "X-Scope-OrgID: shop"];
    import(&folder, &format!("{}/prefix/", mock.url), "2026-01-03", &more).text();
    assert_eq!(values(&folder.read("out/rps.csv"), 1), (0..=11_520).map(|row| f64::from(row * 15)).collect::<Vec<_>>());
    assert_eq!(mock.requests().len(), 2);
    for request in mock.requests() {
        assert!(request.starts_with("GET /prefix/api/v1/query_range?"));
        assert!(request.contains(&format!("authorization: Bearer {TOKEN}")) && request.contains("x-scope-orgid: shop"));
    }
    assert!(import(&folder, &mock.url, "2026-01-02", &more).refusal().contains("--force"));
}

#[test]
fn passing_failures_are_tried_again() {
    let mock = Mock::start(|index, request| match index {
        0 => http("503 Service Unavailable", "starting"),
        1 => http("429 Too Many Requests\r\nRetry-After: 0", ""),
        2 => samples(request).map(|reply| reply[..reply.len() - 9].to_owned()),
        _ => samples(request),
    });
    let ran = import_a_minute(&mock.url, &["--format", "json"]);
    assert!(["503", "429", "cut off"].iter().all(|cause| ran.stderr.contains(cause)), "{ran:?}");
    assert_eq!(ran.json()["files"][0]["rows"], 5);
}

#[test]
fn a_failure_names_its_cause_and_leaves_no_file() {
    let empty = r#"{"status":"success","data":{"result":[]}}"#;
    let cases = [
        (http("401 Unauthorized", TOKEN), "--token-env", 1),
        (
            http("400 Bad Request", &format!(r#"{{"status":"error","error":"parse error near {TOKEN}"}}"#)),
            "parse error",
            1,
        ),
        (http("503 Service Unavailable\r\nRetry-After: 0", ""), "503", 2),
        (http("200 OK", &empty[..30]), "cut off", 2),
        (http("200 OK", "<html>Sign in</html>"), "did not answer as Prometheus does", 1),
        (http("200 OK", empty), "no data", 1),
    ];
    for (reply, cause, requests) in cases {
        let mock = Mock::start(move |_, _| reply.clone());
        let message = import_a_minute(&mock.url, &["--retries", "1"]).refusal();
        assert!(message.contains(cause), "{message}");
        assert_eq!(mock.requests().len(), requests, "{message}");
    }
    let silent = Mock::start(|_, _| None);
    assert!(import_a_minute(&silent.url, &["--retries", "0", "--timeout", "200ms"]).refusal().contains("--timeout"));
}

#[test]
fn a_failure_after_some_results_leaves_no_file() {
    let mock = Mock::start(|index, request| if index < 2 { samples(request) } else { http("403 Forbidden", "") });
    assert!(import_a_minute(&mock.url, &["--workload", "web"]).refusal().contains("replicas of web"));
}

#[test]
fn a_redirect_is_not_followed() {
    let other = Mock::start(|_, request| samples(request));
    let status = format!("307 Temporary Redirect\r\nLocation: {}/login?token={TOKEN}", other.url);
    let mock = Mock::start(move |_, _| http(&status, ""));
    assert!(import_a_minute(&mock.url, &[]).refusal().contains(&format!("redirects to {}/login", other.url)));
    assert_eq!(other.requests(), [""; 0]);
}

#[test]
fn a_password_in_the_address_is_not_shown() {
    let mock = Mock::start(|_, _| http("404 Not Found", ""));
    let url = mock.url.replace("//", "//me:hunter2@");
    let message = Folder::with(&[]).run(&["import", &url, "--query", "up", "--out", "out"]).refusal();
    assert!(message.contains(&mock.url) && !message.contains("hunter2"), "{message}");
}

#[test]
fn a_partial_reply_is_reported() {
    let result = format!(r#"[{{"metric":{{}},"values":[[{START},"1"],[{},"NaN"]]}}]"#, START + 15);
    let body = format!(r#"{{"status":"success","warnings":["a store is down"],"data":{{"result":{result}}}}}"#);
    let ran = import_a_minute(&Mock::start(move |_, _| http("200 OK", &body)).url, &[]);
    assert!(
        ran.status == 0 && ran.stderr.contains("a store is down") && ran.stderr.contains("only 1 of 5 steps"),
        "{ran:?}"
    );
}

#[test]
fn names_stay_text_in_queries() {
    let mock = Mock::start(|_, request| samples(request));
    import_a_minute(&mock.url, &["--workload", "a.b", "--namespace", r#"x"} or up{y="\"#]).text();
    let query = parameter(&mock.requests()[0], "query");
    assert!(query.contains(r#"namespace="x\"} or up{y=\"\\",pod=~"a\\.b-"#), "{query}");
}

#[test]
fn init_makes_a_scenario_of_an_import_that_is_ready_to_backtest() {
    let mock = Mock::start(|_, request| {
        let cores = parameter(request, "query").contains("container_cpu_usage");
        reply_with(request, |_| if cores { 1.1 } else { 4.0 })
    });
    let folder = Folder::with(&[("web.yaml", &crate::scenario_files::app("web"))]);
    import(&folder, &mock.url, "2026-01-01T01:00:00Z", &["--workload", "web"]).text();
    folder.run(&["init", "-f", "web.yaml", "--from", "out", "--out", "s.yaml"]).text();
    assert_eq!(folder.run(&["backtest", "s.yaml", "--format", "json"]).json()["series"]["web.replicas"]["exact"], 1.0);
}

const ROWS: i64 = 14 * 24 * 60 * 4;

fn load(row: i64) -> f64 {
    (row * 7919 % 1000) as f64 / 8.0 + 0.1
}

fn replicas(row: i64) -> f64 {
    (2 + row / 1000 % 5) as f64
}

/// Two weeks of a Deployment `web`, beside series that must not be counted with it.
fn history() -> String {
    let mut text = String::new();
    let mut add = |series: &str, rows: std::ops::Range<i64>, value: &dyn Fn(i64) -> f64| {
        rows.for_each(|row| writeln!(text, "{series} {} {}", value(row), START + row * 15).unwrap());
    };
    let of = |metric: &str, pod: &str, container: &str| {
        format!(r#"{metric}{{namespace="shop",pod="{pod}",container="{container}"}}"#)
    };
    let (pod, day) = ("web-7d9f8b6c5d-x2k4q", 5760);
    add("requests", 0..ROWS, &load);
    add(r#"kube_deployment_spec_replicas{namespace="shop",deployment="web"}"#, 0..ROWS, &replicas);
    for (pod, container) in [(pod, "app"), (pod, "proxy"), (pod, ""), ("web-cache-7d9f8b6c5d-x2k4q", "app")] {
        add(&of("container_cpu_usage_seconds_total", pod, container), 0..day, &|row| 1000.0 + row as f64 * 3.75);
    }
    add(&of("container_memory_working_set_bytes", pod, "app"), 0..day, &|_| 1e8);
    for node in ["a", "b"] {
        add(
            &format!(r#"kube_node_status_condition{{node="{node}",condition="Ready",status="true"}}"#),
            0..day,
            &|_| 1.0,
        );
    }
    add(r#"kube_node_labels{node="a",label_eks_amazonaws_com_nodegroup="general"}"#, 0..day, &|_| 1.0);
    let stages = [
        ("kube_pod_status_scheduled_time", 10),
        ("kube_pod_container_state_started", 14),
        ("kube_pod_status_ready_time", 39),
    ];
    for (metric, second) in stages {
        add(&of(metric, pod, "app"), 3..9, &|_| (START + second) as f64);
    }
    text + "# EOF\n"
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn two_weeks_come_back_exactly_from_the_real_prometheus() {
    let folder = Folder::with(&[("history.txt", &history()), ("prometheus.yml", "")]);
    let tool = |name: &str, args: &str| {
        let mut command = Command::new(name);
        command.args(args.split(' ')).current_dir(folder.path("")).stdout(Stdio::null()).stderr(Stdio::null());
        command
    };
    let fill = "tsdb create-blocks-from openmetrics --max-block-duration=500h history.txt data";
    assert!(tool("promtool", fill).status().unwrap().success());
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let serve = format!(
        "--config.file=prometheus.yml --storage.tsdb.path=data --storage.tsdb.retention.time=100y --web.listen-address={address} --web.route-prefix=/prometheus"
    );
    let _server = Server(tool("prometheus", &serve).spawn().unwrap());
    let listens =
        |_: &i32| TcpStream::connect(address).inspect_err(|_| std::thread::sleep(Duration::from_millis(100))).is_ok();
    (0..600).find(listens).unwrap();

    let more = ["--namespace", "shop", "--workload", "web", "--query", "load=requests", "--retries", "8"];
    let ran = import(&folder, &format!("http://{address}/prometheus"), "2026-01-14T23:59:45Z", &more);
    assert!(ran.stderr.contains("ready of web: no data"), "{ran:?}");
    ran.text();
    assert_eq!(values(&folder.read("out/load.csv"), 1), (0..ROWS).map(load).collect::<Vec<_>>());
    assert_eq!(values(&folder.read("out/replicas.csv"), 1), (0..ROWS).map(replicas).collect::<Vec<_>>());
    let read = folder.run(&["inspect", "out/load.csv", "--format", "json"]).json();
    assert_eq!([&read["first"], &read["last"]], ["2026-01-01T00:00:00Z", "2026-01-14T23:59:45Z"]);
    assert!(values(&folder.read("out/cpu.csv"), 1)[10..5000].iter().all(|cores| (cores - 0.5).abs() < 1e-9));
    assert_eq!(values(&folder.read("out/memory.csv"), 1)[0], 1e8);
    assert!(folder.read("out/nodes.csv").starts_with("time,general,nodes\n2026-01-01T00:00:00Z,1,1\n"));
    assert_eq!(folder.read("out/startup-web.csv"), "pod,start,ready\nweb-7d9f8b6c5d-x2k4q,4,25\n");
}
