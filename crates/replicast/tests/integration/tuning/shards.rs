//! A sweep in several pieces: shards, a Job's pods, and a run that was killed.

use std::process::Stdio;

use serde_json::Value;

use super::sweep::grid;
use super::{TARGET, wave};
use crate::support::Folder;

fn shard(folder: &Folder, which: &str) -> String {
    folder.run(&["sweep", "s.yaml", "--shard", which]).text()
}

#[test]
fn any_split_and_any_thread_count_give_the_same_bytes() {
    let folder = grid();
    for format in ["json", "text"] {
        let whole = folder.run(&["sweep", "s.yaml", "--format", format, "--jobs", "1"]).text();
        assert_eq!(folder.run(&["sweep", "s.yaml", "--format", format, "--jobs", "3"]).text(), whole);
        for which in ["2/3", "0/3", "1/3"] {
            folder.run(&["sweep", "s.yaml", "--shard", which, "--out", "shards"]).text();
        }
        assert_eq!(folder.run(&["merge", "shards", "--format", format]).text(), whole);
    }
}

#[test]
fn merge_names_the_shard_that_is_wrong() {
    let folder = grid();
    let (first, second) = (shard(&folder, "0/2"), shard(&folder, "1/2"));
    let refusal = |other: &str| folder.pipe(&format!("{first}{other}"), &["merge", "-"]).refusal();
    assert!(refusal("").contains("shard 1/2 is missing"));
    assert!(refusal(&first).contains("shard 0/2 is given twice"));
    assert!(refusal(&second[..second.len() - 20]).contains("shard 1/2 is cut short"));
    let holed: Vec<_> = second.lines().filter(|line| !line.starts_with("{\"run\":[3,")).collect();
    assert!(refusal(&holed.join("\n")).contains("shard 1/2 is cut short"));
    assert!(refusal(&shard(&folder, "1/3")).contains("shard 1/3 is from another split"));
    assert!(refusal(&second.replace("\"format\":1", "\"format\":2")).contains("format 2"));
    assert!(refusal(&second.replace("\"objectives\":2", "\"objectives\":99")).contains("damaged"));
    folder.write("load.csv", super::trace(|_| 1.01));
    assert!(refusal(&shard(&folder, "1/2")).contains("shard 1/2 is from other inputs"));
    assert!(folder.run(&["merge", "s.yaml"]).refusal().contains("no shard in this file"));
    assert!(folder.run(&["sweep", "s.yaml", "--shard", "2/2"]).refusal().contains("0/2 to 1/2"));
}

#[test]
fn the_logs_of_a_job_merge_to_the_whole_sweep() {
    let folder = grid();
    folder.write(
        "deployment.yaml",
        folder.read("deployment.yaml").replace("image: app", "env: [{name: A, value: hunter2}]"),
    );
    let command = ["sweep", "s.yaml", "--seed", "7", "--set", "name=a$(B)", "--format", "json"];
    let emit = [&command[..], &["--emit-job", "--shards", "3"]].concat();
    let job = folder.run(&emit).json();
    assert!(!folder.run(&["sweep", "s.yaml", "--emit-job"]).text().contains("hunter2"));
    assert_eq!((&job["spec"]["completionMode"], &job["spec"]["completions"]), (&"Indexed".into(), &3.into()));

    // A pod has only the files of its volume.
    let pod = Folder::with(&[]);
    for item in job["spec"]["template"]["spec"]["volumes"][0]["secret"]["items"].as_array().unwrap() {
        pod.write(item["path"].as_str().unwrap(), folder.read(item["path"].as_str().unwrap()));
    }
    let log = |index: usize| {
        let expand = |word: &Value| {
            word.as_str().unwrap().replace("$(JOB_COMPLETION_INDEX)", &index.to_string()).replace("$$", "$")
        };
        let args: Vec<_> =
            job["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap().iter().map(expand).collect();
        let ran = pod.run(&args.iter().map(String::as_str).collect::<Vec<_>>());
        let lines = ran.stderr.lines().chain(["warning: {noise}"]).chain(ran.stdout.lines());
        lines.map(|line| format!("[pod/sweep-{index}/sweep] {line}\n")).collect::<String>()
    };
    let evicted: String = log(1).split_inclusive('\n').take(5).collect();
    let logs = [log(2), evicted, log(0), log(1)].concat();
    assert_eq!(Folder::with(&[]).pipe(&logs, &["merge", "-", "--format", "json"]).text(), folder.run(&command).text());
}

#[test]
fn a_killed_sweep_resumes_to_the_same_bytes() {
    let folder =
        wave(&format!("sweep: {{parameters: {{'{TARGET}': {{from: 11, to: 110, step: 1}}, seed: [1, 2, 3]}}}}"));
    let sweep = |out| ["sweep", "s.yaml", "--jobs", "1", "--format", "json", "--out", out];
    let journal = || {
        let files = folder.path("out").read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
        files.into_iter().find(|path| path.file_name().unwrap().to_string_lossy().starts_with("journal-"))
    };
    let mut child = folder.command(&sweep("out")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while journal().is_none_or(|path| std::fs::read_to_string(path).unwrap().lines().count() < 10) {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be killed");
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let (path, text) = journal().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).unwrap();
    // As if the kill had come in the middle of a line.
    std::fs::write(path, &text[..text.len() - 9]).unwrap();

    let resumed = folder.run(&sweep("out"));
    let finished = text.lines().filter(|line| line.starts_with("{\"run\"")).count() - 1;
    assert!(resumed.stderr.contains(&format!("going on from {finished} finished runs")), "{}", resumed.stderr);
    assert_eq!(resumed.text(), folder.run(&sweep("whole")).text());
    for file in ["runs.csv", "report.html"] {
        assert_eq!(folder.read(&format!("out/{file}")), folder.read(&format!("whole/{file}")));
    }
    assert_eq!(journal(), None);
}
