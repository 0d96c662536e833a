//! Reads what a CI system says about the change that it is testing.

use anyhow::Result;
use serde_json::Value;

use crate::basics::error::problem;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Ci {
    pub is_running: bool,
    pub target: Option<Target>,
}

/// What the change is to be compared with.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Target {
    /// The merge base with this branch.
    Branch(String),
    /// The same, but `merge` is a trial merge into the branch, so its first parent serves without history.
    PullRequest { branch: String, merge: String },
    /// This very commit, and the variable or field that named it.
    Commit { id: String, source: &'static str },
}

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The target of a pull request on Buildkite, Jenkins, Azure Pipelines and Bitbucket Pipelines.
const TARGET_VARIABLES: [&str; 4] = [
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
    "CHANGE_TARGET",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "BITBUCKET_PR_DESTINATION_BRANCH",
];

impl Target {
    pub(super) fn branch(name: &str) -> Self {
        Self::pull_request(name, None)
    }

    fn pull_request(name: &str, merge: Option<String>) -> Self {
        let branch = name.strip_prefix("refs/heads/").unwrap_or(name).to_owned();
        match merge {
            Some(merge) => Self::PullRequest { branch, merge },
            None => Self::Branch(branch),
        }
    }
}

impl Ci {
    /// `target` is the branch that the user named, if any.
    pub(super) fn detect(variables: Variables, target: Option<&str>) -> Result<Self> {
        let variable = |name: &str| variables(name).filter(|value| !value.is_empty());
        let is_on =
            |name: &&str| variable(name).is_some_and(|value| value != "0" && !value.eq_ignore_ascii_case("false"));
        let named = target.map(Target::branch);
        let own = if named.is_some() {
            None
        } else {
            github(&variable)?.or_else(|| gitlab(&variable)).or_else(|| elsewhere(&variable))
        };
        let markers = ["CI", "GITHUB_ACTIONS", "GITLAB_CI", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION"];
        Ok(Self { is_running: own.is_some() || markers.iter().any(is_on), target: named.or(own) })
    }
}

fn github(variable: Variables) -> Result<Option<Target>> {
    if let Some(branch) = variable("GITHUB_BASE_REF") {
        let is_merge = variable("GITHUB_REF").is_some_and(|name| is_trial_merge(&name));
        return Ok(Some(Target::pull_request(&branch, variable("GITHUB_SHA").filter(|_| is_merge))));
    }
    let Some(file) = variable("GITHUB_EVENT_PATH") else { return Ok(None) };
    let event = read_event(&file).map_err(|error| {
        problem(format!("cannot read the event in GITHUB_EVENT_PATH ({file}): {error}"), "name the base with --base")
    })?;
    let field = |pointer: &str| event.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    let default_branch = field("/repository/default_branch");
    // On another branch, the previous push may itself have failed: all of the branch is the change.
    let is_other_branch =
        default_branch.as_ref().is_some_and(|name| field("/ref") != Some(format!("refs/heads/{name}")));
    // A queue's `base_sha` is the entry before this one, which may never be tested alone.
    let target = field("/merge_group/base_ref").or_else(|| field("/pull_request/base/ref"));
    Ok(target
        .as_deref()
        .map(Target::branch)
        .or_else(|| commit(field("/before").filter(|_| !is_other_branch), "the commit before the push"))
        .or_else(|| default_branch.map(Target::Branch)))
}

fn read_event(file: &str) -> Result<Value> {
    Ok(serde_json::from_slice(&std::fs::read(file)?)?)
}

fn gitlab(variable: Variables) -> Option<Target> {
    let named = |name: &'static str| commit(variable(name), name);
    let default_branch = variable("CI_DEFAULT_BRANCH");
    let is_default_branch = default_branch.is_some() && variable("CI_COMMIT_BRANCH") == default_branch;
    named("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
        .or_else(|| named("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
        .or_else(|| variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").map(Target::Branch))
        .or_else(|| named("CI_COMMIT_BEFORE_SHA").filter(|_| is_default_branch))
        .or_else(|| default_branch.map(Target::Branch))
}

fn elsewhere(variable: Variables) -> Option<Target> {
    let name = TARGET_VARIABLES.into_iter().find_map(variable)?;
    let is_merge = variable("BUILD_SOURCEBRANCH").is_some_and(|name| is_trial_merge(&name));
    Some(Target::pull_request(&name, variable("BUILD_SOURCEVERSION").filter(|_| is_merge)))
}

fn is_trial_merge(reference: &str) -> bool {
    reference.starts_with("refs/pull/") && reference.ends_with("/merge")
}

/// Both systems write an id of zeros for "none".
fn commit(id: Option<String>, source: &'static str) -> Option<Target> {
    id.filter(|id| id.bytes().any(|digit| digit != b'0')).map(|id| Target::Commit { id, source })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detect(variables: &[(&str, &str)]) -> Result<Ci> {
        Ci::detect(&|name| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned()), None)
    }

    fn target(variables: &[(&str, &str)]) -> String {
        match detect(variables).unwrap().target.unwrap() {
            Target::Branch(name) => format!("branch {name}"),
            Target::PullRequest { branch, merge } => format!("merge {merge} into {branch}"),
            Target::Commit { id, .. } => format!("commit {id}"),
        }
    }

    fn target_of_event(json: &str) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, json).unwrap();
        target(&[("GITHUB_BASE_REF", ""), ("GITHUB_EVENT_PATH", file.path().to_str().unwrap())])
    }

    #[test]
    fn a_variable_that_is_off_is_no_ci() {
        assert_eq!(detect(&[("CI", "false")]).unwrap(), Ci::default());
        assert!(detect(&[("CI", "true")]).unwrap().is_running);
    }

    #[test]
    fn github_names_the_target_of_a_pull_request_or_merge_queue() {
        assert_eq!(target(&[("GITHUB_BASE_REF", "next")]), "branch next");
        let merge = [("GITHUB_BASE_REF", "next"), ("GITHUB_REF", "refs/pull/7/merge"), ("GITHUB_SHA", "ab")];
        assert_eq!(target(&merge), "merge ab into next");
        let queue = r#"{"merge_group": {"base_sha": "cd", "base_ref": "refs/heads/next"}}"#;
        assert_eq!(target_of_event(queue), "branch next");
    }

    #[test]
    fn other_systems_name_the_target_of_a_pull_request() {
        for name in TARGET_VARIABLES {
            assert_eq!([target(&[(name, "v/2")]), target(&[(name, "refs/heads/v/2")])], ["branch v/2"; 2]);
        }
        let merge = [("BUILD_SOURCEBRANCH", "refs/pull/7/merge"), ("BUILD_SOURCEVERSION", "ab")];
        assert_eq!(target(&[merge[0], merge[1], ("SYSTEM_PULLREQUEST_TARGETBRANCH", "next")]), "merge ab into next");
    }

    #[test]
    fn only_a_push_to_the_default_branch_starts_at_the_previous_push() {
        let push = |branch: &str, before: &str| {
            target_of_event(&format!(
                r#"{{"ref": "refs/heads/{branch}", "before": "{before}", "repository": {{"default_branch": "main"}}}}"#
            ))
        };
        assert_eq!(push("main", "ab"), "commit ab");
        assert_eq!(push("main", "0000"), "branch main");
        assert_eq!(push("topic", "ab"), "branch main");

        let push = |branch| {
            target(&[("CI_DEFAULT_BRANCH", "main"), ("CI_COMMIT_BRANCH", branch), ("CI_COMMIT_BEFORE_SHA", "ab")])
        };
        assert_eq!(push("main"), "commit ab");
        assert_eq!(push("topic"), "branch main");
    }

    #[test]
    fn gitlab_prefers_the_target_of_a_merged_result() {
        let with =
            |sha| target(&[("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", sha), ("CI_MERGE_REQUEST_DIFF_BASE_SHA", "cd")]);
        assert_eq!(with("ab"), "commit ab");
        assert_eq!(with(""), "commit cd");
    }

    #[test]
    fn an_unreadable_event_is_an_error() {
        assert!(detect(&[("GITHUB_EVENT_PATH", "no/such/event.json")]).is_err());
    }
}
