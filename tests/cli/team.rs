//! A repository with the real tools installed, in which `ripple run` is held against the team's own `npm test`.

use serde_json::Value;

use crate::installed::INSTALLED;
use crate::shop::read;
use crate::support::{Output, Repo};

/// Notes a word in `../log`, from a test or a script.
pub fn note(word: &str) -> String {
    format!("require('node:fs').appendFileSync(process.env.LOG, '{word} ');")
}

/// A test for `node --test` that notes its name, and passes if `check` holds.
pub fn node_test(name: &str, check: &str) -> String {
    format!(
        "require('node:test').it('{name}', () => {{ {} if (!({check})) throw new Error('wrong'); }});\n",
        note(name)
    )
}

pub struct Team(pub Repo);

impl std::ops::Deref for Team {
    type Target = Repo;

    fn deref(&self) -> &Repo {
        &self.0
    }
}

impl Team {
    /// Commits the manifest and the files. The tools lie in the folder above, and `dist` is ignored.
    pub fn new(manifest: &Value, files: &[(&str, &str)]) -> Self {
        let team = Self(Repo::empty());
        team.link("../node_modules", INSTALLED.join("node_modules").to_str().unwrap());
        team.write(".gitignore", "node_modules\ndist\ncoverage\n.turbo\n.nx\n*.tmp\n");
        team.write("package.json", manifest.to_string());
        files.iter().for_each(|(path, text)| team.write(path, text));
        team.commit("base");
        team
    }

    /// Installs a shell script as a program.
    pub fn program(&self, name: &str, script: &str) {
        self.0.program(&format!("node_modules/.bin/{name}"), script);
    }

    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = read(self, path);
        assert!(text.contains(from), "{path} lacks {from}");
        self.write(path, text.replace(from, to));
    }

    /// Runs a line of shell, with `ripple` on the path and the other tools in `$TOOLS`. Gives what was noted, in order.
    pub fn shell(&self, line: &str) -> (Output, String) {
        let own = std::path::Path::new(env!("CARGO_BIN_EXE_ripple")).parent().unwrap().display();
        let path = format!("{own}:{}", std::env::var("PATH").unwrap());
        let quiet =
            [("TURBO_TELEMETRY_DISABLED", "1"), ("NX_DAEMON", "false"), ("NX_NO_CLOUD", "true"), ("DO_NOT_TRACK", "1")];
        let mut command = self.command("sh");
        command.args(["-c", line]).env("PATH", path).env("LOG", self.path("../log")).envs(quiet);
        // Nx would share its cache among all the repositories of one user.
        command.envs(
            ["NX_CACHE_DIRECTORY", "NX_WORKSPACE_DATA_DIRECTORY"].map(|name| (name, self.path(".nx").join(name))),
        );
        self.write("../log", "");
        let output = Output::of(command.env("TOOLS", INSTALLED.join("node_modules/.bin")));
        println!("{line}\n{output}");
        (output, read(self, "../log").trim_end().to_owned())
    }

    /// The status of a line, and what was noted.
    pub fn outcome(&self, line: &str) -> (i32, String) {
        let (output, noted) = self.shell(line);
        (output.status.unwrap(), noted)
    }

    /// Asserts that `ripple run` notes these words, and that it passes or fails as `npm test` then does.
    pub fn agrees(&self, passes: bool, noted: &str) {
        assert_eq!(self.outcome("ripple run"), (i32::from(!passes), noted.to_owned()));
        assert_eq!(self.outcome("npm test").0 == 0, passes, "the team's own command");
    }
}
