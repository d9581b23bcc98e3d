//! What every command has in common: help, the terminal, and how files are written.

use std::fs;
use std::process::Stdio;

use crate::run_results::{SPIKE, spike};
use crate::support::{Folder, Ran, root};

fn names(folder: &Folder, within: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path(within)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn with_variable(folder: &Folder, variables: &[(&str, &str)]) -> String {
    Ran::from(folder.command(&["run", "spike.yaml"]).envs(variables.iter().copied()).output().unwrap()).text()
}

#[test]
fn the_reference_of_commands_is_current() {
    let written = fs::read_to_string(root().join("docs/commands.md")).unwrap().replace("\r\n", "\n");
    assert!(Folder::with(&[]).run(&["manual"]).text() == written, "run `cargo run -- manual > docs/commands.md`");
}

#[test]
fn every_command_has_examples_in_its_help_and_takes_jobs() {
    let folder = Folder::with(&[]);
    let help = folder.run(&["--help"]).text();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line[2..].split(' ').next()).filter(|name| !["", "help"].contains(name)).collect();
    assert!(commands.contains(&"run"), "{help}");
    for command in commands {
        let help = folder.run(&[command, "--jobs", "1", "--help"]).text();
        assert!(help.split_once("\nExample").is_some_and(|(_, examples)| examples.contains(command)), "{help}");
    }
    assert!(folder.run(&["completions", "bash"]).text().contains("--overlay"));
}

#[test]
fn text_fits_a_narrow_terminal_but_for_what_is_typed() {
    let text = with_variable(&spike(), &[("COLUMNS", "40")]);
    assert!(text.lines().all(|line| line.chars().count() <= 40 || line.contains("--set")), "{text}");
    assert!(text.contains("  peak: "), "{text}");
}

#[test]
fn colour_comes_only_where_it_is_welcome() {
    let folder = spike();
    let coloured = |variables| with_variable(&folder, variables).contains('\x1b');
    assert!(!coloured(&[]));
    assert!(coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "")]));
    assert!(!coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran =
        Ran::from(spike().command(&["run", "spike.yaml"]).stdout(writer).stderr(Stdio::piped()).output().unwrap());
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
}

#[test]
fn nothing_is_written_unless_an_option_says_so() {
    let folder = spike();
    folder.run(&["run", "spike.yaml"]).text();
    folder.run(&["run", "spike.yaml", "--out", "new/out", "--set", "expect=[web.nonsense < 1]"]).refusal();
    assert_eq!(names(&folder, "."), ["app.yaml", "spike.yaml"]);
}

#[test]
fn an_input_is_never_overwritten_and_the_other_files_are_not_written_either() {
    let folder = spike();
    let trace = "t,load\n0,1\n1800,2\n";
    folder.write("timeline.csv", trace);
    let load = r#"workloads["*"].load={file: timeline.csv}"#;
    assert!(folder.run(&["run", "spike.yaml", "--set", load, "--out", "."]).refusal().contains("is an input"));
    assert_eq!(folder.read("timeline.csv"), trace);
    assert_eq!(names(&folder, "."), ["app.yaml", "spike.yaml", "timeline.csv"]);
}

#[test]
fn a_place_that_cannot_be_written_is_named_and_earlier_results_stay() {
    let folder = spike();
    let refusal = folder.run(&["run", "spike.yaml", "--out", "spike.yaml/out"]).refusal();
    assert!(refusal.contains("cannot write `spike.yaml/out`: a file is where a folder must be"), "{refusal}");
    assert_eq!(folder.read("spike.yaml"), SPIKE);

    folder.write("out/summary.json", "earlier");
    folder.write("out/timeline.svg/in-the-way", "");
    assert!(folder.run(&["run", "spike.yaml", "--out", "out"]).refusal().contains("timeline.svg`: it is a folder"));
    assert_eq!(folder.read("out/summary.json"), "earlier");
    assert_eq!(names(&folder, "out"), ["summary.json", "timeline.svg"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_that_says_so() {
    let folder = spike();
    fs::create_dir(folder.path("out")).unwrap();
    std::os::unix::fs::symlink("/dev/full", folder.path("out/timeline.csv")).unwrap();
    assert!(folder.run(&["run", "spike.yaml", "--out", "out"]).refusal().contains("the disk is full"));
    assert_eq!(names(&folder, "out"), ["timeline.csv"]);

    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let ran = Ran::from(folder.command(&["run", "spike.yaml"]).stdout(full).stderr(Stdio::piped()).output().unwrap());
    assert!(ran.refusal().contains("cannot write to standard output"));
}

#[cfg(unix)]
#[test]
fn an_interrupted_command_leaves_no_file_behind() {
    let folder = spike();
    fs::create_dir(folder.path("out")).unwrap();
    // Nothing reads this pipe, so the command stops there, with the files before it under way.
    assert!(std::process::Command::new("mkfifo").arg(folder.path("out/timeline.svg")).status().unwrap().success());
    let mut child = folder.command(&["run", "spike.yaml", "--out", "out"]).spawn().unwrap();
    while names(&folder, "out").len() < 4 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(names(&folder, "out"), ["timeline.svg"]);
}
