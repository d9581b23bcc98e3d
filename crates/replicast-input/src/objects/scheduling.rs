//! Configuration that steers the choice of a node or a group: the scheduler's, and the priority expander's.

use regex_lite::Regex;
use replicast_model::{CPU, GroupPriorities, MEMORY, ScoringStrategy};
use serde_json::Value;

use super::Field;
use crate::document::parse_value;
use crate::problem::Problem;

/// Reads the default profile of a KubeSchedulerConfiguration.
pub(crate) fn scheduler_scoring(object: &Value, warnings: &mut Vec<Problem>) -> Result<ScoringStrategy, Problem> {
    let root = Field::root(object);
    if root.get("extenders").has_items() {
        warnings.push(root.get("extenders").unmodelled("only the default plugins run"));
    }
    let mut scoring = ScoringStrategy::default();
    for profile in root.get("profiles").items()? {
        if profile.get("schedulerName").text()?.is_some_and(|name| name != "default-scheduler") {
            warnings.push(profile.problem("only the profile `default-scheduler` is modelled"));
            continue;
        }
        if profile.get("plugins").entries()?.next().is_some() {
            warnings.push(profile.get("plugins").unmodelled("the default plugins run, with their default weights"));
        }
        for settings in [root, profile] {
            let share = settings.get("percentageOfNodesToScore");
            if share.count()?.is_some_and(|share| share > 0) {
                warnings.push(share.unmodelled("the default applies"));
            }
        }
        for plugin in profile.get("pluginConfig").items()? {
            match plugin.get("name").required(Field::text)? {
                "NodeResourcesFit" => scoring = fit_scoring(plugin.get("args"), warnings)?,
                name => warnings.push(plugin.problem(format!("the arguments of `{name}` are not modelled"))),
            }
        }
    }
    Ok(scoring)
}

fn fit_scoring(args: Field<'_>, warnings: &mut Vec<Problem>) -> Result<ScoringStrategy, Problem> {
    for ignored in [args.get("ignoredResources"), args.get("ignoredResourceGroups")] {
        warnings.extend(ignored.has_items().then(|| ignored.unmodelled("every request must fit")));
    }
    let strategy = args.get("scoringStrategy");
    let mut weights =
        strategy.get("resources").each(|item| Ok((item.get("name").text()?, item.get("weight").count()?)))?;
    weights.sort_unstable();
    match weights[..] {
        [] => {}
        [(Some(CPU), cpu), (Some(MEMORY), memory)] if cpu.unwrap_or(1) == memory.unwrap_or(1) => {}
        _ => warnings
            .push(strategy.get("resources").unmodelled("CPU and memory weigh the same, and nothing else counts")),
    }
    let types = [
        ("LeastAllocated", Some(ScoringStrategy::LeastAllocated)),
        ("MostAllocated", Some(ScoringStrategy::MostAllocated)),
        ("RequestedToCapacityRatio", None),
    ];
    let chosen = strategy.get("type").one_of(&types)?;
    if chosen == Some(None) {
        warnings.push(strategy.problem("RequestedToCapacityRatio is not modelled: nodes are scored by LeastAllocated"));
    }
    Ok(chosen.flatten().unwrap_or_default())
}

/// Reads the priority expander's ConfigMap. The autoscaler goes on without one that is invalid, so that is a warning.
pub(crate) fn priorities(
    object: &Value,
    group_names: &[&str],
    warnings: &mut Vec<Problem>,
) -> Result<Option<GroupPriorities>, Problem> {
    let field = Field::root(object).get("data").get("priorities");
    match patterns(field.text()?.unwrap_or_default()) {
        Ok(patterns) => {
            let highest = |name: &&str| {
                patterns.iter().filter(|(_, pattern)| pattern.is_match(name)).map(|(priority, _)| *priority).max()
            };
            Ok(Some(group_names.iter().map(highest).collect()))
        }
        Err(fault) => {
            warnings.push(field.problem(format!("the priority expander ignores this ConfigMap: {fault}")));
            Ok(None)
        }
    }
}

/// `parsePrioritiesYAMLString`.
fn patterns(text: &str) -> Result<Vec<(i64, Regex)>, String> {
    let tree = parse_value(text).map_err(|error| error.message().to_owned())?;
    if tree.is_null() {
        return Err("`data.priorities` is empty".to_owned());
    }
    let mut patterns = Vec::new();
    for level in Field::root(&tree).entries().map_err(|_| "`priorities` must map numbers to lists of patterns")? {
        let priority = level.name().parse().map_err(|_| format!("`{}` is not a whole number", level.name()))?;
        for pattern in level.each(Field::string).map_err(|problem| problem.message)? {
            let regex =
                Regex::new(&pattern).map_err(|error| format!("`{pattern}` is not a regular expression: {error}"))?;
            patterns.push((priority, regex));
        }
    }
    Ok(patterns)
}
