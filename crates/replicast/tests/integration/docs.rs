//! The manual is true: every command that it shows works, and every link leads somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::root;

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn pages() -> Vec<PathBuf> {
    let top = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(|name| root().join(name));
    let nested = ["docs", "scenarios", "reports"].into_iter().flat_map(|folder| files_under(&root().join(folder)));
    nested.filter(|path| path.extension().is_some_and(|extension| extension == "md")).chain(top).collect()
}

/// The text inside code fences with their language, and the text between them with none.
fn blocks(page: &str) -> impl Iterator<Item = (Option<&str>, &str)> {
    page.split("\n```").enumerate().map(|(index, block)| match block.split_once('\n') {
        Some((language, code)) if index % 2 == 1 => (Some(language), code),
        _ => (None, block),
    })
}

/// The anchors of a page's headings, as GitHub makes them.
fn anchors(page: &str) -> Vec<String> {
    let prose = blocks(page).filter(|(language, _)| language.is_none()).flat_map(|(_, text)| text.lines());
    let slug = |heading: &str| {
        let kept = heading.trim().to_lowercase().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        kept.replace(' ', "-")
    };
    prose.filter_map(|line| Some(slug(line.strip_prefix('#')?.trim_start_matches('#')))).collect()
}

#[test]
fn no_link_is_broken() {
    let mut checked = 0;
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose = blocks(&text).filter(|(language, _)| language.is_none());
        let links =
            prose.flat_map(|(_, text)| text.split("](").skip(1)).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let leads_there = target.exists()
                && (anchor.is_empty()
                    || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|name| name == anchor));
            assert!(leads_there, "{} links to {link}", page.display());
            checked += 1;
        }
    }
    assert!(checked > 20);
}

/// Runs the commands of a page's `console` blocks in order, in a copy of the shipped files.
#[cfg(unix)]
pub(crate) fn follow(page: &Path) -> crate::support::Folder {
    use crate::support::{Folder, Ran};

    let folder = Folder::with(&[]);
    let shipped = ["docs/example", "scenarios", "crates/replicast/tests/recordings/hpa"];
    for file in shipped.into_iter().flat_map(|part| files_under(&root().join(part))) {
        folder.write(file.strip_prefix(root()).unwrap().to_str().unwrap(), fs::read(&file).unwrap());
    }
    let text = fs::read_to_string(page).unwrap();
    for (_, block) in blocks(&text).filter(|(language, _)| *language == Some("console")) {
        for step in format!("\n{block}").replace("\\\n", "").split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let ran = Ran::from(folder.shell(command).output().unwrap());
            let printed = format!("{}{}", ran.stdout, ran.stderr);
            let context = format!("{}: {command}\n{printed}", page.display());
            assert_eq!(ran.status, i32::from(shown.contains("FAIL")), "{context}");
            for part in format!("{shown}\n").split("...\n") {
                assert!(printed.contains(part.trim_end()), "`{part}` is not printed by {context}");
            }
        }
    }
    folder
}

#[cfg(unix)]
fn follow_pages(with_tools: bool) {
    use rayon::prelude::*;

    let uses_tools = |page: &PathBuf| {
        let text = fs::read_to_string(page).unwrap();
        ["$ helm ", "$ kubectl ", "$ kustomize "].iter().any(|tool| text.contains(tool))
    };
    pages().par_iter().filter(|page| uses_tools(page) == with_tools).for_each(|page| drop(follow(page)));
}

#[test]
#[cfg(unix)]
fn the_commands_print_what_the_manual_shows() {
    follow_pages(false);
}

#[test]
#[cfg(unix)]
#[ignore = "needs helm, kubectl and kustomize"]
fn the_commands_with_other_tools_print_what_the_manual_shows() {
    follow_pages(true);
}
