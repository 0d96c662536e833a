//! Modules that no import names: scripts that tests start as processes, and folders that are loaded whole.

use super::Generator;
use super::links::{Format, Module};

/// Code that a test calls as `await @(...)`, and the argument that goes with it. `%f` is the program's folder, from the root.
type Way = (&'static str, &'static str);

const WAYS_TO_START: [Way; 8] = [
    (
        "^const @ = (file) => %{promisify}(%{execFile})(process.execPath, [file]);",
        "%{join}(import.meta.dirname, 'bin', 'tool.js')",
    ),
    ("^const @ = (file) => %{promisify}(%{execFile})('node', [file]);", "'%fbin/tool.js'"),
    (
        "^const @ = (url) => %{promisify}(%{execFile})('node', [%{fileURLToPath}(url)]);",
        "new URL('./bin/tool.js', import.meta.url)",
    ),
    (
        "^const @ = (name) => %{promisify}(%{execFile})('node', [%{join}(import.meta.dirname, 'bin', `${name}.js`)]);",
        "'tool'",
    ),
    ("^const @ = (flag) => %{promisify}(%{exec})(`node %fbin/tool.js ${flag}`);", "'--all'"),
    ("^const @ = (name) => %{promisify}(%{execFile})('node', [name], { cwd: %{resolve}('%fbin') });", "'tool.js'"),
    (
        "const @Folder = %{dirname}(%{fileURLToPath}(import.meta.url));\nconst @Script = %{resolve}(@Folder, 'bin/tool.js');\n\
         ^const @ = () => %{promisify}(%{execFile})(process.execPath, [@Script]);",
        "",
    ),
    ("^const @ = (command) => %{promisify}(%{exec})(command, { cwd: import.meta.dirname });", "'node bin/tool.js'"),
];

const LOAD_EACH: &str = "^const @ = (folder) => Promise.all(%{readdirSync}(folder).map(async (file) => \
                         (await import(%{join}(folder, file))).default()));";

const WAYS_TO_LOAD: [Way; 7] = [
    (LOAD_EACH, "%{join}(import.meta.dirname, 'jobs')"),
    (LOAD_EACH, "%{resolve}('%fjobs')"),
    (LOAD_EACH, "%{fileURLToPath}(new URL('./jobs', import.meta.url))"),
    ("^const @ = (folder) => %{loadFolder}(folder);", "%{join}(import.meta.dirname, 'jobs')"),
    ("^const @ = () => %{loadFolder}(%{join}(process.cwd(), '%fjobs'));", ""),
    ("^const @ = async (name) => (await import(`./jobs/${name}.js`)).default();", "'job0'"),
    (
        "const @Table = { first: './jobs/job0.js' };\n^const @ = async (key) => (await import(@Table[key])).default();",
        "'first'",
    ),
];

impl Generator {
    /// Writes a script and a helper that starts it. Gives the helper's module, and a template of its call.
    pub(super) fn write_process(&mut self) -> (usize, String) {
        self.write_module("bin/tool", "console.log(String(%r + %r));");
        let (helper, argument) = self.pick(&WAYS_TO_START);
        (self.write_module("helper", helper), format!("(await @({argument})).stdout.trim()"))
    }

    /// The same for a folder of modules, and a helper that loads them.
    pub(super) fn write_folder(&mut self) -> (usize, String) {
        // More than one would leave the order of their loads to chance.
        self.write_module("jobs/job0", "export default () => %r + %r;");
        let (helper, argument) = self.pick(&WAYS_TO_LOAD);
        (self.write_module("helper", helper), format!("await @({argument})"))
    }

    fn write_module(&mut self, stem: &str, template: &str) -> usize {
        let module = self.open(Module::new(stem, Format::Esm, false));
        let lines = self.lines(&template.replace('^', "export "), "helper");
        self.append(lines);
        module
    }
}
