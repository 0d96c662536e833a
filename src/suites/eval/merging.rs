//! The functions with which the runners combine configurations.

use super::{Evaluator, Object, Value};

impl Evaluator<'_> {
    /// Vite's `mergeConfig`: objects merge, arrays join, and anything else is replaced.
    pub(crate) fn merge(&mut self, base: &Value, over: &Value) -> Value {
        let pairs = base.variants().iter().flat_map(|base| over.variants().iter().map(move |over| (base, over)));
        let merged = pairs.map(|(base, over)| self.step(|this| this.merge_one(base, over)).unwrap_or(Value::Unknown));
        Value::either(merged.collect::<Vec<_>>())
    }

    fn merge_one(&mut self, base: &Value, over: &Value) -> Value {
        let is_object = |value: &Value| matches!(value, Value::Object(_));
        match (base, over) {
            (_, Value::Undefined) => base.clone(),
            (Value::Undefined, _) => over.clone(),
            (Value::Array(_), _) | (_, Value::Array(_)) => {
                let items =
                    |side: &Value| if matches!(side, Value::Array(_)) { side.elements() } else { vec![side.clone()] };
                self.array([items(base), items(over)].concat())
            }
            _ if [base, over].into_iter().all(|side| is_object(side) || side.is_unreadable())
                && (is_object(base) || is_object(over)) =>
            {
                let sides = [base.objects(), over.objects()].concat();
                let mut merged =
                    Object { fields: Vec::new(), open: sides.len() < 2 || sides.iter().any(|side| side.open) };
                for (key, _) in sides.iter().flat_map(|side| &side.fields) {
                    if !merged.fields.iter().any(|(known, _)| known == key) {
                        let (base, over) = (base.get(key), over.get(key));
                        let field = self.merge(&base, &over);
                        if &**key == "resolve" && !base.is_undefined() && !over.is_undefined() {
                            self.put_later_aliases_first(&field, &base, &over);
                        }
                        merged.fields.push((key.clone(), field));
                    }
                }
                self.object(merged)
            }
            _ if over.is_unreadable() => Value::either([base.clone(), over.clone()]),
            _ => over.clone(),
        }
    }

    /// Under `resolve`, the later list of aliases comes first, and so wins.
    fn put_later_aliases_first(&mut self, merged: &Value, base: &Value, over: &Value) {
        let (base, over) = (base.get("alias"), over.get("alias"));
        if [&base, &over].iter().flat_map(|side| side.variants()).any(|it| matches!(it, Value::Array(_))) {
            let aliases = self.merge(&over, &base);
            for variant in merged.variants() {
                if let Value::Object(resolve) = variant {
                    resolve.borrow_mut().set("alias", aliases.clone(), true);
                }
            }
        }
    }

    /// Playwright's `defineConfig(base, over)`: keys are replaced, but for `use`, `webServer` and `projects`.
    pub(super) fn merge_as_playwright(&mut self, base: &Value, over: &Value) -> Value {
        let (earlier, later) = (base.get("projects"), over.get("projects"));
        let mut projects = self.merge(&earlier, &later);
        if !earlier.is_undefined() && !later.is_undefined() {
            // A project of the same name is laid over the earlier one. Taking all three covers names that are unknown.
            let mut all = projects.elements();
            for (old, _) in earlier.list().items {
                let is_alike = |(new, _): &(Value, bool)| {
                    super::expressions::equals(&old.get("name"), &new.get("name")).may_be_true()
                };
                all.extend(later.list().items.into_iter().filter(is_alike).map(|(new, _)| self.overlay(&old, &new)));
            }
            projects = self.array(all);
        }
        let shared = self.overlay(&base.get("use"), &over.get("use"));
        let servers = self.merge(&base.get("webServer"), &over.get("webServer"));
        let joined = self.record([("projects", projects), ("use", shared), ("webServer", servers)]);
        let replaced = self.overlay(base, over);
        self.overlay(&replaced, &joined)
    }

    /// `pathsToModuleNameMapper(paths, { prefix })` of ts-jest.
    pub(super) fn paths_to_mapper(&mut self, paths: &Value, options: &Value) -> Option<Value> {
        let (Value::Object(paths), prefix) = (paths, options.get("prefix")) else { return None };
        let prefix = match prefix {
            Value::Undefined => String::new(),
            Value::Text(prefix) if prefix.is_empty() || prefix.ends_with('/') => prefix.to_string(),
            Value::Text(prefix) => format!("{prefix}/"),
            _ => return None,
        };
        let Object { fields, open } = paths.borrow().clone();
        let mut mapper = Object { fields: Vec::new(), open };
        for (pattern, targets) in fields {
            let targets = targets.list();
            let paths =
                targets.texts().into_iter().map(|to| Value::text(&format!("{prefix}{}", to.replace('*', "$1"))));
            let paths = self.array(paths.chain(targets.unreadable.then_some(Value::Unknown)).collect());
            mapper.set(&format!("^{}$", fancy_regex::escape(&pattern).replace(r"\*", "(.*)")), paths, true);
        }
        Some(self.object(mapper))
    }
}
