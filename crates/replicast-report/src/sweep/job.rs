//! An Indexed Job that runs a sweep's shards.
//!
//! Its pods share no disk, so each prints its shard to its log. The Job names the input files and never quotes them,
//! since manifests can hold secrets.

use replicast_input::{Error, to_yaml};
use serde_json::{Value, json};

use crate::printable;
use crate::settings::shell_word;

/// What a Job needs to know.
#[derive(Clone, Debug)]
pub struct Job {
    /// The scenario's name.
    pub scenario: String,
    /// The digest of the inputs, so that the pods of two sweeps are never taken for one another.
    pub digest: String,
    /// The container image.
    pub image: String,
    /// How many pods.
    pub shards: usize,
    /// The arguments of `replicast`, without `--shard`.
    pub arguments: Vec<String>,
    /// The files that they read.
    pub inputs: JobInputs,
}

/// Where a pod finds the input files.
#[derive(Clone, Debug)]
pub struct JobInputs {
    /// The working directory in the container.
    pub working_dir: String,
    /// The folder in the container that holds them all.
    pub folder: String,
    /// Each file's path here, and its path within that folder.
    pub files: Vec<(String, String)>,
    /// Their size together.
    pub bytes: u64,
}

impl Job {
    /// The most that a Secret holds.
    const SECRET_BYTES: u64 = 1 << 20;

    /// The manifest, after comments that say how to run it.
    pub fn yaml(&self) -> Result<String, Error> {
        let comments = printable(self.instructions().join("\n"));
        let comments: String = comments.lines().map(|line| format!("# {line}\n")).collect();
        // YAML also ends a line at these.
        Ok(comments.replace(['\u{2028}', '\u{2029}'], " ") + &to_yaml(&self.manifest())?)
    }

    /// The manifest.
    pub fn manifest(&self) -> Value {
        // The kubelet expands `$(NAME)`, and takes `$$` for `$`.
        let arguments = self.arguments.iter().map(|argument| argument.replace('$', "$$"));
        let shard = ["--shard".to_owned(), format!("$(JOB_COMPLETION_INDEX)/{}", self.shards)];
        let index = "metadata.annotations['batch.kubernetes.io/job-completion-index']";
        let mut pod = json!({
            "restartPolicy": "Never",
            "automountServiceAccountToken": false,
            "securityContext": {"runAsNonRoot": true, "runAsUser": 65532, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [{
                "name": "sweep",
                "image": self.image,
                "command": ["replicast"],
                "args": arguments.chain(["--jobs".to_owned(), "1".to_owned()]).chain(shard).collect::<Value>(),
                "workingDir": self.inputs.working_dir,
                "env": [{"name": "JOB_COMPLETION_INDEX", "valueFrom": {"fieldRef": {"fieldPath": index}}}],
                "resources": {"requests": {"cpu": "1", "memory": "512Mi"}},
                "securityContext": {
                    "allowPrivilegeEscalation": false,
                    "readOnlyRootFilesystem": true,
                    "capabilities": {"drop": ["ALL"]},
                },
            }],
        });
        if self.fits_a_secret() {
            let items =
                self.inputs.files.iter().zip(0..).map(|((_, path), index)| json!({"key": key(index), "path": path}));
            pod["volumes"] =
                json!([{"name": "inputs", "secret": {"secretName": self.name(), "items": items.collect::<Value>()}}]);
            pod["containers"][0]["volumeMounts"] =
                json!([{"name": "inputs", "mountPath": self.inputs.folder, "readOnly": true}]);
        }
        json!({
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": self.name(), "labels": {"app.kubernetes.io/name": "replicast"}},
            "spec": {
                "completionMode": "Indexed",
                "completions": self.shards,
                "parallelism": self.shards.min(50),
                "backoffLimit": self.shards.max(6),
                "template": {"spec": pod},
            },
        })
    }

    fn fits_a_secret(&self) -> bool {
        self.inputs.bytes <= Self::SECRET_BYTES
    }

    /// A DNS label, with room left for a pod's index.
    fn name(&self) -> String {
        let words = self.scenario.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let stem: String = ["sweep"].into_iter().chain(words).collect::<Vec<_>>().join("-").chars().take(40).collect();
        format!("{}-{:.8}", stem.trim_end_matches('-').to_ascii_lowercase(), self.digest)
    }

    fn instructions(&self) -> Vec<String> {
        let (name, files) = (self.name(), &self.inputs.files);
        let mut lines = Vec::new();
        if self.fits_a_secret() {
            lines.push("1. Give the pods their inputs:".to_owned());
            lines.push(format!("     kubectl create secret generic {name} \\"));
            lines.extend(files.iter().zip(0..).map(|((here, _), index)| {
                let more = if index + 1 < files.len() { " \\" } else { "" };
                format!("       {}{more}", shell_word(&format!("--from-file={}={here}", key(index))))
            }));
        } else {
            lines.push(
                "1. The inputs are too large for a Secret. Build them into an image, and name it with --image:"
                    .to_owned(),
            );
            lines.push(format!("     FROM {}", self.image));
            let copy = |(here, there): &(String, String)| json!([here, format!("{}/{there}", self.inputs.folder)]);
            lines.extend(files.iter().map(|file| format!("     COPY {}", copy(file))));
        }
        lines.extend([
            "2. Apply this file, and wait:".to_owned(),
            format!("     kubectl wait --for=condition=complete --timeout=24h job/{name}"),
            "3. Join the shards from the pods' logs:".to_owned(),
            format!("     kubectl logs --selector job-name={name} --tail=-1 | replicast merge -"),
        ]);
        lines
    }
}

fn key(index: usize) -> String {
    format!("input-{index}")
}
