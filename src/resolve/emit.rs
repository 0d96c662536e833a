//! What the governing tsconfig and the test runner make of a module.

use serde_json::{Value, json};

use super::Scope;
use super::tsconfig::Tsconfig;
use crate::basics::json;
use crate::settings::Gap;
use crate::settings::files::Files;

/// Options that only check code, resolve imports or place output. Any other may alter what a module does.
const NEUTRAL_OPTIONS: &str = "allowArbitraryExtensions allowImportingTsExtensions allowJs \
    allowSyntheticDefaultImports allowUmdGlobalAccess allowUnreachableCode allowUnusedLabels \
    assumeChangesOnlyAffectDirectDependencies baseUrl checkJs composite customConditions declaration declarationDir \
    declarationMap diagnostics disableReferencedProjectLoad disableSizeLimit disableSolutionSearching \
    disableSourceOfProjectReferenceRedirect erasableSyntaxOnly exactOptionalPropertyTypes explainFiles \
    extendedDiagnostics forceConsistentCasingInFileNames ignoreDeprecations incremental inlineSourceMap inlineSources \
    isolatedDeclarations keyofStringsOnly lib libReplacement listEmittedFiles listFiles mapRoot maxNodeModuleJsDepth \
    moduleResolution moduleSuffixes newLine noCheck noEmit noEmitOnError noErrorTruncation noFallthroughCasesInSwitch \
    noImplicitAny noImplicitOverride noImplicitReturns noImplicitThis noLib noPropertyAccessFromIndexSignature \
    noStrictGenericChecks noUncheckedIndexedAccess noUncheckedSideEffectImports noUnusedLocals noUnusedParameters \
    outDir plugins preserveWatchOutput pretty removeComments resolveJsonModule resolvePackageJsonExports \
    resolvePackageJsonImports rootDir rootDirs skipDefaultLibCheck skipLibCheck sourceMap sourceRoot \
    strictBindCallApply strictBuiltinIteratorReturn strictFunctionTypes strictNullChecks strictPropertyInitialization \
    stripInternal suppressExcessPropertyErrors suppressImplicitAnyIndexErrors traceResolution tsBuildInfoFile \
    typeRoots types useUnknownInCatchVariables";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Emit {
    /// An import still loads its module when only types, or nothing, are used from it.
    pub keeps_unused_imports: bool,
    pub decorator_metadata: bool,
    /// The compiled module may import `tslib`.
    pub imports_helpers: bool,
    /// Every element and fragment factory that may apply, such as `h` or `React.createElement`.
    pub jsx_factories: Vec<String>,
    /// Every automatic JSX runtime that may apply.
    pub jsx_import_sources: Vec<String>,
    /// Of the options that may alter the emitted code, and of the package's `type`.
    pub digest: u64,
}

impl Emit {
    pub(crate) fn new(files: &Files, configs: &[&Tsconfig], scope: &Scope, is_esm: bool, is_javascript: bool) -> Self {
        let mut emit = Self { keeps_unused_imports: is_javascript, ..Self::default() };
        for config in configs {
            emit.add(config);
        }
        let has_own_jsx = scope.own.iter().any(|lookup| !lookup.jsx_import_sources.is_empty());
        for lookup in scope.own.iter().chain(scope.others.iter().filter(|_| !has_own_jsx)) {
            emit.jsx_factories.extend_from_slice(&lookup.jsx_factories);
            emit.jsx_import_sources.extend_from_slice(&lookup.jsx_import_sources);
            emit.keeps_unused_imports |= lookup.keeps_unused_imports;
            emit.decorator_metadata |= lookup.decorator_metadata;
        }
        emit.jsx_factories.extend(["React.createElement".into(), "React.Fragment".into()]);
        if emit.jsx_import_sources.is_empty() {
            emit.jsx_import_sources.push("react".into());
        }
        for names in [&mut emit.jsx_factories, &mut emit.jsx_import_sources] {
            names.sort();
            names.dedup();
        }
        let mut settings: Vec<_> = configs.iter().filter_map(|config| settings_digest(files, config)).collect();
        settings.sort_unstable();
        settings.dedup();
        emit.digest = json::digest(json!([is_esm, settings]));
        emit
    }

    fn add(&mut self, config: &Tsconfig) {
        let flag = |name: &str| config.options.get(name).and_then(Value::as_bool);
        let text = |name: &str| config.options.get(name).and_then(Value::as_str);
        // What an npm package or a broken file sets cannot be seen, so it may be set.
        let hidden = config.is_partly_seen();
        self.keeps_unused_imports |= flag("verbatimModuleSyntax").unwrap_or(hidden)
            || flag("preserveValueImports") == Some(true)
            || text("importsNotUsedAsValues").is_some_and(|mode| !mode.eq_ignore_ascii_case("remove"));
        self.decorator_metadata |= flag("emitDecoratorMetadata").unwrap_or(hidden);
        self.imports_helpers |= flag("importHelpers").unwrap_or(hidden);
        self.jsx_factories.extend(["jsxFactory", "jsxFragmentFactory"].into_iter().filter_map(text).map(Into::into));
        if let Some(namespace) = text("reactNamespace") {
            self.jsx_factories.extend([format!("{namespace}.createElement"), format!("{namespace}.Fragment")]);
        }
        self.jsx_import_sources.extend(text("jsxImportSource").map(Into::into));
    }
}

/// `None` for a configuration that alters nothing, which is then the same as having none.
fn settings_digest(files: &Files, config: &Tsconfig) -> Option<u64> {
    let is_neutral = |name: &str| NEUTRAL_OPTIONS.split(' ').any(|neutral| neutral == name);
    let mut options = config.options.clone();
    options.retain(|name, value| !is_neutral(name) && !value.is_null());
    for name in ["target", "module", "jsx"] {
        if let Some(Value::String(text)) = options.get_mut(name) {
            text.make_ascii_lowercase();
        }
    }
    let broken = config.chain.iter().filter(|&&file| {
        config
            .problems
            .iter()
            .any(|problem| matches!(problem.gap, Gap::Syntax(_)) && problem.path == files.snapshot.path(file))
    });
    let broken: Vec<_> = broken.map(|&file| files.snapshot.blob(file).0).collect();
    let alters = !options.is_empty() || !broken.is_empty() || !config.packages.is_empty();
    alters.then(|| json::digest(json!([options, broken, config.packages])))
}
